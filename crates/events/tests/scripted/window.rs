//! Handing frames to a compositor, whose deadline is at first assumed to be 5 ms before a refresh.

use vline_events::{
    Commit, Fact, Feedback, FenceState, GivenUp, Interval, Loss, Outcome, Period, Refusal, Tearing,
    Time, Turn,
};
use vline_sim::Profile;

use crate::script::{Script, TIMING, at};

fn window(period: Period) -> Script {
    Script::on(Profile::compositor().capabilities()).paced(Interval::REFRESH, period, 1)
}

fn show_at(script: &mut Script, millis: i32, commit: Commit) {
    script.go_to(millis);
    let shown = Feedback::Shown { at: at(millis), refresh: Some(TIMING.refresh) };
    script.tell(Fact::Feedback(commit.id, shown));
}

#[test]
fn o1_only_a_frame_that_was_handed_over_in_time_counts_as_shown_before_its_feedback() {
    for (handed_over, withholds) in [(22, false), (27, true)] {
        let mut script = window(Period::THREE);
        let token = script.claim_at(1).token;
        script.go_to(handed_over);
        script.submit(token);
        script.accept();
        script.claim_at(handed_over);
        let held = script.claim_origin(at(handed_over)).unwrap().token;
        script.abandon(held);
        script.go_to(31);
        assert_eq!(script.claim_origin(at(31)).is_none(), withholds);
    }
}

#[test]
fn p4_turns_come_in_order_and_a_withdrawn_frame_passes_its_turn_on() {
    let mut script = window(Period::THREE);
    let tokens = [1, 11].map(|origin| script.claim_at(origin).token);
    tokens.iter().for_each(|&token| _ = script.present_by(token, Tearing::Never, at(11)).unwrap());
    assert_eq!(tokens.map(|token| script.turn(token)), [Turn::At(at(20)), Turn::Blocked]);
    script.withdraw(tokens[0]);
    assert_eq!(tokens.map(|token| script.turn(token)), [Turn::Never, Turn::At(at(30))]);
}

#[test]
fn p6_an_immediate_frame_is_not_held_for_its_target() {
    let mut script = window(Period::THREE);
    let token = script.claim_at(1).token;
    script.present_by(token, Tearing::Immediate, at(1)).unwrap();
    assert_eq!(script.turn(token), Turn::At(at(0)));
}

#[test]
fn p7_a_tear_is_refused_only_if_the_frame_would_have_torn() {
    for (threshold, shown, refused) in [(50, 10, false), (50, 20, true), (0, 20, false)] {
        let mut script = window(Period::ONE);
        let token = script.claim_at(1).token;
        script.present(token, Tearing::Threshold(threshold), at(1)).unwrap();
        script.handle_fence(token, FenceState::Signalled(at(1)), at(1));
        let commit = script.accept();
        show_at(&mut script, shown, commit);
        assert_eq!(script.shown(token).tear_refused, refused);
    }
}

#[test]
fn p5_a_frame_with_no_feedback_is_discarded_when_a_later_one_is_shown() {
    let mut script = window(Period::TWO);
    let tokens = [1, 11].map(|origin| script.claim_at(origin).token);
    let commits = [(11, tokens[0]), (21, tokens[1])].map(|(now, token)| {
        script.go_to(now);
        script.submit(token);
        script.accept()
    });
    show_at(&mut script, 30, commits[1]);
    assert_eq!(script.outcome(tokens[0]), Some(Outcome::GivenUp(GivenUp::Discarded)));
    assert_eq!(script.shown(tokens[1]).at, at(30));
}

#[test]
fn p3_a_blank_lasts_until_the_compositor_has_shown_it() {
    let mut script = window(Period::ONE);
    let token = script.claim_at(1).token;
    script.submit(token);
    let commit = script.accept();
    show_at(&mut script, 10, commit);
    script.blank();
    let black = script.accept();
    assert!(script.is_blanking());
    show_at(&mut script, 20, black);
    assert!(!script.is_blanking());
}

#[test]
fn w10_a_hand_over_that_finds_the_compositor_gone_ends_its_frame() {
    let mut script = window(Period::ONE);
    let token = script.claim_at(1).token;
    script.submit(token);
    script.refuse(Refusal::Lost(Loss::Removed));
    assert_eq!(script.outcome(token), Some(Outcome::GivenUp(GivenUp::DisplayLost)));
}

#[test]
fn w10_a_hidden_window_is_tried_again_when_it_is_drawn_or_if_no_word_is_owed() {
    for is_drawn_first in [false, true] {
        let mut script = window(Period::ONE);
        let token = script.claim_at(1).token;
        script.submit(token);
        let commit = script.accept();
        if is_drawn_first {
            script.tell(Fact::Feedback(commit.id, Feedback::Drawn));
        }
        script.go_to(260);
        let retry = if is_drawn_first { at(2260) } else { Time::NEVER };
        assert_eq!(script.next_timer(at(260)), retry);
        for (now, is_back) in [(500, false), (510, true)] {
            script.go_to(now);
            script.tell(Fact::Feedback(commit.id, Feedback::Drawn));
            assert_eq!(script.availability().is_ok(), is_back);
        }
    }
}

#[test]
fn w10_the_wait_for_a_late_fence_does_not_make_a_window_seem_hidden() {
    let mut script = window(Period::ONE);
    let token = script.claim_at(1).token;
    script.present_by(token, Tearing::Never, at(1)).unwrap();
    let commit = script.take_turn(token, at(1)).unwrap();
    script.handle_commit(commit.id, Ok(commit.kind), at(1));
    script.handle_fence(token, FenceState::Signalled(at(401)), at(401));
    script.go_to(401);
    assert_eq!((script.availability(), script.next_timer(at(401))), (Ok(()), at(660)));
}
