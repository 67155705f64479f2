//! A KMS output as a backend.

use std::collections::VecDeque;
use std::os::fd::{AsFd, BorrowedFd};

use parking_lot::Mutex;
use vline_kms::{
    Applied, CommitError, CommitOptions, DumbBuffer, Event, Framebuffer, Mode, Output, Status,
    Timestamp, VariableRefresh,
};

use super::{Allocation, Backend, Commit, CommitId, Fact, Layer, Memory, Refusal};
use crate::kms::{ModeChoice, Object, PropertyValue};
use crate::{
    Capabilities, DisplayInfo, DmaBuf, Error, FlipKind, Fourcc, Loss, MAX_PLANES, RefreshMode,
    Route, Span, Time, Timing,
};

/// The kernel announces none of the ways to lose a display on the device's fd.
pub(super) const STATUS_PERIOD: Span = Span::from_millis(250);
/// After a VT switch back, the text console shows for up to this long.
const RECOVERY_PERIOD: Span = Span::from_millis(50);
/// For a variable refresh monitor that does not state its range. Nearly all go down this far.
const USUAL_LOWEST_HZ: u32 = 48;

#[derive(Debug)]
pub(crate) struct KmsBackend {
    output: Output,
    /// Those that the pipeline was built on.
    capabilities: Capabilities,
    /// Never held across a call to the kernel.
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    /// A copy, since the output's own is behind the lock that a commit holds.
    mode: Mode,
    refresh_mode: RefreshMode,
    watching: bool,
    loss: Option<Loss>,
    /// Facts that do not come as kernel events.
    facts: VecDeque<Fact>,
}

impl State {
    fn lose(&mut self, loss: Loss) {
        if self.loss.replace(loss) != Some(loss) {
            self.facts.push_back(Fact::Lost(loss));
        }
    }

    fn report_mode(&mut self) {
        self.facts.push_back(Fact::Mode(timing_of(&self.mode), self.refresh_mode));
    }
}

impl KmsBackend {
    pub fn new(output: Output) -> Self {
        let state = State {
            mode: output.mode(),
            refresh_mode: RefreshMode::Fixed,
            watching: true,
            loss: None,
            facts: VecDeque::with_capacity(8),
        };
        Self { capabilities: capabilities_of(&output), output, state: Mutex::new(state) }
    }

    fn refusal(&self, error: CommitError) -> Refusal {
        let Some(loss) = loss_of(error) else {
            tracing::debug!(%error, "commit refused");
            return if error == CommitError::Busy { Refusal::Busy } else { Refusal::Rejected };
        };
        self.state.lock().lose(loss);
        Refusal::Lost(loss)
    }

    fn keep_vblanks_coming(&self) {
        let State { watching, loss, .. } = *self.state.lock();
        if watching && loss.is_none() && self.capabilities.vblank_events {
            // The status probe finds out why, if this fails.
            let _ = self.output.request_vblank();
        }
    }

    /// The current loss, after an attempt to end `known`.
    fn probe(&self, known: Option<Loss>) -> Option<Loss> {
        match (self.output.status(), known) {
            (Status::Removed, _) => Some(Loss::Removed),
            (Status::Unplugged, _) => Some(Loss::Unplugged),
            (Status::Fine, None) => None,
            (Status::Replugged, None) => Some(Loss::Unplugged),
            (Status::AccessLost | Status::Disturbed, None) => Some(Loss::SwitchedAway),
            // Whoever shares our mastership switched it off on purpose.
            (Status::ScreenOff, None | Some(Loss::ScreenOff)) => Some(Loss::ScreenOff),
            (_, Some(known)) => match self.output.reacquire() {
                // The monitor may have gone while someone else had the display.
                Ok(()) => self.probe(None),
                Err(error) => Some(loss_of(error).unwrap_or(known)),
            },
        }
    }

    /// The pipeline knows the range of its first monitor only.
    fn longest_refresh(&self) -> Option<Span> {
        let longest = capabilities_of(&self.output).longest_refresh;
        self.capabilities.longest_refresh.filter(|&known| Some(known) <= longest)
    }

    /// Reports the display as back, with the mode that its monitor has brought.
    fn restore(&self) {
        let (mode, can_vary) = (self.output.mode(), self.longest_refresh().is_some());
        let was_variable = self.state.lock().refresh_mode == RefreshMode::Variable;
        let turns_fixed = was_variable && !can_vary;
        if turns_fixed && let Err(error) = self.output.set_variable_refresh(VariableRefresh::Off) {
            tracing::warn!(%error, "variable refresh is still on");
        }
        let mut state = self.state.lock();
        if turns_fixed {
            state.refresh_mode = RefreshMode::Fixed;
        }
        if std::mem::replace(&mut state.mode, mode) != mode || turns_fixed {
            state.report_mode();
        }
        state.loss = None;
        state.facts.push_back(Fact::Restored);
    }
}

impl Backend for KmsBackend {
    fn info(&self) -> DisplayInfo {
        let (output, mode) = (&self.output, self.state.lock().mode);
        let (device, can) = (output.device(), output.capabilities());
        let overlays = output.overlays().iter().cloned();
        DisplayInfo {
            name: format!("{}:{}", device.path().display(), output.name()),
            driver: device.driver().into(),
            device: can.prime_import.then(|| device.number()),
            size: mode.size(),
            timing: timing_of(&mode),
            capabilities: Capabilities {
                longest_refresh: self.longest_refresh(),
                ..self.capabilities
            },
            planes: [output.formats().to_vec()]
                .into_iter()
                .chain(overlays)
                .take(MAX_PLANES)
                .collect(),
        }
    }

    fn fd(&self) -> Option<BorrowedFd<'_>> {
        Some(self.output.as_fd())
    }

    fn next_fact(&self) -> Time {
        if self.state.lock().facts.is_empty() { Time::NEVER } else { Time::default() }
    }

    fn poll_fact(&self, _now: Time) -> Option<Fact> {
        let time = |time: Option<Timestamp>| Time::from_nanos(time.map_or(0, Timestamp::as_nanos));
        match self.output.next_event() {
            Some(Event::Refresh { time: at, .. }) => return Some(Fact::Refresh(time(at))),
            Some(Event::Flip { tag, time: at, .. }) => {
                return Some(Fact::Flip { id: CommitId(tag), at: time(at) });
            }
            None => {}
        }
        let fact = self.state.lock().facts.pop_front();
        if fact.is_none() {
            self.keep_vblanks_coming();
        }
        fact
    }

    fn set_watching(&self, watching: bool, _now: Time) {
        self.state.lock().watching = watching;
        self.keep_vblanks_coming();
    }

    fn maintain(&self, now: Time) -> Time {
        let State { watching, loss: known, .. } = *self.state.lock();
        if !watching || known == Some(Loss::Removed) {
            return Time::NEVER;
        }
        match self.probe(known) {
            Some(loss) => {
                self.state.lock().lose(loss);
                return now + RECOVERY_PERIOD;
            }
            None if known.is_some() => self.restore(),
            None => {}
        }
        now + STATUS_PERIOD
    }

    fn test(&self, layers: &[Layer]) -> Result<(), Error> {
        match self.output.test(&planes_of(layers)) {
            Err(error @ (CommitError::Invalid(_) | CommitError::Rejected(_))) => {
                Err(Error::PlanesRejected(error.to_string()))
            }
            _ => Ok(()),
        }
    }

    fn commit(&self, commit: Commit, layers: &[Layer], _now: Time) -> Result<FlipKind, Refusal> {
        if layers.is_empty() {
            self.output.blank().map_err(|error| self.refusal(error))?;
            // A blank has no event. The time of its return is worth having only without vblanks.
            let at = if self.capabilities.vblank_events { Time::default() } else { crate::now() };
            self.state.lock().facts.push_back(Fact::Flip { id: commit.id, at });
            return Ok(FlipKind::Synchronized);
        }
        let flip = match commit.kind {
            FlipKind::Synchronized => vline_kms::FlipKind::Synchronized,
            FlipKind::Torn => vline_kms::FlipKind::Torn,
        };
        match self.output.commit(&planes_of(layers), CommitOptions { tag: commit.id.0, flip }) {
            Ok(made) if made == flip => Ok(commit.kind),
            Ok(_) => Ok(FlipKind::Synchronized),
            Err(error) => Err(self.refusal(error)),
        }
    }

    fn create_buffer(&self, size: (u32, u32), format: Fourcc) -> Result<(Allocation, u32), Error> {
        let dumb =
            DumbBuffer::new(self.output.device(), size.0, size.1, format).map_err(buffer_error)?;
        let (handle, pitch) = (Box::new(dumb.framebuffer().clone()), dumb.pitch());
        Ok((Allocation { handle, memory: Some(Box::new(dumb)) }, pitch))
    }

    fn import_buffer(&self, image: &DmaBuf<'_>) -> Result<Allocation, Error> {
        let handle =
            Box::new(Framebuffer::import(self.output.device(), image).map_err(buffer_error)?);
        Ok(Allocation { handle, memory: None })
    }

    fn check_mode(&self, choice: ModeChoice) -> Result<(), Error> {
        Ok(self.output.test_mode(choice).map(drop)?)
    }

    fn set_mode(&self, choice: ModeChoice, _now: Time) -> Result<(), Error> {
        let mode = self.output.set_mode(choice)?;
        let mut state = self.state.lock();
        state.mode = mode;
        state.report_mode();
        Ok(())
    }

    fn set_refresh_mode(&self, mode: RefreshMode, _now: Time) -> Result<(), Error> {
        self.output.set_variable_refresh(match mode {
            RefreshMode::Fixed => VariableRefresh::Off,
            RefreshMode::Variable => VariableRefresh::On,
        })?;
        let mut state = self.state.lock();
        state.refresh_mode = mode;
        state.report_mode();
        Ok(())
    }

    fn set_property(
        &self,
        layers: &[Layer],
        object: Object,
        name: &str,
        value: PropertyValue<'_>,
    ) -> Result<(), Error> {
        if self.output.set_property_for(&planes_of(layers), object, name, value)?
            == Applied::ByModeset
        {
            self.state.lock().report_mode();
        }
        Ok(())
    }
}

impl Memory for DumbBuffer {
    fn bytes(&mut self) -> &mut [u8] {
        self.pixels_mut()
    }
}

pub(super) fn timing_of(mode: &Mode) -> Timing {
    Timing {
        refresh: mode.period().into(),
        total_lines: mode.total_lines(),
        visible_lines: mode.visible_lines(),
    }
}

fn capabilities_of(output: &Output) -> Capabilities {
    let can = output.capabilities();
    let lowest_hz = can.variable_refresh_range.map_or(USUAL_LOWEST_HZ, |hz| *hz.start());
    Capabilities {
        vblank_events: can.vblank,
        tearing: can.tearing,
        longest_refresh: can.variable_refresh.then(|| Span::from_hz(lowest_hz.max(1).into())),
        commit_margin: Capabilities::KERNEL_COMMIT_MARGIN,
        route: Route::Direct,
    }
}

/// A bad buffer is the same error on every kind of display.
fn buffer_error(error: vline_kms::Error) -> Error {
    match error {
        vline_kms::Error::BadBuffer { reason, .. } => Error::BadBuffer(reason),
        other => other.into(),
    }
}

fn loss_of(error: CommitError) -> Option<Loss> {
    match error {
        CommitError::AccessLost => Some(Loss::SwitchedAway),
        CommitError::OutputOff => Some(Loss::ScreenOff),
        CommitError::Removed => Some(Loss::Removed),
        CommitError::Busy | CommitError::Invalid(_) | CommitError::Rejected(_) => None,
    }
}

fn planes_of(layers: &[Layer]) -> arrayvec::ArrayVec<vline_kms::Plane<'_>, MAX_PLANES> {
    let planes = layers.iter().map(|layer| vline_kms::Plane {
        buffer: layer.buffer.handle().expect("the pipeline takes only this display's buffers"),
        source: Some(layer.source),
        destination: Some(layer.destination),
    });
    planes.collect()
}
