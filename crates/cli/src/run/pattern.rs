//! The picture: a bar that sweeps the screen, above a row of lamps that light in turn.
//!
//! A repeat makes the bar jerk and skips a lamp, and a tear breaks the bar's edge. Only what moved
//! is redrawn. Everything is grey, so that each run of pixels is one `memset`.

use std::ops::Range;

use vline::{Buffer, Display, Error, Pixels, Rect, Span, Time};

const BYTES_PER_PIXEL: usize = 4;
/// The time that the bar takes to cross the screen.
const SWEEP: Span = Span::from_secs(2);
const BARS_ACROSS: usize = 64;
const LAMPS: usize = 30;

const BACKGROUND: u8 = 0x20;
const UNLIT: u8 = 0x50;
const LIT: u8 = 0xff;

#[derive(Debug)]
pub struct Pattern {
    layout: Layout,
    /// Each buffer, and what it last showed.
    canvases: Vec<(Buffer, Option<Pose>)>,
    /// The last target, and how many intervals lie before it.
    last: Option<(Time, usize)>,
    /// The last two pictures.
    recent: [Pose; 2],
}

#[derive(Clone, Copy, Debug, Default)]
struct Pose {
    bar_left: usize,
    lamp: usize,
}

impl Pattern {
    pub fn new(display: &Display, buffers: usize) -> Result<Self, Error> {
        let (width, height) = display.info().size;
        let layout = Layout { width: width as usize, height: height as usize };
        let canvas = |_| {
            let buffer = display.create_buffer()?;
            layout.paint_still(&mut buffer.pixels()?);
            Ok((buffer, None))
        };
        let canvases = (0..buffers).map(canvas).collect::<Result<_, Error>>()?;
        Ok(Self { layout, canvases, last: None, recent: Default::default() })
    }

    /// Starts again if the display has come back at another size.
    pub fn fit(&mut self, display: &Display) -> Result<(), Error> {
        if self.canvases.iter().any(|(buffer, _)| buffer.size() != display.info().size) {
            *self = Self::new(display, self.canvases.len())?;
        }
        Ok(())
    }

    /// Draws the pattern as it is at `target` in a free buffer, if the display has left one.
    pub fn draw(&mut self, target: Time, interval: Span) -> Result<Option<Buffer>, Error> {
        let pose = self.step_to(target, interval);
        self.recent = [self.recent[1], pose];
        let free = self.canvases.iter_mut().find(|(buffer, _)| buffer.is_free());
        let Some((buffer, shown)) = free else { return Ok(None) };
        let mut pixels = buffer.pixels()?;
        if let Some(old) = shown.replace(pose) {
            self.layout.paint_pose(&mut pixels, old, BACKGROUND, UNLIT);
        }
        self.layout.paint_pose(&mut pixels, pose, LIT, LIT);
        Ok(Some(buffer.clone()))
    }

    /// Where the last picture may differ from the one before it.
    pub fn changes(&self) -> impl Iterator<Item = Rect> {
        let parts =
            |pose: Pose| self.layout.bar(pose.bar_left).chain([self.layout.lamp(pose.lamp)]);
        self.recent.into_iter().flat_map(parts).map(|(columns, rows)| Rect {
            x: columns.start as _,
            y: rows.start as _,
            width: columns.len() as u32,
            height: rows.len() as u32,
        })
    }

    fn step_to(&mut self, target: Time, interval: Span) -> Pose {
        // Counted step by step, as the measured interval varies a little.
        let (last, count) = self.last.unwrap_or((target, 0));
        let count = count + ((target - last) / interval).round().max(1.0) as usize;
        self.last = Some((target, count));
        let phase = Span::from_nanos(target.as_nanos().rem_euclid(SWEEP.as_nanos())) / SWEEP;
        Pose { bar_left: (phase * self.layout.width as f64) as usize, lamp: count % LAMPS }
    }
}

#[derive(Clone, Copy, Debug)]
struct Layout {
    width: usize,
    height: usize,
}

impl Layout {
    fn paint_still(self, pixels: &mut Pixels<'_>) {
        pixels.fill(BACKGROUND);
        (0..LAMPS).for_each(|lamp| paint(pixels, self.lamp(lamp), UNLIT));
    }

    fn paint_pose(self, pixels: &mut Pixels<'_>, pose: Pose, bar_grey: u8, lamp_grey: u8) {
        self.bar(pose.bar_left).for_each(|part| paint(pixels, part, bar_grey));
        paint(pixels, self.lamp(pose.lamp), lamp_grey);
    }

    /// What leaves on the right comes in on the left.
    fn bar(self, left: usize) -> impl Iterator<Item = Area> {
        let (right, rows) = (left + self.width.div_ceil(BARS_ACROSS), 0..self.height * 30 / 32);
        let parts = [left..right.min(self.width), 0..right.saturating_sub(self.width)];
        parts.into_iter().filter(|part| !part.is_empty()).map(move |part| (part, rows.clone()))
    }

    fn lamp(self, lamp: usize) -> Area {
        let eighths = |eighths| self.width * (lamp * 8 + eighths) / (LAMPS * 8);
        (eighths(1)..eighths(7), self.height * 61 / 64..self.height * 63 / 64)
    }
}

/// Columns and rows.
type Area = (Range<usize>, Range<usize>);

fn paint(pixels: &mut Pixels<'_>, (columns, rows): Area, grey: u8) {
    let bytes = columns.start * BYTES_PER_PIXEL..columns.end * BYTES_PER_PIXEL;
    for row in pixels.rows().skip(rows.start).take(rows.len()) {
        row[bytes.clone()].fill(grey);
    }
}

#[cfg(test)]
mod tests {
    use vline::sim::Profile;

    use super::*;

    const INTERVAL: Span = Span::from_millis(10);

    fn pattern(width: u32, height: u32) -> Pattern {
        Pattern::new(&Display::open_virtual(Profile::ideal().sized(width, height)), 1).unwrap()
    }

    fn picture(pattern: &mut Pattern, step: i64) -> Vec<u8> {
        let target = Time::default() + INTERVAL * step;
        pattern.draw(target, INTERVAL).unwrap().unwrap().to_vec().unwrap()
    }

    #[test]
    fn a_redraw_leaves_nothing_of_earlier_frames() {
        for (width, height) in [(1, 1), (320, 64), (333, 77)] {
            let mut reused = pattern(width, height);
            for step in 0..210 {
                let mut fresh = pattern(width, height);
                fresh.last = reused.last;
                assert!(picture(&mut reused, step) == picture(&mut fresh, step), "step {step}");
            }
        }
    }

    #[test]
    fn nothing_changes_outside_the_changes() {
        let mut pattern = pattern(333, 77);
        let mut before = picture(&mut pattern, 0);
        for step in 1..210 {
            let after = picture(&mut pattern, step);
            let pitch = after.len() / 77;
            for Rect { x, y, width, height } in pattern.changes() {
                for row in y as usize..y as usize + height as usize {
                    let start = row * pitch + x as usize * BYTES_PER_PIXEL;
                    let bytes = start..start + width as usize * BYTES_PER_PIXEL;
                    before[bytes.clone()].copy_from_slice(&after[bytes]);
                }
            }
            assert!(before == after, "step {step}");
        }
    }

    #[test]
    fn it_follows_a_display_of_another_size() {
        let mut pattern = pattern(640, 480);
        let display = Display::open_virtual(Profile::ideal().sized(320, 200));
        pattern.fit(&display).unwrap();
        assert_eq!(pattern.draw(Time::default(), INTERVAL).unwrap().unwrap().size(), (320, 200));
    }

    #[test]
    fn a_missed_interval_moves_it_twice_as_far() {
        let mut pattern = pattern(1600, 64);
        let poses =
            [0, 1, 3].map(|step| pattern.step_to(Time::default() + INTERVAL * step, INTERVAL));
        assert_eq!(poses.map(|pose| (pose.bar_left, pose.lamp)), [(0, 1), (8, 2), (24, 4)]);
    }
}
