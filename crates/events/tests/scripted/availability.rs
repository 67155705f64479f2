//! Losses, suspends and the search for the phase.

use vline_events::{
    Capabilities, ClockKind, Fact, InvalidArgument, Loss, Period, Presented, Refusal, Tearing,
    Unavailable,
};

use crate::script::{Script, at, capabilities};

#[test]
fn w10_the_newest_reason_for_a_loss_is_given_and_removal_is_final() {
    let mut script = Script::start(Period::ONE, 2);
    for loss in [Loss::ScreenOff, Loss::Unplugged, Loss::Removed] {
        let before = script.interruptions();
        script.tell(Fact::Lost(loss));
        script.tell(Fact::Lost(loss));
        assert_eq!(script.availability(), Err(Unavailable::Lost(loss)));
        assert_eq!(script.interruptions(), before + 1);
    }
    script.tell(Fact::Lost(Loss::ScreenOff));
    script.tell(Fact::Restored);
    script.suspend();
    assert_eq!(script.availability(), Err(Unavailable::Lost(Loss::Removed)));
}

#[test]
fn w10_a_loss_ends_a_blank_that_is_owed_or_under_way() {
    for is_under_way in [false, true] {
        let mut script = Script::start(Period::ONE, 2);
        script.blank();
        if is_under_way {
            script.accept();
        }
        assert!(script.is_blanking());
        script.tell(Fact::Lost(Loss::Unplugged));
        assert!(!script.is_blanking());
        assert_eq!(script.due_commit(), None);
    }
}

#[test]
fn w10_a_frame_that_was_given_up_before_a_loss_is_discarded_after_it() {
    let mut script = Script::start(Period::ONE, 2);
    let old = script.claim_at(2).token;
    script.abandon(old);
    assert_eq!(script.check_present(old, Tearing::Never), Err(InvalidArgument::Overtaken(old)));
    script.tell(Fact::Lost(Loss::SwitchedAway));
    script.tell(Fact::Restored);
    assert_eq!(script.check_present(old, Tearing::Never), Ok(Presented::Discarded));

    let black = script.accept();
    script.flip_at(10, black);
    let new = script.claim_at(12).token;
    script.abandon(new);
    assert_eq!(script.check_present(new, Tearing::Never), Err(InvalidArgument::Overtaken(new)));
}

#[test]
fn w10_a_commit_that_finds_the_display_gone_discards_its_frame() {
    let mut script = Script::start(Period::ONE, 2);
    let token = script.claim_at(2).token;
    script.submit(token);
    script.refuse(Refusal::Lost(Loss::Unplugged));
    assert_eq!(script.availability(), Err(Unavailable::Lost(Loss::Unplugged)));
    assert_eq!(script.check_present(token, Tearing::Never), Ok(Presented::Discarded));
}

/// A display without vblank events, after black frames that each flipped at these times.
fn probed(flips: [(f64, f64); 5]) -> Script {
    let mut script = Script::on(Capabilities { vblank_events: false, ..capabilities() });
    for (committed, flipped) in flips {
        if script.clock_kind() == ClockKind::Estimated {
            assert!(!script.is_running());
        }
        script.go_to(committed);
        let black = script.accept();
        script.flip_at(flipped, black);
    }
    assert!(script.is_running());
    script
}

#[test]
fn flips_that_need_no_refresh_are_found_however_long_the_program_pauses() {
    let back_to_back = [0.0, 1.0, 2.0, 3.0, 4.0].map(|time| (time, time + 1.0));
    let paused = [0.0, 20.0, 40.0, 60.0, 80.0].map(|time| (time, time + 0.2));
    let waiting = [9.0, 19.0, 29.0, 39.0, 49.0].map(|time| (time, time + 1.0));
    let kinds = [back_to_back, paused, waiting].map(|flips| probed(flips).clock_kind());
    assert_eq!(kinds, [ClockKind::Synthetic, ClockKind::Synthetic, ClockKind::Estimated]);
}

#[test]
fn u1_flips_that_need_no_refresh_are_not_probed_again_after_a_resume() {
    let mut script = probed([0.0, 1.0, 2.0, 3.0, 4.0].map(|time| (time, time + 0.1)));
    script.suspend();
    let black = script.accept();
    script.flip_at(5, black);
    script.resume(at(5));
    script.go_to(5);
    assert_eq!((script.due_commit(), script.clock_kind()), (None, ClockKind::Synthetic));
    assert!(script.is_running());
}

#[test]
fn a_display_that_says_nothing_starts_after_100_ms_and_five_refreshes() {
    let mut script = Script::on(capabilities());
    assert_eq!(script.next_timer(at(0)), at(150));
    script.go_to(149.9);
    assert!(!script.is_running());
    script.go_to(150);
    assert!(script.is_running());
}
