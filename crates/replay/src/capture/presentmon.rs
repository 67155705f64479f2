//! PresentMon's columns, old and new. One file can hold many programs and swapchains.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::io::Read;

use vline::log::table::{Error, Header};

use super::cells::Rows;
use super::{Capture, CaptureError, Format};

const CPU_BUSY: &[&str] = &["MsCPUBusy", "CPUBusy"];
const GPU_BUSY: &[&str] = &["MsGPUBusy", "GPUBusy", "msGPUActive"];
const BETWEEN_PRESENTS: &str = "MsBetweenPresents";
const MAX_SWAPCHAINS: usize = 100_000;
/// How many programs a message lists.
const MAX_LISTED: usize = 12;

pub fn is_header(header: &Header) -> bool {
    CPU_BUSY.iter().chain(&[BETWEEN_PRESENTS]).any(|name| header.has(name))
}

#[derive(Debug)]
struct Columns {
    /// The program, its process and the swapchain's address.
    identity: [Option<usize>; 3],
    frame_type: Option<usize>,
    cpu: Option<usize>,
    gpu: Option<usize>,
    between_presents: Option<usize>,
    in_present: Option<usize>,
}

impl Columns {
    fn of(rows: &Rows<impl Read>) -> Result<Self, Error> {
        let named = |name| rows.column(&[name]);
        Ok(Self {
            identity: [named("Application")?, named("ProcessID")?, named("SwapChainAddress")?],
            frame_type: named("FrameType")?,
            cpu: rows.column(CPU_BUSY)?,
            gpu: rows.column(GPU_BUSY)?,
            between_presents: named(BETWEEN_PRESENTS)?,
            in_present: named("MsInPresentAPI")?,
        })
    }
}

#[derive(Debug)]
struct Swapchain {
    program: String,
    process: String,
    rows: u64,
    capture: Capture,
    last_in_present: Option<f64>,
    /// Its first bad row, which matters only if it is the one chosen.
    damage: Option<Error>,
}

impl Swapchain {
    fn new(rows: &Rows<impl Read>, columns: &Columns) -> Self {
        let [program, process, _] =
            columns.identity.map(|column| String::from_utf8_lossy(rows.bytes(column)).into());
        let capture = Capture::empty(Format::PresentMon);
        Self { program, process, rows: 0, capture, last_in_present: None, damage: None }
    }

    fn add(&mut self, rows: &mut Rows<impl Read>, columns: &Columns) -> Result<(), Error> {
        let in_present = rows.millis(columns.in_present)?;
        // The first row has only its own time in the present call to go by.
        let blocked = self.last_in_present.or(in_present).unwrap_or(0.0);
        self.last_in_present = in_present;
        let cpu = match rows.millis(columns.cpu)? {
            None => rows.millis(columns.between_presents)?.map(|time| (time - blocked).max(0.0)),
            busy => busy,
        };
        self.capture.add(cpu, rows.millis(columns.gpu)?);
        Ok(())
    }

    fn belongs_to(&self, wanted: &str) -> bool {
        let (program, wanted) = (self.program.to_lowercase(), wanted.to_lowercase());
        [&program, program.trim_end_matches(".exe"), &self.process].contains(&wanted.as_str())
    }
}

pub fn read(rows: &mut Rows<impl Read>, program: Option<&str>) -> Result<Capture, CaptureError> {
    let (mut swapchains, generated) = read_swapchains(rows)?;
    swapchains.sort_by_key(|swapchain| Reverse(swapchain.rows));
    let place = swapchains.iter().position(|s| program.is_none_or(|wanted| s.belongs_to(wanted)));
    let chosen = match (place, program) {
        (Some(place), _) => swapchains.remove(place),
        (None, Some(wanted)) if !swapchains.is_empty() => {
            let (wanted, present) = (wanted.into(), programs(&swapchains, ""));
            return Err(CaptureError::NoSuchProgram { wanted, present });
        }
        (None, _) if generated > 0 => return Err(CaptureError::OnlyGenerated),
        (None, _) => return Err(CaptureError::NoFrames),
    };
    if let Some(damage) = chosen.damage {
        return Err(damage.into());
    }
    let other_programs = programs(&swapchains, &chosen.program);
    let siblings = swapchains.iter().filter(|other| other.belongs_to(&chosen.program));
    let of_other_swapchains = siblings.map(|other| other.rows).sum();
    let program = Some(chosen.program).filter(|name| !name.is_empty());
    Ok(Capture { program, other_programs, of_other_swapchains, generated, ..chosen.capture })
}

/// The swapchains in the order of their first rows, and how many rows were generated frames.
fn read_swapchains(rows: &mut Rows<impl Read>) -> Result<(Vec<Swapchain>, u64), Error> {
    let columns = Columns::of(rows)?;
    let (mut swapchains, mut places, mut identity) = (Vec::new(), HashMap::new(), Vec::new());
    let mut generated = 0;
    while rows.advance()? {
        let frame_type = rows.bytes(columns.frame_type);
        // Drivers and upscalers generate frames of other types, at no cost to the game.
        if !(frame_type.is_empty() || frame_type.eq_ignore_ascii_case(b"Application")) {
            generated += 1;
            continue;
        }
        identity.clear();
        for column in columns.identity {
            identity.extend_from_slice(rows.bytes(column));
            identity.push(0);
        }
        identity.make_ascii_lowercase();
        let place = match places.get(&identity) {
            Some(&place) => place,
            None if swapchains.len() == MAX_SWAPCHAINS => {
                return Err(
                    rows.error(format!("a capture has at most {MAX_SWAPCHAINS} swapchains"))
                );
            }
            None => {
                places.insert(identity.clone(), swapchains.len());
                swapchains.push(Swapchain::new(rows, &columns));
                swapchains.len() - 1
            }
        };
        let swapchain = &mut swapchains[place];
        swapchain.rows += 1;
        if swapchain.damage.is_none() {
            swapchain.damage = swapchain.add(rows, &columns).err();
        }
    }
    Ok((swapchains, generated))
}

fn programs(swapchains: &[Swapchain], except: &str) -> Vec<String> {
    let mut seen = HashSet::from([except, ""]);
    // A title or a total below the frames would pass for a program with one row.
    let names = swapchains
        .iter()
        .filter(|swapchain| swapchain.rows > 1)
        .map(|swapchain| swapchain.program.as_str());
    names.filter(|name| seen.insert(name)).take(MAX_LISTED).map(String::from).collect()
}
