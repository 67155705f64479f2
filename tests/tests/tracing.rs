//! What a `tracing` subscriber sees. It is the process's only one, so this test has its own binary.

use std::sync::Mutex;

use tracing::field::{Field, Visit};
use tracing::{Event, Metadata, Subscriber, span};
use vline::sim::Fault;
use vline_tests::{Profile, Rig, ms};

/// Each span's name or event's message, with its token.
static SEEN: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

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
        SEEN.lock().unwrap().push(entry);
        span::Id::from_u64(1)
    }

    fn event(&self, event: &Event<'_>) {
        let mut entry = Entry::default();
        event.record(&mut entry);
        SEEN.lock().unwrap().push(entry);
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[test]
fn every_span_and_event_of_a_frame_carries_its_token() {
    let rig = Rig::simulated(Profile::amdgpu());
    rig.start(1, ms(8));
    tracing::subscriber::set_global_default(Recorder).unwrap();
    for (fault, warning) in
        [(Fault::RejectCommit, "commit refused"), (Fault::LostFlipEvent, "no flip event came")]
    {
        rig.monitor().inject(fault);
        let frame = rig.wait_origin().unwrap();
        let token = frame.tracing_span().in_scope(|| rig.show(frame));
        rig.record(token);

        let seen = std::mem::take(&mut *SEEN.lock().unwrap());
        assert!(seen.iter().all(|entry| entry.1 == Some(token.serial())), "{seen:?}");
        assert_eq!(
            Vec::from_iter(seen.iter().map(|entry| &entry.0)),
            ["origin", "[frame]", "[present]", "present", "[commit]", warning, "frame ended"]
        );
    }
}
