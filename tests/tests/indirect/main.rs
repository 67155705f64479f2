//! Windows under a compositor, and observed outputs: in the simulator, and with Weston.

mod deadline;
mod observer;
mod own_present;
mod weston;
mod window;

use vline::sim::Profile;
use vline::{Error, Frame, FrameRecord, Interval, Period, Presented, Schedule, Span};
use vline_tests::Rig;

/// A window whose compositor needs `latency` from a commit to the screen.
fn window(latency: Span) -> Rig {
    let mut profile = Profile::compositor().sized(64, 48);
    profile.commit_time = latency;
    Rig::simulated(profile)
}

fn start(rig: &Rig, period: u32, origin: Schedule<'_>) {
    rig.set_frame_interval(Interval::REFRESH, Period::new(period).unwrap()).unwrap();
    rig.schedule_frame_event(origin).unwrap();
}

/// Any number of frames, without a pause for the last to end.
fn run(rig: &Rig, count: usize, work: Span) -> Vec<FrameRecord> {
    let (mut cursor, mut records) = Default::default();
    while rig.next_record(&mut cursor).is_some() {}
    for _ in 0..count {
        rig.frame(work);
        Vec::extend(&mut records, std::iter::from_fn(|| rig.next_record(&mut cursor)));
    }
    records
}

fn repeats(records: &[FrameRecord]) -> u32 {
    records.iter().filter_map(FrameRecord::shown).map(|shown| shown.repeats).sum()
}

/// A present by the program's own means that succeeds.
fn swap(rig: &Rig, frame: Frame) -> Presented {
    rig.present_by(frame, None, || Ok::<_, Error>(())).unwrap()
}
