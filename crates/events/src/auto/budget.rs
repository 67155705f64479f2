//! The share of intervals that may repeat a frame, and the account of how much has been spent.

use super::tail::Terms;
use crate::InvalidArgument;

/// The share of the budget that is paid in, so that a long run ends within it and not on it.
const INCOME: f64 = 0.93;
/// The share of the budget that is risked with an even balance. The rest is saved against bad luck.
const EVEN_RISK: f64 = 0.42;
/// Each repeat in the balance changes the risk by this share.
/// A larger budget has more repeats to average over. Each per cent, up to one, adds this much.
const RELIEF: f64 = 0.6;
const GAIN: f64 = 0.22;
/// Debt beyond this is written off, so that a bad spell does not slow the rest of the run.
const MOST_DEBT: f64 = 10.0;
/// The most debt that a hitch leaves.
const HITCH_DEBT: f64 = 2.0;
/// Savings beyond this are forfeit, so that a calm spell is not paid out as a burst of repeats.
const MOST_SAVINGS: f64 = 8.0;

/// The share of intervals that may show no new frame, for the automatic origin and latch together.
///
/// The default is 0.2 %: at 60 Hz, one repeat in about eight seconds.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct MissBudget(f64);

impl MissBudget {
    /// The least budget, in per cent.
    pub const MIN_PERCENT: f64 = 0.001;
    /// The greatest budget, in per cent.
    pub const MAX_PERCENT: f64 = 50.0;

    /// A budget of 0.001 to 50 per cent.
    pub fn from_percent(percent: f64) -> Result<Self, InvalidArgument> {
        let valid = (Self::MIN_PERCENT..=Self::MAX_PERCENT).contains(&percent);
        valid.then_some(Self(percent)).ok_or(InvalidArgument::MissBudget)
    }

    /// In per cent.
    pub const fn percent(self) -> f64 {
        self.0
    }

    fn share(self) -> f64 {
        self.0 / 100.0
    }
}

impl Default for MissBudget {
    fn default() -> Self {
        Self(0.2)
    }
}

/// Earns repeats with every interval and pays for those that happen, which corrects whatever the
/// forecasts get wrong.
#[derive(Debug, Default)]
pub(super) struct Bank {
    pub budget: MissBudget,
    balance: f64,
}

impl Bank {
    pub fn settle(&mut self, repeats: u32) {
        let repeats = f64::from(repeats);
        let income = INCOME * self.budget.share() * (1.0 + repeats);
        self.balance = (self.balance + income - repeats).clamp(-MOST_DEBT, MOST_SAVINGS);
    }

    /// After a hitch that no lead could have covered, saving up would buy nothing but latency.
    pub fn write_off_hitch(&mut self) {
        self.balance = self.balance.max(-HITCH_DEBT);
    }

    pub fn terms(&self) -> Terms {
        let budget = self.budget.share();
        let even_risk = EVEN_RISK + RELIEF * self.budget.percent().min(1.0);
        Terms { risk: even_risk * budget * (GAIN * self.balance).exp(), budget }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hitch_makes_the_next_frames_only_as_careful_as_two_repeats_would() {
        let risk_after = |repeats, is_hitch| {
            let mut bank = Bank::default();
            bank.settle(repeats);
            if is_hitch {
                bank.write_off_hitch();
            }
            bank.terms().risk
        };
        assert!((risk_after(30, true) / risk_after(2, false) - 1.0).abs() < 0.01);
        assert!(risk_after(30, false) < risk_after(30, true) / 2.0);
        assert_eq!(risk_after(1, true), risk_after(1, false));
    }
}
