//! What waits for latches and vblanks find.

use vline_events::{EventType, Outlook, Period, Placement, Time};

use crate::script::{Script, at, ms};

#[test]
fn e8_a_latch_that_is_first_scheduled_in_mid_frame_applies_to_that_frame() {
    let mut script = Script::start(Period::ONE, 2);
    let token = script.claim_at(2).token;
    script.place(EventType::Latch, 6);
    assert_eq!(script.outlook(EventType::Latch, Some(token), at(2)), Outlook::At(at(6)));
    assert_eq!(script.outlook(EventType::Latch, None, at(2)), Outlook::At(at(6)));
    script.go_to(6);
    assert_eq!(script.outlook(EventType::Latch, None, at(6)), Outlook::Now);
    script.claim_notice(EventType::Latch, Some(token), at(6)).unwrap();
    assert_eq!(script.outlook(EventType::Latch, None, at(6)), Outlook::Blocked);
}

#[test]
fn e8_the_latch_of_an_early_token_waits_for_its_origin_first() {
    let mut script = Script::start(Period::ONE, 2);
    script.place(EventType::Latch, 6);
    let token = Some(script.claim_early(at(0)).unwrap().token);
    assert_eq!(script.outlook(EventType::Latch, token, at(0)), Outlook::At(at(2)));
    script.go_to(2);
    assert_eq!(script.outlook(EventType::Latch, token, at(2)), Outlook::At(at(6)));
}

#[test]
fn e4_only_an_event_with_ancillary_events_needs_meeting_without_a_waiter() {
    let mut script = Script::start(Period::ONE, 2);
    script.schedule(EventType::Latch, Placement::Offset(ms(6)), &[1]).unwrap();
    let kinds = [EventType::Origin, EventType::Latch, EventType::Flip];
    assert_eq!(kinds.map(|kind| script.has_signals(kind)), [false, true, false]);
}

fn vblank(script: &mut Script) -> Option<(Time, u64)> {
    let now = script.now;
    script.claim_notice(EventType::Vblank, None, now).map(|notice| (notice.time, notice.count))
}

#[test]
fn e7_vblanks_that_stop_coming_are_stood_in_for_after_two_and_a_half_refreshes() {
    let mut script = Script::start(Period::ONE, 2);
    script.place(EventType::Vblank, 0);
    assert_eq!(script.next_timer(at(0)), at(25));
    script.go_to(24.9);
    assert_eq!(vblank(&mut script), None);
    script.go_to(25);
    assert_eq!(vblank(&mut script), Some((at(20), 2)));
}

#[test]
fn e7_with_variable_refresh_the_stand_in_waits_for_the_longest_refresh() {
    let mut script = Script::variable();
    script.place(EventType::Vblank, 0);
    script.refresh_at(10);
    assert_eq!(vblank(&mut script), Some((at(10), 1)));
    assert_eq!(script.next_timer(at(10)), at(60));
    script.refresh_at(45);
    assert_eq!(vblank(&mut script), Some((at(45), 1)));
}
