//! The picture: a bar that sweeps the screen, above a row of lamps that light in turn.
//!
//! A repeat makes the bar jerk and skips a lamp, and a tear breaks the bar's edge. Only what moved
//! is redrawn. Everything is grey, so that each run of pixels is one `memset`.

use std::ops::Range;

use vline::{Buffer, Display, Error, Pixels, Span, Time};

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
}

#[derive(Clone, Copy, Debug)]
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
        Ok(Self { layout, canvases, last: None })
    }

    /// Draws the pattern as it is at `target` in a free buffer, if the display has left one.
    pub fn draw(&mut self, target: Time, interval: Span) -> Result<Option<&Buffer>, Error> {
        let pose = self.step_to(target, interval);
        let free = self.canvases.iter_mut().find(|(buffer, _)| buffer.is_free());
        let Some((buffer, shown)) = free else { return Ok(None) };
        let mut pixels = buffer.pixels()?;
        if let Some(old) = shown.replace(pose) {
            self.layout.paint_bar(&mut pixels, old.bar_left, BACKGROUND);
            self.layout.paint_lamp(&mut pixels, old.lamp, UNLIT);
        }
        self.layout.paint_bar(&mut pixels, pose.bar_left, LIT);
        self.layout.paint_lamp(&mut pixels, pose.lamp, LIT);
        Ok(Some(buffer))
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
        (0..LAMPS).for_each(|lamp| self.paint_lamp(pixels, lamp, UNLIT));
    }

    /// What leaves on the right comes in on the left.
    fn paint_bar(self, pixels: &mut Pixels<'_>, left: usize, grey: u8) {
        let (right, rows) = (left + self.width.div_ceil(BARS_ACROSS), 0..self.height * 30 / 32);
        paint(pixels, left..right.min(self.width), rows.clone(), grey);
        if right > self.width {
            paint(pixels, 0..right - self.width, rows, grey);
        }
    }

    fn paint_lamp(self, pixels: &mut Pixels<'_>, lamp: usize, grey: u8) {
        let eighths = |eighths| self.width * (lamp * 8 + eighths) / (LAMPS * 8);
        let rows = self.height * 61 / 64..self.height * 63 / 64;
        paint(pixels, eighths(1)..eighths(7), rows, grey);
    }
}

fn paint(pixels: &mut Pixels<'_>, columns: Range<usize>, rows: Range<usize>, grey: u8) {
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
    fn a_missed_interval_moves_it_twice_as_far() {
        let mut pattern = pattern(1600, 64);
        let poses =
            [0, 1, 3].map(|step| pattern.step_to(Time::default() + INTERVAL * step, INTERVAL));
        assert_eq!(poses.map(|pose| (pose.bar_left, pose.lamp)), [(0, 1), (8, 2), (24, 4)]);
    }
}
