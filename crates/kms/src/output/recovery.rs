//! Letting go of a display for a while, and taking it back, perhaps with another monitor on it.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;

use super::scanout::Picture;
use super::{Output, Screen, State};
use crate::connector::Probe;
use crate::error::errno_of;
use crate::{CommitError, Connector, Mode};

impl Output {
    /// Takes the display back after a loss, and commits the whole state again: mode, properties
    /// and the planes last committed, or black if the driver no longer takes those. This blocks,
    /// and refreshes may have a new phase afterwards.
    ///
    /// If there is now another monitor, which does not list the mode, the output changes to the
    /// nearest rate at the same size, or else to the monitor's preferred mode.
    ///
    /// It never takes the display from another master, nor while another virtual terminal is in
    /// front. Mastership that came with an adopted file must be given back by whoever took it away.
    pub fn reacquire(&self) -> Result<(), CommitError> {
        let _in_front = match &self.console {
            Some(console) => Some(console.stay_in_front().ok_or(CommitError::AccessLost)?),
            None => None,
        };
        self.device().retake_master()?;
        let connector = self.connector(self.probe.freshness()).map_err(|e| errno_of(&e))?;
        let capabilities = self.capabilities().with_monitor(self.device(), connector.id);
        *self.capabilities.lock() = capabilities.map_err(|e| errno_of(&e))?;
        let state = &mut *self.state.lock();
        match successor(state.screen.mode, &state.monitor_modes, &connector) {
            Some(mode) => {
                let screen = Screen::new(self.device(), mode)
                    .map_err(|_| CommitError::Rejected(nix::errno::Errno::ENOMEM))?;
                self.modeset(&mut state.scanout, &screen, screen.black())?;
                state.screen = screen;
            }
            None => self.relight(state)?,
        }
        if !connector.modes.is_empty() {
            state.monitor_modes = connector.modes;
        }
        Ok(())
    }

    fn relight(&self, State { scanout, screen, .. }: &mut State) -> Result<(), CommitError> {
        let shown = scanout.shown().clone();
        if shown.first().is_some_and(|layer| layer.buffer.id() != screen.black.id()) {
            match self.modeset(scanout, screen, Picture::Layers(shown)) {
                Err(CommitError::Rejected(_)) => {}
                result => return result,
            }
        }
        self.modeset(scanout, screen, screen.black())
    }

    pub(super) fn connector(&self, probe: Probe) -> io::Result<Connector> {
        let handle = drm::control::from_u32(self.claim.route.connector);
        let connector = handle.map(|handle| self.device().read_connector(handle, probe));
        connector.transpose()?.flatten().ok_or(io::ErrorKind::NotFound.into())
    }
}

/// The mode to change to, if `mode` was chosen for a monitor with `old_modes` and will not do.
fn successor(mode: Mode, old_modes: &[Mode], connector: &Connector) -> Option<Mode> {
    if connector.modes == old_modes || connector.modes.contains(&mode) {
        return None;
    }
    // At the same size, the program's buffers still fit.
    Mode::nearest(&connector.modes, mode.size(), mode.hertz()).or(connector.preferred_mode())
}

/// Puts back what the outputs found, and gives up their devices.
pub(crate) fn step_aside(outputs: &[Arc<Mutex<State>>]) {
    // All stay locked until mastership is gone, so that no commit comes in between.
    let states: Vec<_> = outputs.iter().map(|output| output.lock()).collect();
    for state in &states {
        state.put_back();
    }
    for state in &states {
        if let Err(error) = state.snapshot.device.release_master() {
            tracing::warn!(%error, "the next terminal cannot have the display");
        }
    }
}
