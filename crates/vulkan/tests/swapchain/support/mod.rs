//! A renderer, a display and a swapchain, put together for the tests and the benchmark.

pub mod desktop;
pub mod renderer;
pub mod spy;

use vline::kms::{Device, Mode, ModeChoice};
use vline::sim::{Monitor, Profile, Simulator};
use vline::{
    Display, FrameRecord, Interval, Period, Pipeline, Presented, Schedule, Span, Token, Wait,
};
use vline_vulkan::{Adoption, Config, Error, Image, Path, PathChoice, Semaphore, Swapchain};

use self::renderer::{Renderer, Validation};
use self::spy::Spy;

pub const VKMS: &str = "/dev/dri/card1";
/// Tiny, since the CPU draws, copies and composes. vkms pads rows of this width.
pub const SIZE: (u32, u32) = (72, 96);

/// A display, and the path to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Simulator,
    Virtual,
    VkmsCopy,
    VkmsDmaBuf,
    Window,
}

pub fn mode((width, height): (u32, u32), hertz: f64) -> ModeChoice {
    ModeChoice::Exact(Mode::custom(width, height, hertz).unwrap())
}

pub struct Rig {
    pub pipeline: Pipeline,
    pub renderer: Renderer,
    pub place: Place,
    pub simulated: Option<(Simulator, Monitor)>,
}

impl Rig {
    pub fn new(place: Place) -> Self {
        Self::with(place, Validation::On, Spy::default())
    }

    pub fn with(place: Place, validation: Validation, spy: Spy) -> Self {
        let profile = Profile::ideal().sized(SIZE.0, SIZE.1);
        let mut simulated = None;
        let rig = Self::on(place, validation, spy, || match place {
            Place::Simulator => {
                let simulator = Simulator::new();
                let (display, monitor) = simulator.display(profile);
                simulated = Some((simulator, monitor));
                display
            }
            Place::Virtual => Display::open_virtual(profile),
            Place::VkmsCopy | Place::VkmsDmaBuf => {
                Display::open_output(&Device::open(VKMS).unwrap(), None, mode(SIZE, 60.0)).unwrap()
            }
            Place::Window => unreachable!("a window needs a desktop"),
        });
        Self { simulated, ..rig }
    }

    pub fn on(
        place: Place,
        validation: Validation,
        spy: Spy,
        open: impl FnOnce() -> Display,
    ) -> Self {
        let (renderer, display) = Renderer::new(validation, spy, open);
        let rig =
            Self { pipeline: Pipeline::new(display).unwrap(), renderer, place, simulated: None };
        // A busy host can stall an emulated driver for longer than any GPU would take.
        rig.pipeline.set_hang_timeout(Span::from_secs(30)).unwrap();
        rig.set_period(1);
        rig.pipeline.schedule_frame_event(Schedule::vblank()).unwrap();
        rig
    }

    pub fn set_period(&self, period: u32) {
        self.pipeline.set_frame_interval(Interval::REFRESH, Period::new(period).unwrap()).unwrap();
        self.pipeline.schedule_frame_event(Schedule::origin(Span::ZERO)).unwrap();
    }

    pub fn config(&self) -> Config {
        let path = if self.place == Place::VkmsCopy { PathChoice::Copy } else { PathChoice::Auto };
        Config { path, ..self.renderer.config() }
    }

    pub fn try_swapchain(&self, config: &Config) -> Result<Swapchain, Error> {
        self.renderer.swapchain(&self.pipeline, config)
    }

    pub fn adopt(&self, adoption: &Adoption<'_>) -> Result<Swapchain, Error> {
        let Renderer { gpu, device, extensions, .. } = &self.renderer;
        // SAFETY: it is a swapchain of this device's, or is refused before it is used.
        unsafe { Swapchain::adopt(&self.pipeline, gpu, device.handle(), extensions, adoption) }
    }

    /// One that is on this place's path.
    pub fn swapchain_with(&self, config: &Config) -> Swapchain {
        let swapchain = self.try_swapchain(config).unwrap();
        let is_dma_buf = matches!(swapchain.path(), Path::DmaBuf(_));
        assert_eq!(is_dma_buf, self.place == Place::VkmsDmaBuf, "{:?}", swapchain.path());
        swapchain
    }

    pub fn swapchain(&self) -> Swapchain {
        self.swapchain_with(&self.config())
    }

    pub fn acquire(&self, swapchain: &Swapchain) -> Result<Image, Error> {
        // SAFETY: one thread at a time uses the queue.
        unsafe { swapchain.acquire(self.renderer.queue) }
    }

    pub fn present(
        &self,
        swapchain: &Swapchain,
        frame: vline::Frame,
        image: Image,
        waits: &[Semaphore],
    ) -> Result<Presented, Error> {
        // SAFETY: as above, and all drawing goes to this queue and keeps the layout.
        Ok(unsafe { swapchain.present(frame, image, self.renderer.queue, waits) }?)
    }

    /// One turn of the frame loop, which draws only if there is a colour.
    pub fn frame(&self, swapchain: &Swapchain, colour: impl Into<Option<[f32; 3]>>) -> Token {
        let frame = self.pipeline.wait_origin().unwrap();
        let (token, image) = (frame.token(), self.acquire(swapchain).unwrap());
        if let Some(colour) = colour.into() {
            self.renderer.fill(&image, colour, None);
        }
        assert_eq!(self.present(swapchain, frame, image, &[]).unwrap(), Presented::Queued);
        token
    }

    /// Waits until a frame has ended.
    pub fn ended(&self, token: Token) -> FrameRecord {
        let limit = self.pipeline.now() + Span::from_secs(60);
        while self.pipeline.now() < limit {
            if let Some(record) = self.pipeline.frame_statistics(token).unwrap() {
                return record;
            }
            // A loss of the display ends the frame too.
            drop(self.pipeline.wait_frame_event(Wait::vblank()));
        }
        panic!("frame {token} never ended");
    }

    /// Waits until a frame has been shown.
    pub fn shown(&self, token: Token) -> FrameRecord {
        let record = self.ended(token);
        assert!(record.shown().is_some(), "{record:?}");
        record
    }

    pub fn pause(&self, wait: Wait<'_>) {
        drop(self.pipeline.wait_frame_event(wait).unwrap());
    }
}
