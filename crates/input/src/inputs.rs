//! The chosen devices, and draining them into a frame.

use std::os::fd::OwnedFd;
use std::path::Path;

use vline::{Pipeline, Time, Token};

use crate::device::{FOLDER, Node};
use crate::plugs::{Finder, Plugs};
use crate::reader::{MAX_EVENTS, Reader, Sink};
use crate::{Change, DeviceId, DeviceInfo, Error, Kind, Sample};

/// A set of input devices.
#[derive(Debug)]
pub struct Inputs {
    devices: Vec<Entry>,
    last_id: u32,
    samples: Vec<Sample>,
    /// A token of each pipeline that has been interrupted, and its count at its last drain.
    interruptions: Vec<(Token, u64)>,
    plugs: Plugs,
}

#[derive(Debug)]
struct Entry {
    id: DeviceId,
    reader: Reader,
    stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    New,
    Open,
    /// The caller has closed it, and has yet to be told of its keys' release.
    Closing,
    /// It stays until the next drain, so that its last samples can be looked up.
    Gone,
}

impl Inputs {
    /// An empty set, for [`open`](Self::open) and [`adopt`](Self::adopt).
    pub fn new() -> Result<Self, Error> {
        Self::with(None)
    }

    /// Every device of these kinds, those that are plugged in later included. Having none is no
    /// error, unless no input device at all may be read.
    pub fn open_all(kinds: &[Kind]) -> Result<Self, Error> {
        let mut finder = Finder::new(kinds).map_err(Error::at(Path::new(FOLDER)))?;
        let (mut readers, mut refusal) = (Vec::new(), None);
        for found in finder.scan()? {
            match found {
                Ok(reader) => readers.push(reader),
                Err(error) => {
                    tracing::debug!(%error, "an input device is left out");
                    refusal = refusal.or(Some(error));
                }
            }
        }
        // A logged-in user may read gamepads, but nothing else without more rights.
        let needs_rights = kinds.iter().any(|&kind| kind != Kind::Gamepad);
        match refusal {
            Some(error @ Error::NoPermission { .. }) if needs_rights && !finder.has_read_any() => {
                Err(error)
            }
            _ => {
                let mut inputs = Self::with(Some(finder))?;
                readers.into_iter().for_each(|reader| _ = inputs.add(reader));
                Ok(inputs)
            }
        }
    }

    fn with(finder: Option<Finder>) -> Result<Self, Error> {
        let plugs = Plugs::start(finder).map_err(Error::at(Path::new(FOLDER)))?;
        let (devices, samples, interruptions) = (Vec::new(), Vec::new(), Vec::with_capacity(8));
        Ok(Self { devices, last_id: 0, samples, interruptions, plugs })
    }

    /// Adds a node such as `/dev/input/event3`, unless it is in the set already.
    pub fn open(&mut self, path: impl AsRef<Path>) -> Result<DeviceId, Error> {
        Ok(self.add(Reader::new(Node::open(path.as_ref())?)?))
    }

    /// Adds a device that a seat manager or the caller has opened. The file becomes nonblocking.
    pub fn adopt(&mut self, fd: OwnedFd) -> Result<DeviceId, Error> {
        Ok(self.add(Reader::new(Node::adopt(fd)?)?))
    }

    /// Takes a device out of the set. The next drain reports it as unplugged.
    pub fn close(&mut self, device: DeviceId) {
        if let Some(entry) = self.devices.iter_mut().find(|e| e.id == device && e.is_open()) {
            entry.stage = Stage::Closing;
        }
    }

    /// The devices in the set.
    pub fn devices(&self) -> impl Iterator<Item = (DeviceId, &DeviceInfo)> {
        let open = self.devices.iter().filter(|entry| entry.is_open());
        open.map(|entry| (entry.id, &entry.reader.node.info))
    }

    /// A device that is in the set, or that the last drain reported as unplugged.
    pub fn device(&self, device: DeviceId) -> Option<&DeviceInfo> {
        self.devices.iter().find(|entry| entry.id == device).map(|entry| &entry.reader.node.info)
    }

    /// Takes what has happened since the last drain, oldest first, and notes the time of each
    /// report in the frame's record. Call it when the origin or latch wait returns.
    ///
    /// What happened during a suspend or a VT switch is left out, apart from the state that it led
    /// to. This never blocks, and allocates only when a device comes or goes. With a token that the
    /// pipeline does not know it fails, and takes nothing.
    pub fn drain(&mut self, pipeline: &Pipeline, token: Token) -> Result<&[Sample], vline::Error> {
        pipeline.frame_statistics(token)?;
        while let Some(index) = self.devices.iter().position(|entry| entry.stage == Stage::Gone) {
            self.plugs.close(self.devices.remove(index).reader);
        }
        while let Ok(reader) = self.plugs.arrivals.try_recv() {
            self.add(reader);
        }
        let was_away = self.was_away(pipeline, token);
        self.samples.clear();
        for entry in &mut self.devices {
            if was_away {
                entry.reader.discard();
            }
            let (device, samples, latest) = (entry.id, &mut self.samples, Time::default());
            entry.drain(&mut Collector { device, samples, latest, pipeline, token });
        }
        self.samples.sort_unstable_by_key(|sample| sample.order);
        let now = vline::now();
        for sample in &mut self.samples {
            sample.age = sample.time.map(|time| now - time);
        }
        Ok(&self.samples)
    }

    /// Whether this pipeline has been suspended or without its display since its last drain.
    fn was_away(&mut self, pipeline: &Pipeline, token: Token) -> bool {
        let known = self.interruptions.iter().find(|(other, _)| other.same_pipeline(token));
        let count = pipeline.interruptions();
        let was_away = count != known.map_or(0, |&(_, count)| count);
        // A drain during the absence must not use up the discard that follows it.
        if was_away && pipeline.availability().is_ok() {
            self.interruptions.retain(|(other, _)| !other.same_pipeline(token));
            self.interruptions.push((token, count));
        }
        was_away
    }

    fn add(&mut self, reader: Reader) -> DeviceId {
        let identity = reader.node.identity;
        let is_twin = |entry: &&Entry| {
            // A seat manager revokes a file for good, and the same device must be opened again.
            entry.is_open() && entry.reader.node.identity == identity && entry.reader.is_alive()
        };
        if let Some(twin) = self.devices.iter().find(is_twin) {
            self.plugs.close(reader);
            return twin.id;
        }
        self.last_id += 1;
        let id = DeviceId(self.last_id);
        self.devices.push(Entry { id, reader, stage: Stage::New });
        self.samples.reserve((self.devices.len() * MAX_EVENTS).saturating_sub(self.samples.len()));
        id
    }
}

impl Entry {
    fn is_open(&self) -> bool {
        matches!(self.stage, Stage::New | Stage::Open)
    }

    fn drain(&mut self, sink: &mut impl Sink) {
        if self.stage == Stage::New {
            sink.change(Change::Plugged, None);
            self.stage = Stage::Open;
        }
        if self.stage == Stage::Closing || self.reader.read(sink).is_err() {
            self.reader.release_keys(sink);
            sink.change(Change::Unplugged, None);
            self.stage = Stage::Gone;
        }
    }
}

/// Takes one device's part of a drain.
struct Collector<'a> {
    device: DeviceId,
    samples: &'a mut Vec<Sample>,
    latest: Time,
    pipeline: &'a Pipeline,
    token: Token,
}

impl Sink for Collector<'_> {
    fn change(&mut self, change: Change, time: Option<Time>) {
        self.latest = self.latest.max(time.unwrap_or_default());
        let order = (self.latest, self.samples.len());
        self.samples.push(Sample { device: self.device, change, time, age: None, order });
    }

    fn report(&mut self, time: Time) {
        // The token was good a moment ago, and the samples matter more than their record.
        let _ = self.pipeline.add_input(self.token, time);
    }
}
