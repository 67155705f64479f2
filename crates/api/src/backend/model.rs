//! The display model as a backend: the simulator's displays, and the virtual one.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use parking_lot::Mutex;
use vline_sim::{DisplayModel, Profile};

use super::{Allocation, Backend, Commit, CommitId, Fact, Layer, Memory, Refusal};
use crate::kms::{Mode, ModeChoice};
use crate::plane::Layers;
use crate::{DisplayInfo, Error, FlipKind, Fourcc, Modifier, PlaneFormat, RefreshMode, Span, Time};

const FORMATS: [Fourcc; 6] = [
    Fourcc::Xrgb8888,
    Fourcc::Argb8888,
    Fourcc::Xbgr8888,
    Fourcc::Abgr8888,
    Fourcc::Xrgb2101010,
    Fourcc::Xbgr2101010,
];
const BYTES_PER_PIXEL: u32 = 4;
const LONGEST_SIDE: u32 = 16_384;

#[derive(Clone, Debug)]
pub(crate) struct ModelBackend(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    name: &'static str,
    state: Mutex<ModelState>,
    /// The model's, kept where it can be read without the lock.
    next_fact: AtomicI64,
}

#[derive(Debug)]
pub(crate) struct ModelState {
    pub model: DisplayModel,
    pub attempts: u64,
    /// The last two commits, one of which is on screen.
    commits: [(CommitId, Layers); 2],
}

impl ModelState {
    pub fn layers_of(&self, id: CommitId) -> &[Layer] {
        self.commits.iter().find(|(known, _)| *known == id).map_or(&[], |(_, layers)| layers)
    }
}

impl ModelBackend {
    pub fn new(name: &'static str, profile: Profile, now: Time) -> Self {
        let model = DisplayModel::new(profile, now);
        let next_fact = AtomicI64::new(model.next_fact().as_nanos());
        let state = Mutex::new(ModelState { model, attempts: 0, commits: Default::default() });
        Self(Arc::new(Inner { name, state, next_fact }))
    }

    pub fn with<T>(&self, action: impl FnOnce(&mut ModelState) -> T) -> T {
        let mut state = self.0.state.lock();
        let result = action(&mut state);
        self.0.next_fact.store(state.model.next_fact().as_nanos(), Ordering::Relaxed);
        result
    }

    fn profile(&self) -> Profile {
        self.with(|state| state.model.profile().clone())
    }
}

impl Backend for ModelBackend {
    fn info(&self) -> DisplayInfo {
        let profile = self.profile();
        let formats =
            FORMATS.map(|format| PlaneFormat { format, modifiers: vec![Modifier::Linear] });
        DisplayInfo {
            name: self.0.name.into(),
            driver: profile.driver.into(),
            device: None,
            size: (profile.width, profile.timing.visible_lines),
            timing: match profile.states_refresh {
                true => profile.timing,
                false => profile.clone().at_hz(60.0).timing,
            },
            capabilities: profile.capabilities(),
            planes: vec![formats.to_vec(); profile.planes],
        }
    }

    fn next_fact(&self) -> Time {
        Time::from_nanos(self.0.next_fact.load(Ordering::Relaxed))
    }

    fn poll_fact(&self, now: Time) -> Option<Fact> {
        (self.next_fact() <= now).then(|| self.with(|state| state.model.poll_fact(now)))?
    }

    fn set_watching(&self, watching: bool, now: Time) {
        self.with(|state| state.model.want_vblanks(watching, now));
    }

    fn test(&self, layers: &[Layer]) -> Result<(), Error> {
        let scaled = |Layer { source, destination, .. }: &Layer| {
            (source.width, source.height) != (destination.width, destination.height)
        };
        if !self.profile().scaling && layers.iter().any(scaled) {
            return Err(Error::PlanesRejected("it cannot scale; make both sizes the same".into()));
        }
        Ok(())
    }

    fn commit(&self, commit: Commit, layers: &[Layer], now: Time) -> Result<FlipKind, Refusal> {
        self.with(|state| {
            state.attempts += 1;
            let kind = state.model.commit(commit, now)?;
            state.commits.swap(0, 1);
            state.commits[1] = (commit.id, layers.iter().cloned().collect());
            Ok(kind)
        })
    }

    fn after_present(&self, commit: Commit, now: Time) -> Result<(), Refusal> {
        self.commit(commit, &[], now).map(drop)
    }

    fn create_buffer(&self, size: (u32, u32), format: Fourcc) -> Result<(Allocation, u32), Error> {
        let (width, height) = size;
        if ![width, height].iter().all(|side| (1..=LONGEST_SIDE).contains(side)) {
            let reason = format!("it is {width}x{height}; use 1 to {LONGEST_SIDE} pixels each way");
            return Err(Error::BadBuffer(reason));
        }
        if !FORMATS.contains(&format) {
            return Err(Error::BadBuffer(format!("it is {format}; use one of {FORMATS:?}")));
        }
        let pitch = width * BYTES_PER_PIXEL;
        let memory = Heap(vec![0; pitch as usize * height as usize]);
        Ok((Allocation { handle: Box::new(()), memory: Some(Box::new(memory)) }, pitch))
    }

    fn check_mode(&self, choice: ModeChoice) -> Result<(), Error> {
        in_mode(self.profile(), choice).map(drop)
    }

    fn set_mode(&self, choice: ModeChoice, now: Time) -> Result<(), Error> {
        let Profile { width, timing, .. } = in_mode(self.profile(), choice)?;
        self.with(|state| state.model.set_mode(width, timing, state.model.refresh_mode(), now));
        Ok(())
    }

    fn set_refresh_mode(&self, mode: RefreshMode, now: Time) -> Result<(), Error> {
        let Profile { width, timing, .. } = self.profile();
        self.with(|state| state.model.set_mode(width, timing, mode, now));
        Ok(())
    }
}

fn in_mode(mut profile: Profile, choice: ModeChoice) -> Result<Profile, Error> {
    match choice {
        ModeChoice::Default => {}
        ModeChoice::Exact(mode) => {
            profile.width = mode.size().0;
            profile.timing = super::kms::timing_of(&mode);
        }
        ModeChoice::Listed { size, hertz } => {
            let (width, height) = size.unwrap_or((profile.width, profile.timing.visible_lines));
            let hertz = hertz.unwrap_or(profile.timing.refresh.as_hz());
            // It lists every mode that there can be.
            Mode::custom(width, height, hertz)?;
            profile = profile.sized(width, height);
            profile.timing.refresh = Span::from_hz(hertz);
        }
    }
    Ok(profile)
}

struct Heap(Vec<u8>);

impl Memory for Heap {
    fn bytes(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

impl fmt::Debug for Heap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Heap({} bytes)", self.0.len())
    }
}
