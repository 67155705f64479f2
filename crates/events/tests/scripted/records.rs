//! What records say.

use vline_events::{EventType, FenceState, LateCause, Period, Tearing};

use crate::script::{Script, at};

/// Why a frame with these stages is late, after many with the usual ones. It has 17 ms.
fn cause(usual: (i32, i32), late: (i32, i32)) -> Option<LateCause> {
    let mut script = Script::at_half_rate(Period::ONE, 2);
    // The first frames are the other way round, which must not be taken as usual for ever.
    let frames = [[(usual.1, usual.0); 20], [usual; 20], [usual; 20]].concat();
    let mut cause = None;
    for (origin, (cpu, gpu)) in (2..).step_by(20).zip(frames.into_iter().chain([late])) {
        let (token, ready) = (script.claim_at(origin).token, origin + cpu + gpu);
        script.present(token, Tearing::Never, at(origin + cpu)).unwrap();
        script.refresh_at(ready / 10 * 10);
        script.go_to(ready);
        script.handle_fence(token, FenceState::Signalled(at(ready)), at(ready));
        let commit = script.accept();
        script.flip_at(ready / 10 * 10 + 10, commit);
        assert_eq!(cause, None);
        cause = script.shown(token).late;
    }
    cause
}

#[test]
fn t3_the_stage_that_grew_is_blamed_and_not_the_longer_one() {
    assert_eq!(cause((14, 2), (15, 5)), Some(LateCause::Gpu));
    assert_eq!(cause((14, 2), (17, 3)), Some(LateCause::Cpu));
    assert_eq!(cause((2, 14), (5, 15)), Some(LateCause::Cpu));
    assert_eq!(cause((2, 14), (3, 17)), Some(LateCause::Gpu));
}

#[test]
fn t1_a_wait_that_was_claimed_ahead_is_recorded_at_its_return() {
    let mut script = Script::start(Period::ONE, 2);
    script.place(EventType::Latch, 5);
    let token = script.claim_at(2).token;
    script.record_return(EventType::Origin, token, at(2.1));
    script.go_to(5);
    script.claim_notice(EventType::Latch, Some(token), at(5)).unwrap();
    script.record_return(EventType::Latch, token, at(5.1));
    script.abandon(token);
    let record = script.statistics(token).unwrap().unwrap();
    assert_eq!((record.woke, record.latched), (at(2.1), Some(at(5.1))));
}
