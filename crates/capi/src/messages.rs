//! The library's `tracing` events, for a C program's own log.

use std::ffi::{c_char, c_void};
use std::fmt::{Debug, Write};

use strum::VariantArray;
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Metadata, Subscriber, span};

use crate::boundary::*;

/// How grave a message is.
#[repr(C)]
#[derive(Clone, Copy, VariantArray)]
pub enum vline_level {
    Error,
    Warning,
    Info,
    Debug,
    /// Each step of each frame.
    Trace,
}

/// cbindgen:ignore
const LEVELS: [Level; 5] = [Level::ERROR, Level::WARN, Level::INFO, Level::DEBUG, Level::TRACE];

/// It is called on any thread, perhaps under vline's lock: it must be quick, and not call vline.
pub type vline_message_handler =
    Option<extern "C" fn(level: vline_level, text: *const c_char, user: *mut c_void)>;

struct Forwarder {
    most: Level,
    handler: extern "C" fn(vline_level, *const c_char, *mut c_void),
    user: User,
}

impl Subscriber for Forwarder {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= self.most
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.most.into())
    }

    fn event(&self, event: &Event<'_>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            let _ = match field.name() {
                "message" => write!(text, "{value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        let graver = LEVELS.iter().filter(|&level| level < event.metadata().level()).count();
        (self.handler)(vline_level::VARIANTS[graver], c_string(text).as_ptr(), self.user.get());
    }

    // No span is enabled.
    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

/// Passes on vline's messages of this level and graver ones, such as a warning about a driver.
/// Without a handler they are dropped. It can be set once in a process.
#[unsafe(no_mangle)]
pub extern "C" fn vline_set_message_handler(
    level: Enum<vline_level>,
    handler: vline_message_handler,
    user: User,
) -> vline_result {
    call!(|level, handler| {
        let forwarder = Forwarder { most: LEVELS[level as usize], handler, user };
        tracing::subscriber::set_global_default(forwarder)
            .map_err(|_| Failure::invalid("a message handler is set already; set it once"))
    })
}
