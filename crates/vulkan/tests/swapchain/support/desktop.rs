//! A window under a private Weston, with a `VkSurfaceKHR` and the swapchains that are made for it.

use std::cell::RefCell;
use std::sync::Arc;

use ash::{khr, vk};
use vline::{Display, Error::Unavailable, Frame, Loss, Span, Token, Unavailable::Lost};
use vline_vulkan::{Adoption, Error, Swapchain};
use vline_wayland::Window;
use vline_wayland::raw_window_handle::{
    HasDisplayHandle, HasWindowHandle, RawDisplayHandle, RawWindowHandle,
};
use vline_wayland::testing::Weston;

use super::renderer::{Validation, entry};
use super::spy::Spy;
use super::{Place, Rig, SIZE};

pub const PATIENCE: Span = Span::from_secs(60);

pub struct Desktop {
    pub info: vk::SwapchainCreateInfoKHR<'static>,
    pub rig: Rig,
    swapchains: RefCell<Vec<vk::SwapchainKHR>>,
    pub window: Arc<Window>,
    pub weston: Weston,
}

impl Desktop {
    /// Paced by the window's own display.
    pub fn on(weston: Weston) -> Self {
        Self::new(weston, |window| vline_wayland::display(window, SIZE).unwrap())
    }

    pub fn new(weston: Weston, open: impl FnOnce(Arc<Window>) -> Display) -> Self {
        let window = Arc::new(weston.window(SIZE).unwrap());
        let rig = Rig::on(Place::Window, Validation::On, Spy::default(), || open(window.clone()));
        let (RawDisplayHandle::Wayland(connection), RawWindowHandle::Wayland(surface)) =
            (window.display_handle().unwrap().as_raw(), window.window_handle().unwrap().as_raw())
        else {
            unreachable!()
        };
        let wayland = vk::WaylandSurfaceCreateInfoKHR::default()
            .display(connection.display.as_ptr())
            .surface(surface.surface.as_ptr());
        let (instance, gpu) = (rig.renderer.instance, rig.renderer.gpu.handle());
        // SAFETY: the window is kept for as long as its surface.
        let (surface, limits) = unsafe {
            let makers = khr::wayland_surface::Instance::new(entry(), instance);
            let surface = makers.create_wayland_surface(&wayland, None).unwrap();
            let surfaces = khr::surface::Instance::new(entry(), instance);
            (surface, surfaces.get_physical_device_surface_capabilities(gpu, surface).unwrap())
        };
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count(limits.min_image_count)
            .image_format(vk::Format::B8G8R8A8_UNORM)
            .image_extent(vk::Extent2D { width: SIZE.0, height: SIZE.1 })
            .image_array_layers(1)
            .image_usage(rig.renderer.config().usage)
            .pre_transform(limits.current_transform)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
            .present_mode(vk::PresentModeKHR::MAILBOX);
        Self { info, rig, swapchains: RefCell::default(), window, weston }
    }

    /// A new `VkSwapchainKHR`, which retires the last.
    pub fn adoption(&self) -> Adoption<'_> {
        let old = self.swapchains.borrow().last().copied().unwrap_or_default();
        // SAFETY: the description is within the surface's limits.
        let created =
            unsafe { self.commands().create_swapchain(&self.info.old_swapchain(old), None) };
        self.swapchains.borrow_mut().push(created.unwrap());
        let (queue, layout) = (self.rig.renderer.queue, self.rig.renderer.config().layout);
        Adoption { layout, ..Adoption::new(created.unwrap(), &self.info, queue) }
    }

    pub fn adopt(&self) -> Swapchain {
        self.rig.adopt(&self.adoption()).unwrap()
    }

    /// On a busy host, any frame may find the window taken for hidden.
    pub fn next_frame(&self) -> Frame {
        loop {
            match self.rig.pipeline.wait_origin() {
                Err(Unavailable(Lost(Loss::Hidden))) => {
                    assert!(self.rig.pipeline.wait_until_available(PATIENCE).unwrap());
                }
                result => return result.unwrap(),
            }
        }
    }

    pub fn draw(&self, swapchain: &Swapchain, frame: Frame) -> Result<Token, Error> {
        let (token, image) = (frame.token(), self.rig.acquire(swapchain)?);
        self.rig.renderer.fill(&image, [0.5; 3], None);
        self.rig.present(swapchain, frame, image, &[]).map(|_| token)
    }

    /// Draws until the compositor has told when it showed a frame, and returns that frame's record.
    pub fn show_one(&self, swapchain: &Swapchain) -> vline::FrameRecord {
        let attempt = |_| {
            let record = self.rig.ended(self.draw(swapchain, self.next_frame()).unwrap());
            record.shown().is_some_and(|shown| !shown.estimated).then_some(record)
        };
        (0..100).find_map(attempt).expect("no frame was shown")
    }

    fn commands(&self) -> khr::swapchain::Device {
        khr::swapchain::Device::new(self.rig.renderer.instance, &self.rig.renderer.device)
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        let surfaces = khr::surface::Instance::new(entry(), self.rig.renderer.instance);
        // SAFETY: tests drop what adopted the swapchains first, and that waits for the GPU.
        unsafe {
            for swapchain in self.swapchains.take() {
                self.commands().destroy_swapchain(swapchain, None);
            }
            surfaces.destroy_surface(self.info.surface, None);
        }
    }
}
