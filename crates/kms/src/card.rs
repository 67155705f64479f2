//! Finding the machine's cards.

use std::fs;
use std::path::{Path, PathBuf};

use crate::connector::Probe;
use crate::device::{Origin, open_error};
use crate::{Connection, Connector, Device, Error, console};

/// A card as it was when it was listed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Card {
    /// The node to give to [`Device::open`].
    pub path: PathBuf,
    /// The kernel driver's name.
    pub driver: String,
    /// Whether a compositor or another program was DRM master.
    pub held: bool,
    /// Every connector, with a monitor or without.
    pub connectors: Vec<Connector>,
}

/// Lists the cards that can drive a display, in numerical order, with an error in place of each
/// that cannot be opened. Having none at all is [`Error::NoDevice`].
///
/// This takes the display from nobody, and does not keep it.
pub fn list_cards() -> Result<Vec<Result<Card, Error>>, Error> {
    each_card(describe)
}

/// What `open` makes of each card that can drive a display.
pub(crate) fn each_card<T>(
    open: impl Fn(PathBuf) -> Result<T, Error>,
) -> Result<Vec<Result<T, Error>>, Error> {
    let folder = Path::new("/dev/dri");
    let mut numbers: Vec<u32> = fs::read_dir(folder)
        .map_err(|source| open_error(folder.into(), source))?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.strip_prefix("card")?.parse().ok())
        .collect();
    numbers.sort_unstable();
    let cards: Vec<_> = numbers
        .into_iter()
        .map(|number| open(folder.join(format!("card{number}"))))
        .filter(|card| !matches!(card, Err(Error::NotADisplay { .. })))
        .collect();
    if cards.is_empty() { Err(Error::NoDevice { path: folder.into() }) } else { Ok(cards) }
}

fn describe(path: PathBuf) -> Result<Card, Error> {
    let device = Device::open(&path)?;
    let held = device.0.origin == Origin::OpenedWhileHeld;
    let mut connectors = device.connectors()?;
    // With no console on the card, nobody has asked its monitors yet, and only a master may.
    let unasked = |connector: &Connector| {
        connector.connection != Connection::Disconnected && connector.modes.is_empty()
    };
    if !held
        && connectors.iter().any(unasked)
        && console::is_in_front()
        && device.take_master(&mut device.0.claims.lock()).is_ok()
    {
        connectors = device.read_connectors(Probe::Monitor)?;
    }
    Ok(Card { path, driver: device.driver().into(), held, connectors })
}
