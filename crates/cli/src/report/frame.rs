//! One row of a log, and the stages of its frame's life.

use vline::log::{Error, Row};
use vline::{EventType, LateCause, Span, Time};

/// A time that a frame may lack, in half the room of an `Option`: an hour has a million frames.
#[derive(Clone, Copy, Debug)]
pub struct Moment(Time);

impl Moment {
    pub fn get(self) -> Option<Time> {
        Some(self.0).filter(|&time| time != Time::NEVER)
    }
}

impl From<Option<Time>> for Moment {
    fn from(time: Option<Time>) -> Self {
        Self(time.unwrap_or(Time::NEVER))
    }
}

#[derive(Debug)]
pub struct Frame {
    pub token: u64,
    pub origin: Moment,
    pub woke: Time,
    pub latch_awaited: Moment,
    pub latched: Moment,
    pub presented: Moment,
    pub ready: Moment,
    pub deadline: Time,
    pub target: Time,
    pub shown: Moment,
    /// The mean time of its input samples.
    pub input: Moment,
    pub interval: Span,
    pub repeats: u32,
    pub late: Option<LateCause>,
    texts: Option<Box<Texts>>,
}

/// What few frames have.
#[derive(Debug)]
struct Texts {
    markers: Vec<(Time, String)>,
    /// Why it was not shown.
    outcome: Option<String>,
}

/// The parts of a frame's latency. Every frame has them in this order, but for the CPU's second
/// turn after the latch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Cpu,
    LatchWait,
    Gpu,
    Slack,
    Commit,
    Late,
}

impl Stage {
    pub const ALL: [Self; 6] =
        [Self::Cpu, Self::LatchWait, Self::Gpu, Self::Slack, Self::Commit, Self::Late];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "CPU",
            Self::LatchWait => "Latch wait",
            Self::Gpu => "GPU",
            Self::Slack => "Slack",
            Self::Commit => "Commit and blanking",
            Self::Late => "Late",
        }
    }
}

impl Frame {
    /// `interval`, `repeats` and `late` are zero or none if the log lacks them.
    pub fn of(token: u64, row: &Row) -> Result<Self, Error> {
        let needed =
            |column| row.time(column)?.ok_or_else(|| row.malformed(format!("it has no {column}")));
        let moment = |column| row.time(column).map(Moment::from);
        let shown = moment("shown_ns")?;
        let outcome = row.text("outcome")?.filter(|_| shown.get().is_none()).map(String::from);
        let markers = row.markers()?;
        let has_texts = outcome.is_some() || !markers.is_empty();
        let latch_wait = row.waits()?.into_iter().find(|wait| wait.event == EventType::Latch);
        let frame = Self {
            token,
            origin: moment("origin_ns")?,
            woke: needed("wake_ns")?,
            latch_awaited: latch_wait.map(|wait| wait.began).into(),
            latched: moment("latch_ns")?,
            presented: moment("present_ns")?,
            ready: moment("ready_ns")?,
            deadline: needed("deadline_ns")?,
            target: needed("target_ns")?,
            shown,
            input: moment("input_mean_ns")?,
            interval: row.span("interval_ns")?.unwrap_or_default(),
            repeats: row.number("repeats")?.unwrap_or_default(),
            late: row.late_cause()?,
            texts: has_texts.then(|| Box::new(Texts { markers, outcome })),
        };
        let later = [frame.presented, frame.ready, frame.shown];
        if later.into_iter().filter_map(Moment::get).any(|time| time < frame.woke) {
            return Err(row.malformed("its frame ends before wake_ns".into()));
        }
        Ok(frame)
    }

    pub fn markers(&self) -> &[(Time, String)] {
        self.texts.as_ref().map_or(&[], |texts| &texts.markers)
    }

    /// The last that is known of it.
    pub fn end(&self) -> Time {
        let times = [self.latched, self.presented, self.ready, self.shown];
        times.into_iter().filter_map(Moment::get).fold(self.woke, Time::max)
    }

    pub fn latency(&self) -> Option<Span> {
        Some(self.shown.get()? - self.woke)
    }

    pub fn wake_error(&self) -> Option<Span> {
        Some(self.woke - self.origin.get()?)
    }

    /// How long before its deadline it was ready. Negative is after.
    pub fn slack(&self) -> Option<Span> {
        Some(self.deadline - self.ready.get()?)
    }

    /// Its stages that took any time, each from and to. They leave no gap between wake and screen.
    pub fn stages(&self) -> impl Iterator<Item = (Stage, Time, Time)> + use<> {
        let (shown, end) = (self.shown.get(), self.end());
        let ends = [
            (Stage::Cpu, self.latch_awaited.get()),
            (Stage::LatchWait, self.latch_awaited.get().and(self.latched.get())),
            (Stage::Cpu, self.presented.get()),
            (Stage::Gpu, self.ready.get()),
            (Stage::Slack, shown.and(Some(self.deadline))),
            (if self.late.is_some() { Stage::Late } else { Stage::Commit }, shown),
        ];
        let mut reached = self.woke;
        ends.into_iter().filter_map(move |(stage, to)| {
            let (from, to) = (reached, to?.min(end));
            reached = reached.max(to);
            (to > from).then_some((stage, from, to))
        })
    }

    pub fn time_in(&self, wanted: Stage) -> Span {
        self.stages().filter(|&(stage, ..)| stage == wanted).map(|(_, from, to)| to - from).sum()
    }

    /// What went wrong with it, if anything did.
    pub fn trouble(&self) -> Option<Trouble<'_>> {
        match (self.shown.get(), self.late) {
            (None, _) => {
                let outcome = self.texts.as_ref().and_then(|texts| texts.outcome.as_deref());
                (outcome != Some("unobserved")).then_some(Trouble::NotShown(outcome))
            }
            (_, Some(cause)) => Some(Trouble::Late(cause)),
            (_, None) => (self.repeats > 0).then_some(Trouble::AfterGap),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble<'a> {
    Late(LateCause),
    /// It was on time, but no frame was shown for the targets before its own.
    AfterGap,
    /// With the log's word for why, if it has one.
    NotShown(Option<&'a str>),
}

impl Trouble<'_> {
    pub fn name(self) -> &'static str {
        match self {
            Self::Late(LateCause::WokeLate) => "Woke late",
            Self::Late(LateCause::Cpu) => "CPU overran",
            Self::Late(LateCause::Gpu) => "GPU overran",
            Self::Late(LateCause::Commit) => "Commit missed",
            Self::Late(LateCause::Queued) => "Queued",
            Self::AfterGap => "After a gap",
            Self::NotShown(_) => "Not shown",
        }
    }
}
