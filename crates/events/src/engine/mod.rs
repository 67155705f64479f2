//! The state machine. Each child module holds one group of rules.

mod automatic;
mod availability;
mod commits;
mod configure;
mod flips;
mod indirect;
mod lateness;
mod notifications;
mod origins;
mod present;
mod statistics;
mod variable;
mod waits;

use std::collections::VecDeque;

use self::automatic::Automatic;
use self::availability::Availability;
use self::commits::Screen;
pub use self::configure::Scheduled;
use self::indirect::Indirect;
pub use self::indirect::Turn;
use self::lateness::UsualTimes;
use self::notifications::Notifications;
use self::origins::Origins;
pub use self::present::{FenceState, Presented};
pub use self::waits::Outlook;
use crate::frame::{Frame, Stage};
use crate::grid::Grid;
use crate::history::History;
use crate::settings::Configuration;
use crate::{
    Capabilities, ClockKind, EventType, Fact, GivenUp, InvalidArgument, Outcome, RefreshMode, Span,
    Time, Timing, Token,
};

/// Work for the engine's owner that needs no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command<S> {
    /// Signal this ancillary event.
    Signal(S),
    /// This presented frame is neither queued nor on screen any more, so its buffers are free.
    Release(Token),
}

/// One pipeline's rules. `S` is the owner's handle to an ancillary event.
///
/// After any input, and at [`next_timer`](Self::next_timer) and
/// [`next_origin`](Self::next_origin), the owner calls [`advance`](Self::advance) and drains
/// [`poll_commit`](Self::poll_commit) and [`poll_command`](Self::poll_command).
#[derive(Debug)]
pub struct Engine<S> {
    capabilities: Capabilities,
    grid: Grid,
    configuration: Configuration<S>,
    availability: Availability,
    origins: Origins,
    automatic: Automatic,
    notifications: Notifications,
    screen: Screen,
    indirect: Indirect,
    /// Every frame that has not ended, in token order.
    frames: Vec<Frame>,
    next_token: Token,
    hang_timeout: Span,
    usual: UsualTimes,
    history: History,
    commands: VecDeque<Command<S>>,
}

impl<S: Clone> Engine<S> {
    /// An engine for a display in a mode. `id` sets its tokens apart from other engines'.
    pub fn new(id: u32, timing: Timing, capabilities: Capabilities, now: Time) -> Self {
        let next_token = Token::first(id);
        let mut engine = Self {
            capabilities,
            grid: Grid::new(timing, &capabilities, now),
            configuration: Configuration::new(),
            availability: Availability::new(next_token),
            origins: Origins::default(),
            automatic: Automatic::default(),
            notifications: Notifications::default(),
            screen: Screen::default(),
            indirect: Indirect::new(timing.refresh),
            frames: Vec::with_capacity(16),
            next_token,
            hang_timeout: Span::from_secs(2),
            usual: UsualTimes::default(),
            history: History::new(),
            commands: VecDeque::with_capacity(64),
        };
        engine.find_phase(now);
        engine
    }

    /// Takes in what the display did.
    pub fn handle_fact(&mut self, fact: Fact, now: Time) {
        match fact {
            Fact::Refresh(timestamp) => self.handle_refresh(timestamp, now),
            Fact::Flip { id, at } => self.handle_flip(id, at, now),
            Fact::Feedback(id, feedback) => self.handle_feedback(id, feedback, now),
            Fact::Mode(timing, mode) => self.handle_mode(timing, mode, now),
            Fact::Lost(loss) => self.handle_loss(loss),
            Fact::Restored => self.handle_restore(now),
        }
    }

    /// Does everything that is due by `now`.
    pub fn advance(&mut self, now: Time) {
        self.time_out_flip(now);
        self.advance_indirect(now);
        self.settle(now);
        if self.is_running() {
            self.expire_tokens(now);
            self.signal_timed_vblanks(now);
            self.signal_origins(now);
            self.signal_latches(now);
        }
    }

    /// When there is next something to do, origins and latches apart: those must be met to the
    /// scanline, which the owner may leave to a thread that waits for them.
    pub fn next_timer(&self, now: Time) -> Time {
        let timers = self.screen_timer(now).min(self.settle_timer());
        if !self.is_running() {
            return timers;
        }
        timers.min(self.expiry_timer()).min(self.vblank_timer()).min(self.lapse_timer(now))
    }

    /// The next thing for the owner to do.
    pub fn poll_command(&mut self) -> Option<Command<S>> {
        self.commands.pop_front()
    }

    /// The timing of the current mode.
    pub fn timing(&self) -> Timing {
        self.grid.timing
    }

    /// Whether refresh is fixed or variable.
    pub fn refresh_mode(&self) -> RefreshMode {
        self.grid.mode
    }

    /// Where the times of refreshes come from.
    pub fn clock_kind(&self) -> ClockKind {
        self.grid.clock.kind()
    }

    /// The measured length of a refresh.
    pub fn refresh(&self) -> Span {
        self.grid.refresh()
    }

    /// How long before its target a frame must be ready: blanking and the commit margin (T4).
    pub fn overhead(&self) -> Span {
        self.grid.overhead()
    }

    fn index_of(&self, token: Token) -> Option<usize> {
        self.frames.iter().position(|frame| frame.token() == token)
    }

    fn frame(&self, token: Token) -> Option<&Frame> {
        self.frames.iter().find(|frame| frame.token() == token)
    }

    fn frame_mut(&mut self, token: Token) -> Option<&mut Frame> {
        self.frames.iter_mut().find(|frame| frame.token() == token)
    }

    fn check_issued(&self, token: Token) -> Result<(), InvalidArgument> {
        let issued =
            token.same_pipeline(self.next_token) && token.serial() > 0 && token < self.next_token;
        issued.then_some(()).ok_or(InvalidArgument::ForeignToken)
    }

    /// The one way in which a frame ends.
    fn end(&mut self, index: usize, outcome: Outcome) {
        let Frame { mut record, stage, .. } = self.frames.remove(index);
        match stage {
            Stage::Rendering(_) => {}
            Stage::Committed => self.screen.holding.push(record.token),
            _ => self.commands.push_back(Command::Release(record.token)),
        }
        tracing::trace!(token = record.token.serial(), ?outcome, "frame ended");
        record.outcome = outcome;
        self.history.push(record);
    }

    fn give_up(&mut self, reason: GivenUp, chosen: impl Fn(&Frame) -> bool) {
        while let Some(index) = self.frames.iter().position(&chosen) {
            self.end(index, Outcome::GivenUp(reason));
        }
    }

    /// Signals the ancillary events of an event that has just occurred (E4).
    fn signal(&mut self, kind: EventType) {
        if let Some(setting) = self.configuration.active.event(kind) {
            self.commands.extend(setting.signals.iter().cloned().map(Command::Signal));
        }
    }
}
