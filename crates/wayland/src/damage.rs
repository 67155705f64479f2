//! Which parts of a window the compositor must draw again.

use parking_lot::Mutex;
use vline::{Buffer, Rect, Token};
use wayland_client::Proxy;
use wayland_client::protocol::wl_surface::{REQ_DAMAGE_BUFFER_SINCE, WlSurface};

use crate::shm::{LONGEST_SIDE, ShmBuffer};

/// Beyond this many, the requests cost more than they save.
const MOST_PARTS: usize = 64;

/// Says that a frame, drawn in `buffer`, differs from the frame before it only in these `parts`, so
/// that the compositor can leave the rest alone. Call it before the present.
///
/// All of the window is drawn anyway if that earlier frame did not reach the compositor. For a
/// buffer of another kind of display, this does nothing.
pub fn limit_damage(frame: Token, buffer: &Buffer, parts: impl IntoIterator<Item = Rect>) {
    if let Some(ShmBuffer { damage, .. }) = buffer.handle() {
        let (token, known) = &mut *damage.0.lock();
        known.clear();
        known.extend(parts.into_iter().take(MOST_PARTS + 1));
        *token = (known.len() <= MOST_PARTS).then_some(frame);
    }
}

/// The frame that a buffer's damage was last limited for, and to which parts.
#[derive(Debug, Default)]
pub(crate) struct Damage(Mutex<(Option<Token>, Vec<Rect>)>);

impl Damage {
    /// Posts it for the commit of `frame`, which replaces the picture of `previous`.
    pub fn post(&self, surface: &WlSurface, frame: Option<Token>, previous: Option<Token>) {
        let (token, parts) = &*self.0.lock();
        let follows =
            previous.zip(frame).is_some_and(|(old, new)| old.serial() + 1 == new.serial());
        if !(follows && *token == frame && surface.version() >= REQ_DAMAGE_BUFFER_SINCE) {
            return surface.damage(0, 0, i32::MAX, i32::MAX);
        }
        let cut = |number: i64| number.clamp(0, LONGEST_SIDE.into()) as i32;
        for &Rect { x, y, width, height } in parts {
            let (left, top) = (cut(x.into()), cut(y.into()));
            let (right, bottom) =
                (cut(i64::from(x) + i64::from(width)), cut(i64::from(y) + i64::from(height)));
            surface.damage_buffer(left, top, right - left, bottom - top);
        }
    }
}
