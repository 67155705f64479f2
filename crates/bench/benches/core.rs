//! What a frame costs in the state machine alone, and through the API on the simulator.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use vline::sim::{Profile, Simulator};
use vline::{Pipeline, Plane, Schedule};
use vline_events::{
    Engine, EventType, Fact, FenceState, Interval, Period, Placement, Span, Tearing, Time,
};

const OFFSET: Span = Span::from_millis(10);
const WORK: Span = Span::from_millis(3);

/// An engine whose display answers each commit at the next refresh.
struct Core {
    engine: Engine<()>,
    now: Time,
}

impl Core {
    fn new() -> Self {
        let (profile, now) = (Profile::ideal(), Time::default() + Span::from_secs(1));
        let mut engine = Engine::new(1, profile.timing, profile.capabilities(), now);
        engine.handle_fact(Fact::Refresh(now), now);
        let mut core = Self { engine, now };
        core.configure();
        core.advance_to(now);
        core
    }

    fn configure(&mut self) {
        self.engine.set_frame_interval(Interval::HZ_60, Period::ONE).unwrap();
        self.engine.schedule(EventType::Origin, Placement::Offset(OFFSET), &[]).unwrap();
    }

    fn advance_to(&mut self, now: Time) {
        self.now = now;
        self.engine.advance(now);
        while self.engine.poll_command().is_some() {}
        black_box(self.engine.next_timer(now));
    }

    fn frame(&mut self) {
        self.advance_to(self.engine.next_origin().unwrap());
        let ticket = self.engine.claim_origin(self.now).unwrap();
        let ready = self.now + WORK;
        self.engine.present(ticket.token, Tearing::Never, ready).unwrap();
        self.engine.handle_fence(ticket.token, FenceState::Signalled(ready), ready);
        self.advance_to(ready);
        let commit = self.engine.poll_commit(ready).unwrap();
        self.engine.handle_commit(commit.id, Ok(commit.kind), ready);
        self.engine.handle_fact(Fact::Refresh(ticket.target), ticket.target);
        self.engine.handle_fact(Fact::Flip { id: commit.id, at: ticket.target }, ticket.target);
        self.advance_to(ticket.target);
    }
}

fn core(criterion: &mut Criterion) {
    let mut core = Core::new();
    criterion.bench_function("core/frame", |bencher| bencher.iter(|| core.frame()));
    criterion.bench_function("core/frame, rescheduled", |bencher| {
        bencher.iter(|| {
            core.configure();
            core.frame();
        });
    });
}

fn simulator(criterion: &mut Criterion) {
    for profile in [Profile::ideal(), Profile::nvidia()] {
        let name = format!("core/simulated frame, {}", profile.driver);
        let simulator = Simulator::new();
        let pipeline = Pipeline::new(simulator.display(profile).0).unwrap();
        let buffer = pipeline.display().create_buffer().unwrap();
        pipeline.set_frame_interval(Interval::HZ_60, Period::ONE).unwrap();
        pipeline.schedule_frame_event(Schedule::origin(OFFSET)).unwrap();
        criterion.bench_function(&name, |bencher| {
            bencher.iter(|| {
                let frame = pipeline.wait_origin().unwrap();
                simulator.sleep(WORK / 2).unwrap();
                let plane = Plane::new(&buffer).fence(simulator.gpu(WORK / 2));
                pipeline.present(frame, &[plane]).unwrap();
            });
        });
    }
}

criterion_group!(benches, core, simulator);
criterion_main!(benches);
