//! Choosing a physical device.

use std::ffi::c_char;

use vline_vulkan::Gpu;

use super::*;
use crate::handles::*;

/// Whether a display is wired to a GPU.
#[repr(C)]
pub enum vline_wiring {
    /// The Vulkan driver names no display device.
    Unknown,
    ThisGpu,
    Elsewhere,
}

/// What a renderer needs to create its device.
#[repr(C)]
pub struct vline_vulkan_gpu_info {
    struct_size: usize,
    physical_device: vline_vk_physical_device,
    /// The device extensions to enable, as static strings. None if frames can only be copied.
    extensions: [*const c_char; 16],
    extension_count: u32,
    wiring: vline_wiring,
}

growable!(vline_vulkan_gpu_info);

/// Finds the GPU that drives a display, or else the likeliest to be fast. `loader` is
/// vkGetInstanceProcAddr. The instance is for Vulkan 1.1 or later, needs no extension, and must
/// outlive the GPU's handle and its swapchains.
#[unsafe(no_mangle)]
pub extern "C" fn vline_vulkan_gpu_find(
    loader: vline_vk_loader,
    instance: vline_vk_instance,
    display: Option<&vline_display>,
    gpu: New<vline_vulkan_gpu>,
) -> vline_result {
    call!(|loader, display, gpu| {
        let instance = not_null(instance, "instance")?;
        // SAFETY: the header asks the same of the instance.
        gpu.create(unsafe { Gpu::for_display(loader, instance, display) })
    })
}

/// As vline_vulkan_gpu_find, for a physical device that the renderer has chosen.
#[unsafe(no_mangle)]
pub extern "C" fn vline_vulkan_gpu_create(
    loader: vline_vk_loader,
    instance: vline_vk_instance,
    physical_device: vline_vk_physical_device,
    gpu: New<vline_vulkan_gpu>,
) -> vline_result {
    call!(|loader, gpu| {
        let instance = not_null(instance, "instance")?;
        let handle = not_null(physical_device, "physical_device")?;
        // SAFETY: the header asks the same of both handles.
        gpu.create(unsafe { Gpu::new(loader, instance, handle) })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn vline_vulkan_gpu_destroy(gpu: Option<Box<vline_vulkan_gpu>>) {
    destroy(gpu);
}

/// `display` is only for the wiring, and may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vline_vulkan_gpu_get_info(
    gpu: Option<&vline_vulkan_gpu>,
    display: Option<&vline_display>,
    info: Fill<vline_vulkan_gpu_info>,
) -> vline_result {
    call!(|gpu, info| {
        let names = gpu.device_extensions();
        let name = |index: usize| names.get(index).map_or(std::ptr::null(), |name| name.as_ptr());
        info.put(vline_vulkan_gpu_info {
            struct_size: 0,
            physical_device: gpu.handle(),
            extensions: std::array::from_fn(name),
            extension_count: names.len() as u32,
            wiring: match display.and_then(|display| gpu.drives(display)) {
                None => vline_wiring::Unknown,
                Some(true) => vline_wiring::ThisGpu,
                Some(false) => vline_wiring::Elsewhere,
            },
        });
        Ok(())
    })
}
