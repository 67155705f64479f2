//! What a `tracing` subscriber sees. It is the process's only one, so these tests have their own binary.

use std::cell::RefCell;
use std::sync::Once;

use tracing::field::{Field, Visit};
use tracing::{Event, Metadata, Subscriber, span};
use vline::sim::Fault;
use vline::{Interval, Period};
use vline_tests::{Profile, Rig, ms};

thread_local! {
    /// Each span's name or event's message, with its token.
    static SEEN: RefCell<Vec<Entry>> = const { RefCell::new(Vec::new()) };
}

/// A running simulator, with what its thread traces from here on in [`SEEN`].
fn recorded() -> Rig {
    static SUBSCRIBE: Once = Once::new();
    SUBSCRIBE.call_once(|| tracing::subscriber::set_global_default(Recorder).unwrap());
    let rig = Rig::simulated(Profile::amdgpu());
    rig.start(1, ms(8));
    SEEN.take();
    rig
}

#[derive(Debug, Default)]
struct Entry(String, Option<u64>);

impl Visit for Entry {
    fn record_u64(&mut self, field: &Field, value: u64) {
        if field.name() == "token" {
            self.1 = Some(value);
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn std::fmt::Debug) {
        if field.name() == "message" {
            self.0 = format!("{value:?}");
        }
    }
}

struct Recorder;

impl Subscriber for Recorder {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &span::Attributes<'_>) -> span::Id {
        let mut entry = Entry(format!("[{}]", span.metadata().name()), None);
        span.record(&mut entry);
        SEEN.with_borrow_mut(|seen| seen.push(entry));
        span::Id::from_u64(1)
    }

    fn event(&self, event: &Event<'_>) {
        let mut entry = Entry::default();
        event.record(&mut entry);
        SEEN.with_borrow_mut(|seen| seen.push(entry));
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[test]
fn every_span_and_event_of_a_frame_carries_its_token() {
    let rig = recorded();
    for (fault, warning) in
        [(Fault::RejectCommit, "commit refused"), (Fault::LostFlipEvent, "no flip event came")]
    {
        rig.monitor().inject(fault);
        let frame = rig.wait_origin().unwrap();
        let token = frame.tracing_span().in_scope(|| rig.show(frame));
        rig.record(token);

        let seen = SEEN.take();
        assert!(seen.iter().all(|entry| entry.1 == Some(token.serial())), "{seen:?}");
        assert_eq!(
            Vec::from_iter(seen.iter().map(|entry| &entry.0)),
            ["origin", "[frame]", "[present]", "present", "[commit]", warning, "frame ended"]
        );
    }
}

#[test]
fn i4_there_is_one_warning_if_the_origin_is_never_scheduled_again() {
    let rig = recorded();
    for (period, warnings) in [(Period::ONE, 0), (Period::TWO, 1), (Period::THREE, 0)] {
        rig.set_frame_interval(Interval::HZ_60, period).unwrap();
        rig.frames(300, ms(1));
        let warns = |entry: &&Entry| entry.0.contains("schedule the origin again");
        assert_eq!(SEEN.take().iter().filter(warns).count(), warnings);
    }
}
