//! What the engine does for a policy, and only for one.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use vline_events::{
    EventType, Interval, Limits, Measured, Outlook, Period, Placement, Policy, Span,
};

use crate::script::{Script, at, capabilities, ms};

/// Starts each frame 8 ms ahead, and notes whether it was told of idleness.
#[derive(Clone, Debug, Default)]
struct Steady(Arc<AtomicBool>);

impl Policy for Steady {
    fn ready(&mut self, _: &Measured, _: &Limits) {}

    fn origin_lead(&self, _: &Limits) -> Span {
        ms(8)
    }

    fn idle(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn steady(period: Period) -> (Script, Steady) {
    let (mut script, policy) = (Script::on(capabilities()), Steady::default());
    script.set_policy(Box::new(policy.clone()));
    script.set_frame_interval(Interval::REFRESH, period).unwrap();
    script.schedule(EventType::Origin, Placement::Auto, &[]).unwrap();
    script.refresh_at(0);
    script.frame(2, 10);
    policy.0.store(false, Ordering::Relaxed);
    (script, policy)
}

#[test]
fn a3_a_program_is_idle_after_a_period_and_250_ms_unless_it_holds_a_frame() {
    for (holds_frame, now, is_idle) in [(false, 270, false), (false, 290, true), (true, 290, false)]
    {
        let (mut script, policy) = steady(Period::THREE);
        if holds_frame {
            script.claim_at(12);
        }
        script.go_to(now);
        assert_eq!(policy.0.load(Ordering::Relaxed), is_idle, "{holds_frame}, {now}");
    }
}

#[test]
fn o4_idleness_leaves_a_manual_origins_signals_queued() {
    let mut script = Script::start(Period::THREE, 1);
    (1..=1001).step_by(10).for_each(|now| script.go_to(now));
    assert_eq!(script.claim_at(1002).target, at(1010));
}

#[test]
fn only_a_budget_pays_for_probing_the_commit_margin() {
    let mut scripts = [Script::start(Period::ONE, 2), steady(Period::ONE).0];
    scripts[0].frame(2, 10);
    for script in &mut scripts {
        (1..20).for_each(|frame| _ = script.frame(frame * 10 + 2, frame * 10 + 10));
    }
    let [manual, automatic] = scripts.map(|script| script.overhead());
    assert!(manual == ms(1) && automatic < ms(0.9), "{manual}, {automatic}");
}

#[test]
fn e8_a_policy_with_no_latch_of_its_own_holds_no_frame_back() {
    let (mut script, _) = steady(Period::ONE);
    script.schedule(EventType::Latch, Placement::Auto, &[]).unwrap();
    let token = script.claim_at(12).token;
    assert_eq!(script.outlook(EventType::Latch, Some(token), at(12)), Outlook::Now);
}
