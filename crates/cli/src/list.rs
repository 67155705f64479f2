//! `vline list`.

use std::fmt;

use anyhow::Result;
use serde::Serialize;
use vline::kms::{self, Connection};

use crate::output::Stream;

/// The options of `vline list`.
#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn list(arguments: &Arguments) -> Result<()> {
    let mut listing = Listing::default();
    for card in kms::list_cards().unwrap_or_else(|error| vec![Err(error)]) {
        match card {
            Ok(card) => listing.cards.push(Card::new(card)),
            Err(error) => listing.problems.push(format!("{:#}", anyhow::Error::new(error))),
        }
    }
    match arguments.json {
        true => Stream::Out.print(serde_json::to_string_pretty(&listing)?),
        false => Stream::Out.print(listing),
    }
}

#[derive(Debug, Default, Serialize)]
struct Listing {
    cards: Vec<Card>,
    /// Why a card is missing, or all are.
    problems: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Card {
    path: String,
    driver: String,
    held: bool,
    connectors: Vec<Connector>,
}

#[derive(Debug, Serialize)]
struct Connector {
    name: String,
    /// What `--display` takes.
    display: String,
    status: &'static str,
    modes: Vec<Mode>,
}

#[derive(Debug, Serialize)]
struct Mode {
    width: u32,
    height: u32,
    refresh_hz: f64,
    total_lines: u32,
    interlaced: bool,
    preferred: bool,
    current: bool,
}

impl Card {
    fn new(card: kms::Card) -> Self {
        let path = card.path.display().to_string();
        let connectors = card.connectors.iter().map(|each| Connector::new(&path, each)).collect();
        Self { path, driver: card.driver, held: card.held, connectors }
    }
}

impl Connector {
    fn new(card: &str, connector: &kms::Connector) -> Self {
        let custom = connector.current_mode.iter().filter(|mode| !connector.modes.contains(mode));
        let describe = |mode: &kms::Mode| Mode {
            width: mode.size().0,
            height: mode.size().1,
            refresh_hz: mode.hertz(),
            total_lines: mode.total_lines(),
            interlaced: mode.is_interlaced(),
            preferred: mode.is_preferred(),
            current: connector.current_mode == Some(*mode),
        };
        Self {
            name: connector.name.clone(),
            display: format!("{card}:{}", connector.name),
            status: match connector.connection {
                Connection::Connected => "connected",
                Connection::Disconnected => "disconnected",
                Connection::Unknown => "unknown",
            },
            modes: custom.chain(&connector.modes).map(describe).collect(),
        }
    }
}

impl Mode {
    fn size(&self) -> String {
        format!("{}x{}{}", self.width, self.height, if self.interlaced { "i" } else { "" })
    }

    fn rate(&self) -> String {
        let note = match (self.current, self.preferred) {
            (true, true) => " (current, preferred)",
            (true, false) => " (current)",
            (false, true) => " (preferred)",
            (false, false) => "",
        };
        format!("{:.2} Hz{note}", self.refresh_hz)
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for card in &self.cards {
            let holder = if card.held { "held by a compositor or another program" } else { "free" };
            writeln!(f, "{}  {}, {holder}", card.path, card.driver)?;
            for connector in &card.connectors {
                writeln!(f, "  {}  {}", connector.display, connector.status)?;
                for modes in connector.modes.chunk_by(|a, b| a.size() == b.size()) {
                    let rates: Vec<_> = modes.iter().map(Mode::rate).collect();
                    writeln!(f, "    {:<11} {}", modes[0].size(), rates.join(", "))?;
                }
            }
        }
        self.problems.iter().try_for_each(|problem| writeln!(f, "{problem}"))?;
        f.write_str("virtual  a model of a display at any rate, which shows nothing")
    }
}
