//! A window's `VkSurfaceKHR` and `VkSwapchainKHR`, made as any renderer makes them.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use ash::{khr, vk};
use winit::raw_window_handle::{
    HasDisplayHandle, HasWindowHandle, RawDisplayHandle, RawWindowHandle,
};

use crate::renderer::{Instance, Renderer};
use crate::window::Window;

pub struct Surface {
    pub swapchain: vk::SwapchainKHR,
    pub info: vk::SwapchainCreateInfoKHR<'static>,
    surfaces: khr::surface::Instance,
    swapchains: khr::swapchain::Device,
    window: Arc<winit::window::Window>,
}

impl Surface {
    pub fn new(vulkan: &Instance, renderer: &Renderer, window: &Window) -> Result<Self> {
        let (Instance { entry, instance, .. }, gpu) = (vulkan, renderer.gpu);
        let window = Arc::clone(&window.handle);
        let (RawDisplayHandle::Wayland(connection), RawWindowHandle::Wayland(surface)) =
            (window.display_handle()?.as_raw(), window.window_handle()?.as_raw())
        else {
            bail!("the window is not a Wayland surface");
        };
        let wayland = vk::WaylandSurfaceCreateInfoKHR::default()
            .display(connection.display.as_ptr())
            .surface(surface.surface.as_ptr());
        // SAFETY: the window is kept for as long as its surface.
        let surface = unsafe {
            khr::wayland_surface::Instance::new(entry, instance)
                .create_wayland_surface(&wayland, None)
        }?;
        let mut this = Self {
            swapchain: vk::SwapchainKHR::null(),
            info: vk::SwapchainCreateInfoKHR::default().surface(surface),
            surfaces: khr::surface::Instance::new(entry, instance),
            swapchains: khr::swapchain::Device::new(instance, &renderer.device),
            window,
        };

        // SAFETY: the surface and the GPU are this instance's.
        let (limits, formats) = unsafe {
            if !this.surfaces.get_physical_device_surface_support(gpu, renderer.family, surface)? {
                bail!("the GPU cannot present to this compositor");
            }
            let limits = this.surfaces.get_physical_device_surface_capabilities(gpu, surface)?;
            (limits, this.surfaces.get_physical_device_surface_formats(gpu, surface)?)
        };
        let format = formats.iter().find(|listed| listed.format == vk::Format::B8G8R8A8_SRGB);
        let format = format.or(formats.first()).context("the surface has no format")?;
        this.info = (this.info.min_image_count(limits.min_image_count))
            .image_format(format.format)
            .image_color_space(format.color_space)
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::COLOR_ATTACHMENT)
            .pre_transform(limits.current_transform)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
            .present_mode(vk::PresentModeKHR::MAILBOX);
        this.create_swapchain()?;
        Ok(this)
    }

    pub fn was_resized(&self) -> bool {
        self.extent() != self.info.image_extent
    }

    /// Makes one at the window's size. The last one stays until the next call.
    pub fn create_swapchain(&mut self) -> Result<()> {
        // SAFETY: nothing has used the one before the last since that was replaced.
        unsafe { self.swapchains.destroy_swapchain(self.info.old_swapchain, None) };
        let old = std::mem::take(&mut self.swapchain);
        self.info = self.info.old_swapchain(old).image_extent(self.extent());
        // SAFETY: the description is within the surface's limits.
        self.swapchain = unsafe { self.swapchains.create_swapchain(&self.info, None) }?;
        Ok(())
    }

    fn extent(&self) -> vk::Extent2D {
        let size = self.window.inner_size();
        vk::Extent2D { width: size.width, height: size.height }
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: whatever presented from them has been dropped, and has waited for the GPU.
        unsafe {
            self.swapchains.destroy_swapchain(self.info.old_swapchain, None);
            self.swapchains.destroy_swapchain(self.swapchain, None);
            self.surfaces.destroy_surface(self.info.surface, None);
        }
    }
}
