//! Seeded random calls and faults, straight through the engine. A failure names its seed.

mod chaos;
mod ledger;
mod owner;

use std::panic::{AssertUnwindSafe, catch_unwind};

use vline_events::{EventType, Interval, Period, Placement, Span, Tearing, Token};
use vline_sim::Profile;

use self::owner::Owner;

const SEEDS: u64 = 500;
const CALLS: usize = 600;

fn check(profile: &Profile) {
    let fails =
        |&seed: &u64| catch_unwind(AssertUnwindSafe(|| run(profile.clone(), seed))).is_err();
    let failed: Vec<_> = (0..SEEDS).filter(fails).take(3).collect();
    assert!(failed.is_empty(), "seeds {failed:?} fail");
}

fn run(mut profile: Profile, seed: u64) {
    profile.seed = seed;
    let mut owner = Owner::new(profile.variable_down_to(24.0));
    // Each run leaves some kinds of trouble out, or the worst would hide the subtle.
    let kinds = owner.random.u64(..) | owner.random.u64(..);
    (0..CALLS).for_each(|_| owner.act(kinds));
    owner.calm_down();
    assert_full_rate(&mut owner);
    end_abruptly(&mut owner, kinds);
}

/// In the midst of more trouble, by a suspend. Every token must then be accounted for.
fn end_abruptly(owner: &mut Owner, kinds: u64) {
    (0..CALLS / 10).for_each(|_| owner.act(kinds));
    owner.cure_display();
    owner.engine.suspend();
    owner.run_for(Span::from_secs(1));
    // The first blank may have met a refusal that was still in store.
    owner.engine.blank();
    owner.run_for(Span::from_secs(1));
    assert!(!owner.engine.is_blanking());
    owner.ledger.assert_settled();
}

/// No deadlock, and no lock at a lower rate.
fn assert_full_rate(owner: &mut Owner) {
    let refreshes = owner.random.i64(1..=2);
    let length = owner.engine.timing().refresh * refreshes;
    let period = Period::new(owner.random.u32(1..=7)).unwrap();
    let lead = (length * owner.random.i64(1..=period.get() as i64)).scaled(0.9);
    let offset = if owner.random.bool() { Span::ZERO } else { period.of(length) - lead };
    owner.engine.set_frame_interval(Interval::new(length), period).unwrap();
    owner.engine.schedule(EventType::Origin, Placement::Offset(offset), &[]).unwrap();

    let tokens: Vec<_> = (0..70).map(|_| frame(owner, length / 8)).collect();
    owner.run_for(Span::from_secs(1));
    let shown_at = |token: &Token| {
        let record = owner.engine.statistics(*token).unwrap().expect("it has ended");
        record.shown().unwrap_or_else(|| panic!("not shown: {record:?}")).at
    };
    let times: Vec<_> = tokens[40..].iter().map(shown_at).collect();
    let display = (owner.engine.refresh_mode(), owner.engine.clock_kind(), owner.engine.overhead());
    for pair in times.windows(2) {
        let gap = pair[1] - pair[0];
        assert!(
            (gap - length).abs() < length / 4,
            "frames are {gap} apart, not {length}, at {period:?} and {offset} on {display:?}"
        );
    }
}

fn frame(owner: &mut Owner, work: Span) -> Token {
    let token = owner.wait_origin(Span::from_secs(10)).expect("deadlock: no origin comes");
    owner.run_for(work);
    owner.present(token, Tearing::Never, Span::ZERO);
    token
}

macro_rules! on_profiles {
    ($($profile:ident)*) => {$(
        #[test]
        fn $profile() {
            check(&Profile::$profile());
        }
    )*};
}

on_profiles!(ideal amdgpu i915 nvidia nvidia_with_vblank immediate);
