//! Making a swapchain, or adopting the renderer's own.

use std::ffi::{CStr, c_char};

use parking_lot::Mutex;
use strum::VariantArray;
use vk::SwapchainCreateInfoKHR as VkSwapchainCreateInfoKHR;
use vline_vulkan::{Adoption, Config, Image, MAX_IMAGES, Path, PathChoice, Swapchain, Views};

use super::*;
use crate::handles::*;

/// Several times as many as Vulkan has.
/// cbindgen:ignore
const MOST_EXTENSIONS: usize = 4096;

/// Images for a Vulkan renderer to draw in, and their way to a pipeline's display.
pub struct vline_vulkan_swapchain {
    /// The acquired images, which C names by their Vulkan handles. First, as they must go first.
    pub(super) acquired: Mutex<Vec<Image>>,
    pub(super) swapchain: Swapchain,
}

impl From<Swapchain> for vline_vulkan_swapchain {
    fn from(swapchain: Swapchain) -> Self {
        Self { acquired: Mutex::new(Vec::with_capacity(MAX_IMAGES)), swapchain }
    }
}

/// How frames reach the display.
#[repr(C)]
#[derive(Clone, Copy, VariantArray)]
pub enum vline_vulkan_path {
    /// In a config only: dma-buf where that works, or else copy.
    Auto,
    /// The display scans out the images themselves.
    DmaBuf,
    /// Each frame is copied, by the GPU and then by a thread.
    Copy,
    /// Through the renderer's own VkSwapchainKHR.
    Adopted,
}

/// A renderer's device, and how it will use a swapchain's images.
#[repr(C)]
pub struct vline_vulkan_renderer<'a> {
    struct_size: usize,
    gpu: Option<&'a vline_vulkan_gpu>,
    /// It must outlive the swapchain.
    device: vline_vk_device,
    /// The extensions that the device was created with.
    extensions: Array<'a, Text<'a>>,
    extension_count: Count,
    /// The graphics or compute families that use the images. With several, sharing is concurrent.
    queue_families: [u32; 8],
    queue_family_count: Count,
    /// The VkImageLayout in which images are acquired and presented. 0 is GENERAL.
    layout: u32,
}

/// The same, checked.
/// cbindgen:ignore
struct Renderer<'a> {
    gpu: &'a vline_vulkan_gpu,
    device: vk::Device,
    extensions: Vec<&'a CStr>,
    queue_families: Vec<u32>,
    layout: vk::ImageLayout,
}

impl<'a> Renderer<'a> {
    fn new(renderer: vline_vulkan_renderer<'a>) -> Result<Self> {
        let names =
            renderer.extensions.get(renderer.extension_count, MOST_EXTENSIONS, "extensions");
        let families = renderer.queue_family_count.of(&renderer.queue_families, "queue families");
        Ok(Self {
            gpu: field!(renderer.gpu)?,
            device: not_null(renderer.device, "renderer.device")?,
            extensions: Result::from_iter(names?.iter().map(|name| name.c_str("an extension")))?,
            queue_families: families?.to_vec(),
            layout: match renderer.layout {
                0 => vk::ImageLayout::GENERAL,
                layout => vk::ImageLayout::from_raw(layout.cast_signed()),
            },
        })
    }
}

/// The counterpart of VkSwapchainCreateInfoKHR.
#[repr(C)]
pub struct vline_vulkan_config {
    struct_size: usize,
    /// The VkFormats that would do, best first, up to the first 0. There are B8G8R8A8 and R8G8B8A8,
    /// _UNORM or _SRGB, and A2R10G10B10 and A2B10G10R10, _UNORM_PACK32. By default 8-bit sRGB.
    formats: [u32; 8],
    /// VkImageUsageFlags. 0 is COLOR_ATTACHMENT.
    usage: u32,
    /// The images' size, for a display that can scale. 0 by 0 follows the screen.
    width: u32,
    height: u32,
    /// How many images to make at once, if that is more than period + 1.
    min_images: u32,
    path: Enum<vline_vulkan_path>,
    /// Views may have both the _UNORM and the _SRGB form of an 8-bit format.
    has_mutable_format: bool,
}

fn config_from(config: vline_vulkan_config, renderer: &Renderer) -> Result<Config> {
    let defaults = Config::new(vline_vulkan::Queue { handle: vk::Queue::null(), family: 0 });
    let formats = config.formats.iter().take_while(|&&format| format != 0);
    let formats = Vec::from_iter(formats.map(|format| vk::Format::from_raw(format.cast_signed())));
    let (usage, extent) = (vk::ImageUsageFlags::from_raw(config.usage), config.extent());
    Ok(Config {
        formats: if formats.is_empty() { defaults.formats } else { formats },
        views: if config.has_mutable_format { Views::UnormAndSrgb } else { Views::OwnFormat },
        usage: if usage.is_empty() { defaults.usage } else { usage },
        layout: renderer.layout,
        queue_families: renderer.queue_families.clone(),
        extent,
        min_images: config.min_images as usize,
        path: match field!(config.path)? {
            vline_vulkan_path::Auto => PathChoice::Auto,
            vline_vulkan_path::DmaBuf => PathChoice::DmaBuf,
            vline_vulkan_path::Copy => PathChoice::Copy,
            vline_vulkan_path::Adopted => {
                return Err(Failure::invalid("that path needs vline_vulkan_swapchain_adopt"));
            }
        },
    })
}

impl vline_vulkan_config {
    fn extent(&self) -> Option<vk::Extent2D> {
        let Self { width, height, .. } = *self;
        ((width, height) != (0, 0)).then_some(vk::Extent2D { width, height })
    }
}

/// A swapchain as of its last acquire.
#[repr(C)]
pub struct vline_vulkan_swapchain_info {
    struct_size: usize,
    /// A VkFormat, which never changes.
    format: u32,
    /// A VkImageLayout.
    layout: u32,
    width: u32,
    height: u32,
    path: vline_vulkan_path,
    /// On the dma-buf path, the images' DRM_FORMAT_MOD_* code.
    modifier: u64,
    /// On the copy path, why.
    copy_reason: [c_char; 256],
}

growable!(vline_vulkan_renderer<'_>, vline_vulkan_config, vline_vulkan_swapchain_info);

/// Agrees on a format and a path with the display, and makes period + 1 images. The swapchain
/// follows the pipeline's mode and period by itself. `config` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vline_vulkan_swapchain_create(
    pipeline: Option<&vline_pipeline>,
    renderer: In<vline_vulkan_renderer>,
    config: In<vline_vulkan_config>,
    swapchain: New<vline_vulkan_swapchain>,
) -> vline_result {
    call!(|pipeline, renderer, swapchain| {
        let renderer = Renderer::new(renderer)?;
        let config = config_from(config.or_default("config")?, &renderer)?;
        let Renderer { gpu, device, extensions, .. } = renderer;
        // SAFETY: the header asks the same of the device.
        let made = unsafe { Swapchain::new(pipeline, gpu, device, &extensions, &config) };
        swapchain.create(made.map(Into::into))
    })
}

/// Paces the renderer's own VkSwapchainKHR, on a Wayland or an observed display. `info` is what it
/// was created with; in a window its mode must be MAILBOX or IMMEDIATE. It has no acquired image,
/// only vline acquires and presents from now on, and it must outlive the result. To resize, create
/// the next, adopt that, destroy this handle, and then destroy the old one.
#[unsafe(no_mangle)]
pub extern "C" fn vline_vulkan_swapchain_adopt(
    pipeline: Option<&vline_pipeline>,
    renderer: In<vline_vulkan_renderer>,
    handle: vline_vk_swapchain,
    info: Option<&VkSwapchainCreateInfoKHR>,
    swapchain: New<vline_vulkan_swapchain>,
) -> vline_result {
    call!(|pipeline, renderer, info, swapchain| {
        let Renderer { gpu, device, extensions, queue_families, layout } = Renderer::new(renderer)?;
        let adoption = Adoption { handle, info, queue_families, layout };
        // SAFETY: the header asks the same of the device and of the swapchain.
        let made = unsafe { Swapchain::adopt(pipeline, gpu, device, &extensions, &adoption) };
        swapchain.create(made.map(Into::into))
    })
}

/// Waits for the GPU to finish the presented frames, which are still shown. Work on images that
/// were acquired and not presented must have ended.
#[unsafe(no_mangle)]
pub extern "C" fn vline_vulkan_swapchain_destroy(swapchain: Option<Box<vline_vulkan_swapchain>>) {
    destroy(swapchain);
}

#[unsafe(no_mangle)]
pub extern "C" fn vline_vulkan_swapchain_get_info(
    swapchain: Option<&vline_vulkan_swapchain>,
    info: Fill<vline_vulkan_swapchain_info>,
) -> vline_result {
    call!(|swapchain, info| {
        let swapchain = &swapchain.swapchain;
        let (path, modifier, reason) = match swapchain.path() {
            Path::DmaBuf(modifier) => (vline_vulkan_path::DmaBuf, modifier.into(), String::new()),
            Path::Copy(reason) => (vline_vulkan_path::Copy, 0, reason.to_string()),
            _ => (vline_vulkan_path::Adopted, 0, String::new()),
        };
        let vk::Extent2D { width, height } = swapchain.extent();
        info.put(vline_vulkan_swapchain_info {
            struct_size: 0,
            format: swapchain.format().as_raw().cast_unsigned(),
            layout: swapchain.layout().as_raw().cast_unsigned(),
            width,
            height,
            path,
            modifier,
            copy_reason: chars(&reason),
        });
        Ok(())
    })
}

/// Lists the images by index, as of the last acquire. Only an acquired one may be touched.
#[unsafe(no_mangle)]
pub extern "C" fn vline_vulkan_swapchain_get_images(
    swapchain: Option<&vline_vulkan_swapchain>,
    images: Room<vline_vk_image>,
    capacity: Count,
    count: Out<usize>,
) -> vline_result {
    call!(|swapchain, count| {
        count.put(images.fill(capacity, "images", swapchain.swapchain.images())?);
        Ok(())
    })
}
