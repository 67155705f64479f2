//! The call sequences of programs that were written for the console.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use vline::{FrameRecord, GivenUp, Interval, Outcome, Period, Presented, Schedule, Span, Token};
use vline_tests::{Profile, Rig, assert_near, auto, ms, on_every_display, us};

/// The adaptive sample's period and offset, from its last eight usable frames.
fn adapt(rig: &Rig, tokens: &[Token]) {
    let length = us(16_667);
    let ended = tokens.iter().rev().filter_map(|&token| rig.frame_statistics(token).unwrap());
    let taken = ended.filter_map(|record| Some(record.ready? - record.origin?.signalled));
    let recent: Vec<_> = taken.filter(|&taken| taken < ms(100)).take(8).collect();
    let mean = recent.iter().copied().sum::<Span>() / recent.len().max(1) as i64;
    let lead = (mean + length / 2).min(length * 3 - us(100));
    let period = (lead / length) as u32 + 1;
    rig.start(period, length * period.into() - lead);
}

/// One thread waits and updates, and another renders and presents. Each takes half the work.
fn run_adaptive(rig: &Rig, works: Vec<Span>) -> Vec<FrameRecord> {
    let queue = Arc::new(Mutex::new(VecDeque::new()));
    let queued = auto();
    let renderer = {
        let (rig, queue, queued, works) =
            (rig.clone(), queue.clone(), queued.clone(), works.clone());
        rig.world.clone().spawn(move || {
            for work in works {
                while queue.lock().unwrap().is_empty() {
                    assert!(queued.wait(ms(2_000)).unwrap());
                }
                let frame = queue.lock().unwrap().pop_front().unwrap();
                rig.sleep(work / 2);
                rig.show(frame);
            }
        })
    };
    let mut tokens = Vec::new();
    for work in works {
        adapt(rig, &tokens);
        let frame = rig.wait_origin().unwrap();
        tokens.push(frame.token());
        rig.sleep(work / 2);
        queue.lock().unwrap().push_back(frame);
        queued.set();
    }
    renderer.join();
    rig.records(tokens)
}

/// Two threads take origins in turn, and present in token order.
fn generate_frames(rig: &Rig, period: u32) {
    rig.set_frame_interval(Interval::REFRESH, Period::new(period).unwrap()).unwrap();
    rig.schedule_frame_event(Schedule::origin(Span::ZERO)).unwrap();
    let turns = || [(); 2].map(|()| auto());
    let (to_wait, to_present) = (turns(), turns());
    to_wait[0].set();
    to_present[0].set();
    let threads = [(0, 1.6), (1, 0.2)].map(|(me, refreshes)| {
        let (rig, to_wait, to_present) = (rig.clone(), to_wait.clone(), to_present.clone());
        let frame = move |rig: &Rig| {
            assert!(to_wait[me].wait(ms(500)).unwrap());
            let frame = rig.wait_origin().unwrap();
            to_wait[1 - me].set();
            rig.sleep(rig.refresh().scaled(refreshes));
            assert!(to_present[me].wait(ms(500)).unwrap());
            let token = rig.show(frame);
            to_present[1 - me].set();
            token
        };
        rig.world.clone().spawn(move || (0..10).map(|_| frame(&rig)).collect::<Vec<_>>())
    });
    let mut tokens = threads.map(|thread| thread.join()).concat();
    tokens.sort();
    rig.assert_steady(&rig.records(tokens), rig.refresh());
}

#[test]
fn sequence4_frame_generation_at_120_hz() {
    for period in [3, 5, 7] {
        generate_frames(&Rig::simulated(Profile::amdgpu().at_hz(120.0)), period);
    }
}

on_every_display! {
    fn sequence1_plain(rig) also(compositor) {
        rig.start(2, Span::ZERO);
        rig.blank().unwrap();
        let records = rig.frames(30, ms(5));
        rig.assert_steady(&records, rig.refresh());
        for record in &records[2..] {
            assert_near!(record.latency().unwrap(), rig.refresh() * 2, rig.tolerance());
        }
    }

    fn sequence2_adaptive(rig) also(compositor) {
        let phases = [(ms(4), Period::ONE), (ms(28), Period::THREE), (ms(12), Period::TWO)];
        let records = run_adaptive(&rig, phases.iter().flat_map(|&(work, _)| [work; 30]).collect());
        for (records, (work, period)) in records.chunks(30).zip(phases) {
            let settled = &records[24..];
            rig.assert_steady(settled, rig.refresh());
            for record in settled {
                assert_eq!(record.period, period);
                assert_near!(record.latency().unwrap(), work + rig.refresh() / 2, ms(1));
            }
        }
    }

    fn sequence3_rate_change(rig) also(compositor) {
        rig.start(2, Span::ZERO);
        for (interval, refreshes) in [(Interval::HZ_30, 2), (Interval::HZ_60, 1)] {
            let frame = rig.wait_origin().unwrap();
            rig.set_frame_interval(interval, Period::TWO).unwrap();
            rig.schedule_frame_event(Schedule::origin(Span::ZERO)).unwrap();
            rig.show(frame);
            let records = rig.frames(7, ms(2));
            assert!(records.iter().all(|record| record.shown().unwrap().late.is_none()));
            rig.assert_steady(&records[1..], rig.refresh() * refreshes);
        }
    }

    fn sequence4_frame_generation(rig) also(compositor) {
        generate_frames(&rig, 3);
    }

    fn sequence5_sdl(rig) also(compositor) {
        rig.start(1, Span::ZERO);
        rig.frame(ms(2));
        let held = rig.wait_origin().unwrap();
        rig.suspend().unwrap();
        rig.sleep(ms(50));
        rig.resume();
        assert_eq!(rig.present(held, &[rig.plane()]).unwrap(), Presented::Discarded);
        rig.assert_steady(&rig.frames(6, ms(2)), rig.refresh());
    }

    fn sequence6_monogame(rig) also(compositor) {
        rig.start(2, Span::ZERO);
        rig.frame(ms(2));
        for period in [2, 1] {
            rig.suspend().unwrap();
            rig.resume();
            rig.start(period, Span::ZERO);
            let forgotten = rig.wait_origin().unwrap().into_token();
            let records = rig.frames(5, ms(2));
            rig.assert_steady(&records, rig.refresh());
            let forgotten = rig.record(forgotten);
            assert_eq!(forgotten.outcome, Outcome::GivenUp(GivenUp::Overtaken));
            let longest = if period == 1 { ms(1_001) } else { Span::ZERO };
            assert!(records[0].woke < forgotten.target + longest);
        }
    }
}
