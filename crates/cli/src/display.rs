//! `--display` and `--refresh`.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use vline::kms::{self, Connector, Device, Mode, ModeChoice};
use vline::sim::Profile;
use vline::{Display, Error, Event, Reset};
use vline_wayland::Window;

use crate::{output, units};

const WINDOW_SIZE: (u32, u32) = (640, 360);

/// Which display to use, and in which mode.
#[derive(Clone, Debug, clap::Args)]
pub struct DisplayChoice {
    /// auto, virtual, wayland or /dev/dri/cardN[:CONNECTOR]. auto opens a window if a compositor is
    /// running, or else takes a free output, or else virtual
    #[arg(long, default_value = "auto")]
    display: Kind,
    /// The refresh rate: a listed mode if there is one, or else a custom mode [default: as it is]
    #[arg(long, value_name = "HZ", value_parser = units::hertz)]
    refresh: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Kind {
    Auto,
    Virtual,
    Wayland,
    Card { path: PathBuf, connector: Option<String> },
}

impl FromStr for Kind {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "virtual" => Ok(Self::Virtual),
            "wayland" => Ok(Self::Wayland),
            _ if !text.contains('/') => {
                Err("use auto, virtual, wayland or /dev/dri/cardN[:CONNECTOR]")
            }
            _ => {
                // The names in /dev/dri/by-path have colons of their own, and a connector no dot.
                let split = text.rsplit_once(':').filter(|(_, name)| !name.contains(['.', '/']));
                let path = split.map_or(text, |(path, _)| path).into();
                Ok(Self::Card { path, connector: split.map(|(_, name)| name.into()) })
            }
        }
    }
}

impl DisplayChoice {
    /// Whether frames are to be shown in a window. `auto` with `--refresh` asks for an output,
    /// since a window cannot set the rate.
    pub fn wants_window(&self) -> Result<bool, Error> {
        match (&self.display, self.refresh) {
            (Kind::Wayland, Some(_)) => Err(Error::Backend(
                "the compositor sets a window's refresh rate; use --rate, not --refresh".into(),
            )),
            (Kind::Wayland, None) => Ok(true),
            (Kind::Auto, None) => Ok(vline_wayland::compositor_is_running()),
            _ => Ok(false),
        }
    }

    /// As [`open`](Self::open), but `auto` prefers a window. `closed` is set when that is closed.
    pub fn open_on_desktop(&self, closed: &Event) -> Result<Display, Error> {
        if !self.wants_window()? {
            return self.open();
        }
        let window = Window::open("vline", WINDOW_SIZE, closed);
        match window.and_then(|window| vline_wayland::display(window, WINDOW_SIZE)) {
            Err(reason) if self.display == Kind::Auto => {
                output::note(reason);
                self.open()
            }
            opened => Ok(opened?),
        }
    }

    /// Takes the display, which turns black.
    pub fn open(&self) -> Result<Display, Error> {
        match self.open_without_fallback() {
            Err(reason) if self.display == Kind::Auto => {
                output::note(reason);
                output::note("using the virtual display, which shows nothing");
                Ok(self.open_virtual())
            }
            opened => opened,
        }
    }

    /// As [`open`](Self::open), but `auto` fails if no output is free.
    pub fn open_without_fallback(&self) -> Result<Display, Error> {
        let listed = |hertz| ModeChoice::Listed { size: None, hertz: Some(hertz) };
        let mode = self.refresh.map_or(ModeChoice::Default, listed);
        match &self.display {
            Kind::Virtual => Ok(self.open_virtual()),
            Kind::Wayland => self.open_on_desktop(&Event::new(Reset::Manual)?),
            Kind::Card { path, connector } => {
                let opened = Display::open_output(&Device::open(path)?, connector.as_deref(), mode);
                opened.or_else(|error| self.open_custom(error))
            }
            Kind::Auto => Display::open_first(mode).or_else(|error| self.open_custom(error)),
        }
    }

    /// The refresh rates that [`open`](Self::open) may give, as far as is known without opening.
    pub fn likely_rates(&self) -> Vec<f64> {
        if let Some(hertz) = self.refresh {
            return vec![hertz];
        }
        let connectors = match &self.display {
            Kind::Virtual | Kind::Wayland => Vec::new(),
            Kind::Card { path, connector } => connectors_of(path, connector.as_deref()),
            Kind::Auto if matches!(self.wants_window(), Ok(true)) => Vec::new(),
            Kind::Auto => {
                let cards = kms::list_cards().into_iter().flatten().flatten();
                cards.filter(|card| !card.held).flat_map(|card| card.connectors).collect()
            }
        };
        connectors.iter().filter_map(default_mode).map(|mode| mode.hertz()).collect()
    }

    fn open_virtual(&self) -> Display {
        let profile = Profile::ideal();
        Display::open_virtual(match self.refresh {
            Some(hertz) => profile.at_hz(hertz),
            None => profile,
        })
    }

    /// If an output failed only for want of a listed mode, opens it in a custom one.
    fn open_custom(&self, error: Error) -> Result<Display, Error> {
        let reasons = match &error {
            Error::Kms(reason) => std::slice::from_ref(reason),
            Error::NoFreeDisplay(reasons) => reasons,
            _ => &[],
        };
        let unlisted = reasons.iter().find_map(|reason| {
            let kms::Error::NoSuchMode { path, connector, .. } = reason else { return None };
            let size = connectors_of(path, Some(connector)).iter().find_map(default_mode)?.size();
            Some((path, connector, size))
        });
        let (Some((path, connector, (width, height))), Some(hertz)) = (unlisted, self.refresh)
        else {
            return Err(error);
        };
        output::note(format_args!("{connector} lists no mode of {hertz} Hz; using a custom one"));
        let mode = ModeChoice::Exact(Mode::custom(width, height, hertz)?);
        Display::open_output(&Device::open(path)?, Some(connector), mode)
    }
}

/// A card's connectors, or the one with this name. Opening the display reports any failure.
fn connectors_of(path: &Path, name: Option<&str>) -> Vec<Connector> {
    let mut connectors = Device::open(path).and_then(|card| card.connectors()).unwrap_or_default();
    connectors
        .retain(|connector| name.is_none_or(|name| connector.name.eq_ignore_ascii_case(name)));
    connectors
}

fn default_mode(connector: &Connector) -> Option<Mode> {
    connector.find_mode(ModeChoice::Default)
}

#[cfg(test)]
mod tests {
    use super::Kind;

    #[test]
    fn a_connector_is_told_from_a_colon_in_the_path() {
        for path in ["/dev/dri/card1", "/dev/dri/by-path/pci-0000:01:00.0-card"] {
            let card = |name: Option<&str>| {
                Ok(Kind::Card { path: path.into(), connector: name.map(String::from) })
            };
            assert_eq!(path.parse(), card(None));
            assert_eq!(format!("{path}:DP-2").parse(), card(Some("DP-2")));
        }
    }
}
