//! Origins and tokens after stalls, and for programs that never present.

use vline_events::{Fact, GivenUp, Outcome, Period, RefreshMode};

use crate::script::{Script, TIMING, at};

#[test]
fn o3_after_an_hour_the_first_origin_has_the_first_target_that_can_be_met() {
    const HOUR: i32 = 3_600_000;
    for (woken, target) in [(5.0, 10), (9.5, 20)] {
        let mut script = Script::start(Period::ONE, 2);
        script.refresh_at(HOUR);
        assert_eq!(script.claim_at(f64::from(HOUR) + woken).target, at(HOUR + target));
    }
}

#[test]
fn o3_origins_that_start_again_follow_the_frames_in_flight() {
    let mut script = Script::at_half_rate(Period::TWO, 1);
    assert_eq!(script.claim_at(1).target, at(40));
    script.go_to(5);
    script.tell(Fact::Mode(TIMING, RefreshMode::Fixed));
    script.tell(Fact::Refresh(at(0)));
    assert_eq!(script.claim_at(21).target, at(60));
}

#[test]
fn w8_each_early_token_is_forecast_an_interval_after_the_last() {
    let mut script = Script::start(Period::ONE, 2);
    let targets = [(); 3].map(|()| script.claim_early(at(0)).unwrap().target);
    assert_eq!(targets, [10, 20, 30].map(at));
}

#[test]
fn o5_a_program_that_hoards_tokens_keeps_the_newest_64() {
    let mut script = Script::start(Period::ONE, 2);
    let tokens: Vec<_> = (0..67).map(|turn| script.claim_at(2 + turn * 1020).token).collect();
    let outcomes: Vec<_> = tokens.iter().map(|&token| script.outcome(token)).collect();
    assert_eq!(outcomes[..2], [Some(Outcome::GivenUp(GivenUp::Abandoned)); 2]);
    assert_eq!(outcomes[2..], [None; 65]);
}
