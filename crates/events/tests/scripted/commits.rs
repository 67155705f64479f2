//! When commits are made, and what follows a refusal.

use vline_events::{Capabilities, Fact, GivenUp, Outcome, Period, RefreshMode, Refusal, Timing};

use crate::script::{Script, TIMING, at, capabilities, ms};

#[test]
fn p4_a_held_frame_goes_out_at_the_refresh_before_its_target_or_soon_after_without_one() {
    for (vblank_comes, due) in [(true, 10.0), (false, 12.5)] {
        let mut script = Script::start(Period::TWO, 1);
        let ticket = script.claim_at(1);
        assert_eq!(ticket.target, at(20));
        script.submit(ticket.token);
        assert_eq!(script.next_timer(at(1)), at(12.5));
        script.go_to(due - 0.1);
        assert_eq!(script.due_commit(), None);
        if vblank_comes {
            script.refresh_at(10);
        }
        script.go_to(due);
        assert_eq!(script.accept().frame, Some(ticket.token));
    }
}

#[test]
fn a_busy_commit_is_tried_less_and_less_often_and_given_up_after_a_second() {
    let mut script = Script::start(Period::ONE, 2);
    let token = script.claim_at(2).token;
    script.submit(token);
    let mut tries = Vec::new();
    while script.outcome(token).is_none() {
        tries.push(script.now);
        script.refuse(Refusal::Busy);
        assert_eq!(script.due_commit(), None);
        script.now = script.next_timer(script.now);
    }
    let pauses: Vec<_> = tries.windows(2).map(|pair| pair[1] - pair[0]).collect();
    assert_eq!(pauses[..4], [0.05, 0.05, 0.1, 0.2].map(ms));
    assert_eq!(pauses.last(), Some(&TIMING.refresh));
    assert!((at(1002)..at(1012)).contains(tries.last().unwrap()));
    assert_eq!(script.outcome(token), Some(Outcome::GivenUp(GivenUp::Rejected)));
    assert!(!script.was_blank_refused());
}

#[test]
fn p3_a_busy_blank_is_tried_again() {
    let mut script = Script::start(Period::ONE, 2);
    script.blank();
    script.refuse(Refusal::Busy);
    assert!(script.is_blanking());
    script.go_to(1);
    let black = script.accept();
    script.flip_at(10, black);
    assert_eq!(black.frame, None);
    assert!(!script.is_blanking() && !script.was_blank_refused());
}

#[test]
fn p3_a_frame_whose_commit_is_refused_during_a_blank_is_not_tried_again() {
    let mut script = Script::start(Period::ONE, 2);
    let token = script.claim_at(2).token;
    script.submit(token);
    let commit = script.due_commit().unwrap();
    script.blank();
    script.handle_commit(commit.id, Err(Refusal::Busy), at(2));
    assert_eq!(script.outcome(token), Some(Outcome::GivenUp(GivenUp::Blanked)));
    assert_eq!(script.accept().frame, None);
}

#[test]
fn p3_the_time_of_a_black_screen_is_no_repeat() {
    let mut script = Script::start(Period::ONE, 2);
    script.frame(2, 10);
    script.blank();
    let black = script.accept();
    script.flip_at(20, black);
    script.refresh_at(30);
    let token = script.frame(32, 40);
    assert_eq!(script.shown(token).repeats, 0);
    script.refresh_at(50);
    let token = script.frame(52, 60);
    assert_eq!(script.shown(token).repeats, 1);
}

#[test]
fn p5_the_deadline_moves_with_the_target() {
    let mut script = Script::start(Period::TWO, 1);
    let (late, next) = (script.claim_at(1).token, script.claim_at(11));
    assert_eq!((next.deadline, script.deadline(next.token)), (at(29), Some(at(29))));
    script.refresh_at(20);
    script.submit(late);
    let commit = script.accept();
    script.flip_at(30, commit);
    assert_eq!([late, next.token].map(|token| script.deadline(token)), [None, Some(at(39))]);
}

#[test]
fn i2_frames_in_flight_stay_an_interval_apart_after_a_change_of_mode() {
    let mut script = Script::at_half_rate(Period::TWO, 1);
    let (late, next) = (script.claim_at(1), script.claim_at(21));
    assert_eq!([late.target, next.target], [at(40), at(60)]);
    script.go_to(30);
    script.tell(Fact::Mode(Timing { refresh: ms(2.5), ..TIMING }, RefreshMode::Fixed));
    assert_eq!(script.deadline(next.token), Some(at(60) - script.overhead()));
    script.refresh_at(50);
    script.submit(late.token);
    let commit = script.accept();
    script.flip_at(55, commit);
    assert_eq!(script.deadline(next.token), Some(at(75) - script.overhead()));
}

#[test]
fn t4_the_commit_margin_leaves_half_of_the_scan_to_render_in() {
    let script = Script::on(Capabilities { commit_margin: ms(20), ..capabilities() });
    assert_eq!(script.overhead(), ms(0.5) + ms(9.5) / 2);
}

#[test]
fn p8_the_overhead_follows_the_time_that_commits_take_but_not_one_hiccup() {
    let mut script = Script::variable();
    let mut overhead_after = |frames, delay| {
        for _ in 0..frames {
            let now = script.next_origin().unwrap().max(script.now);
            script.now = now;
            script.advance(now);
            let token = script.claim_origin(now).unwrap().token;
            script.submit(token);
            script.now = script.next_timer(now);
            let commit = script.accept();
            script.now += ms(delay);
            let at = script.now;
            script.tell(Fact::Flip { id: commit.id, at });
        }
        (script.overhead().as_millis_f64() * 10.0).round() / 10.0
    };
    assert_eq!(overhead_after(100, 2.0), 2.0);
    assert_eq!(overhead_after(1, 8.0), 2.1);
    assert_eq!(overhead_after(100, 0.7), 0.7);
    assert_eq!(overhead_after(200, 8.0), 5.3);
}
