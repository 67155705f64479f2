//! Everything that a program may call and a display may do, at random.

use vline_events::{
    EventType, FenceState, Interval, Loss, Outlook, Period, Placement, RefreshMode, Span, Tearing,
    Token, WaitRecord,
};
use vline_sim::Fault;

use crate::owner::Owner;

const MS: Span = Span::from_millis(1);

impl Owner {
    /// Does one thing. Each bit of `kinds` allows one kind of disturbance.
    pub fn act(&mut self, kinds: u64) {
        match self.random.u8(..100) {
            0..25 => {
                let timeout = self.span(MS * 200);
                self.wait_origin(timeout);
            }
            25..50 => {
                if let Some(&oldest) = self.ledger.unpresented().first() {
                    self.present_somehow(oldest);
                }
            }
            50..70 => {
                let work = self.span(MS * 40);
                self.run_for(work);
            }
            70..74 => self.set_interval(),
            74..80 => self.schedule(),
            80..84 => self.wait_for_notice(),
            _ => match self.random.u8(..22) {
                kind if kinds >> kind & 1 == 0 => {}
                kind @ ..10 => self.misbehave(kind),
                kind => self.break_display(kind),
            },
        }
        self.pump();
    }

    pub fn cure_display(&mut self) {
        self.unreliability = 0.0;
        let none = Span::ZERO;
        let cures = [Fault::BusyCommits(0.0), Fault::ZeroTimestamps(0.0), Fault::Restore];
        for cure in cures.into_iter().chain([Fault::SlowFlipEvents(none), Fault::Silence(none)]) {
            self.display.inject(cure, self.now);
        }
    }

    /// Ends every disturbance. Tokens that were never presented stay as they are.
    pub fn calm_down(&mut self) {
        self.cure_display();
        self.engine.resume(self.now);
        self.run_for(Span::from_secs(3));
        if self.engine.gpu_hang().is_some() {
            self.engine.blank();
        }
        // Each of these would hold the pipeline up for its second in turn.
        let mut unpresented = self.ledger.unpresented();
        unpresented.retain(|&token| self.engine.awaits_origin(token));
        unpresented.into_iter().for_each(|token| self.engine.abandon(token));
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// A recent token in any state, or a foreign one.
    fn any_token(&mut self) -> Token {
        let age = self.random.usize(..6);
        let recent = self.ledger.issued.iter().rev().nth(age).copied();
        recent.unwrap_or_else(|| Token::from_raw(self.random.u64(1..)).unwrap())
    }

    fn present_somehow(&mut self, token: Token) {
        let threshold = Tearing::Threshold(self.random.u8(..=105));
        let tearing = self.pick(&[Tearing::Never, Tearing::Never, Tearing::Immediate, threshold]);
        let gpu_work = self.span(MS * 30);
        self.present(token, tearing, gpu_work);
    }

    fn set_interval(&mut self) {
        let odd = Interval::new(self.span(MS * 300));
        let usual = [Interval::REFRESH, Interval::HZ_60, Interval::HZ_40, Interval::HZ_24];
        let interval = if self.random.u8(..4) == 0 { odd } else { self.pick(&usual) };
        let interval = self.pick(&[interval, interval, interval.exact()]);
        let period = Period::new(self.random.u32(1..=7)).unwrap();
        if let Ok(fitted) = self.engine.set_frame_interval(interval, period) {
            assert!(fitted.refreshes >= 1.0);
        }
    }

    fn schedule(&mut self) {
        let kind = self.pick(&EventType::ALL);
        let kind = self.pick(&[kind, EventType::Origin]);
        let offset = Placement::Offset(self.span(MS * 120));
        let placement = self.pick(&[
            offset,
            Placement::Offset(Span::ZERO),
            Placement::Auto,
            Placement::Disabled,
        ]);
        let signals = &[0; 8][..self.random.usize(..=8)];
        if let Ok(scheduled) = self.engine.schedule(kind, placement, signals) {
            assert!(scheduled.line < self.engine.timing().total_lines);
        }
    }

    fn wait_for_notice(&mut self) {
        let (event, token, now) = (self.pick(&EventType::ALL[1..]), self.any_token(), self.now);
        let engine = &mut self.engine;
        if engine.check_wait(event, Some(token)).is_ok()
            && engine.outlook(event, Some(token), now) == Outlook::Now
        {
            assert!(engine.claim_notice(event, Some(token), now).unwrap().count >= 1);
            engine.record_wait(token, WaitRecord { event, began: now, ended: now });
        }
        assert!(!engine.is_running() || engine.next_latch().is_none_or(|due| due > now));
    }

    fn misbehave(&mut self, kind: u8) {
        let (token, now) = (self.any_token(), self.now);
        match kind {
            0 => self.engine.abandon(token),
            1 => self.present_somehow(token),
            2 | 3 if self.engine.availability().is_ok() => {
                if let Some(ticket) = self.engine.claim_early(now) {
                    self.ledger.issue(ticket, &self.engine);
                }
            }
            4 => self.engine.blank(),
            5 => {
                self.engine.suspend();
                let pause = self.span(MS * 300);
                self.run_for(pause);
                self.engine.resume(self.now);
            }
            6 => {
                let pause = self.span(MS * 3_000);
                self.run_for(pause);
            }
            7 => self.engine.handle_fence(token, FenceState::Failed, now),
            8 => {
                let timeout = self.span(MS * 3_000) - MS;
                assert_eq!(self.engine.set_hang_timeout(timeout).is_ok(), timeout > Span::ZERO);
            }
            _ => {
                let known = self.engine.statistics(token).is_ok();
                assert_eq!(self.engine.add_input(token, now).is_ok(), known);
                assert!(self.engine.mark(token, "here", now).is_err() || known);
            }
        }
    }

    fn break_display(&mut self, kind: u8) {
        let (delay, share) = (self.span(MS * 30), self.pick(&[0.0, 0.0, 0.1, 0.6]));
        let fault = match kind {
            10 => return self.unreliability = share,
            11 => Fault::BusyCommits(share),
            12 => Fault::RejectCommit,
            13 => Fault::SlowCommit(delay),
            14 => Fault::LostFlipEvent,
            15 => Fault::SlowFlipEvents(delay),
            16 => Fault::ZeroTimestamps(share),
            17 => self.pick(&[Fault::Silence(delay * 100), Fault::RepeatedVblanks(3)]),
            18 => Fault::PhaseJump(delay / 2),
            19 => {
                let hz = self.pick(&[30.0, 59.94, 60.0, 144.0]);
                Fault::ModeChange(self.display.profile().clone().at_hz(hz).timing)
            }
            20 => {
                let loss = self.pick(&[Loss::SwitchedAway, Loss::Unplugged, Loss::ScreenOff]);
                self.display.inject(Fault::Lose(loss), self.now);
                self.run_for(delay * 30);
                Fault::Restore
            }
            _ => {
                let mode = self.pick(&[RefreshMode::Fixed, RefreshMode::Variable]);
                let profile = self.display.profile();
                return self.display.set_mode(profile.width, profile.timing, mode, self.now);
            }
        };
        self.display.inject(fault, self.now);
    }
}
