//! A renderer that fills images with one colour, and fails its test if the validation layer speaks.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

use ash::ext::debug_utils;
use ash::{khr, vk};
use parking_lot::{Mutex, MutexGuard};
use vline::{Display, Pipeline};
use vline_vulkan::{Config, Error, Gpu, Image, Queue, Semaphore, Swapchain};

use super::spy::{self, SPY, Spy};

/// The layer's environment for synchronization validation, across submissions too.
pub const LAYER_ENABLES: (&str, &str) = (
    "VK_LAYER_ENABLES",
    "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:\
     VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT",
);
/// Mesa's layer of that name would connect to the session's own compositor.
pub const NO_DEVICE_SELECT: (&str, &str) = ("NODEVICE_SELECT", "1");
pub const LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

const LAYOUT: vk::ImageLayout = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;

pub static COMPLAINTS: Mutex<Vec<String>> = Mutex::new(Vec::new());
/// There is one spy, so there is one renderer at a time.
static TURN: Mutex<()> = Mutex::new(());

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Validation {
    On,
    Off,
}

pub struct Renderer {
    pub instance: &'static ash::Instance,
    pub gpu: Gpu,
    pub device: ash::Device,
    pub extensions: Vec<&'static CStr>,
    pub queue: Queue,
    pool: vk::CommandPool,
    semaphores: Mutex<Vec<vk::Semaphore>>,
    passes: Mutex<Vec<(vk::RenderPass, vk::Framebuffer)>>,
    _turn: MutexGuard<'static, ()>,
}

impl Renderer {
    /// On the GPU for the display that `open` gives, which is opened once Vulkan has been loaded.
    pub fn new(
        validation: Validation,
        spy: Spy,
        open: impl FnOnce() -> Display,
    ) -> (Self, Display) {
        let turn = TURN.lock();
        *SPY.lock() = spy;
        // Kept for good, since loading the driver and the layer takes long under emulation.
        static INSTANCES: [OnceLock<ash::Instance>; 2] = [const { OnceLock::new() }; 2];
        let instance = INSTANCES[validation as usize].get_or_init(|| create_instance(validation));
        let display = open();
        // SAFETY: the instance is for Vulkan 1.2, and is never destroyed.
        let gpu = unsafe { Gpu::for_display(spy::loader, instance.handle(), &display) }.unwrap();

        let extensions = gpu.device_extensions();
        let names: Vec<_> =
            extensions.iter().chain([&khr::swapchain::NAME]).map(|name| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let mut features = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names)
            .push_next(&mut features);
        // SAFETY: the descriptions are valid. Every driver's first family has graphics.
        let (queue, pool, device) = unsafe {
            let device = instance.create_device(gpu.handle(), &info, None).unwrap();
            let queue = Queue { handle: device.get_device_queue(0, 0), family: 0 };
            (queue, device.create_command_pool(&Default::default(), None).unwrap(), device)
        };
        let (semaphores, passes, _turn) = (Mutex::default(), Mutex::default(), turn);
        let renderer =
            Self { instance, gpu, device, extensions, queue, pool, semaphores, passes, _turn };
        (renderer, display)
    }

    /// Images that [`fill`](Self::fill) can draw in.
    pub fn config(&self) -> Config {
        let formats = vec![vk::Format::B8G8R8A8_UNORM];
        Config { formats, layout: LAYOUT, ..Config::new(self.queue) }
    }

    pub fn swapchain(&self, pipeline: &Pipeline, config: &Config) -> Result<Swapchain, Error> {
        // SAFETY: the device is this GPU's, and tests drop their swapchains first.
        unsafe {
            Swapchain::new(pipeline, &self.gpu, self.device.handle(), &self.extensions, config)
        }
    }

    pub fn semaphore(&self, kind: vk::SemaphoreType) -> vk::Semaphore {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(kind);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: the device has timelines.
        let semaphore = unsafe { self.device.create_semaphore(&info, None) }.unwrap();
        self.semaphores.lock().push(semaphore);
        semaphore
    }

    pub fn signal_from_host(&self, timeline: vk::Semaphore, value: u64) {
        let info = vk::SemaphoreSignalInfo::default().semaphore(timeline).value(value);
        // SAFETY: the semaphore is a timeline of this device's.
        unsafe { self.device.signal_semaphore(&info) }.unwrap();
    }

    /// Submits a fill with red, green and blue, which then signals `signal`.
    pub fn fill(&self, image: &Image, [red, green, blue]: [f32; 3], signal: Option<Semaphore>) {
        let (device, (pass, framebuffer)) = (&self.device, self.clearing_pass(image));
        let colour =
            [vk::ClearValue { color: vk::ClearColorValue { float32: [red, green, blue, 1.0] } }];
        let clear = vk::RenderPassBeginInfo::default()
            .render_pass(pass)
            .framebuffer(framebuffer)
            .render_area(image.extent().into())
            .clear_values(&colour);
        let (signals, values): (Vec<_>, Vec<_>) = (signal.into_iter())
            .map(|signal| match signal {
                Semaphore::Binary(handle) => (handle, 0),
                Semaphore::Timeline(handle, at) | Semaphore::TimelineAhead(handle, at) => {
                    (handle, at)
                }
            })
            .unzip();
        let mut values =
            vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&values);
        let batch = vk::SubmitInfo::default().signal_semaphores(&signals).push_next(&mut values);
        // SAFETY: the image is acquired, and in the pass's layout.
        self.submit(batch, |commands| unsafe {
            device.cmd_begin_render_pass(commands, &clear, vk::SubpassContents::INLINE);
            device.cmd_end_render_pass(commands);
        });
    }

    /// Submits a change of layout that waits for nothing, which is a hazard after any other work.
    pub fn discard_carelessly(&self, image: &Image) {
        let all = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        let barrier = vk::ImageMemoryBarrier::default()
            .image(image.handle())
            .new_layout(LAYOUT)
            .subresource_range(all.level_count(1).layer_count(1));
        let (top, flags) = (vk::PipelineStageFlags::TOP_OF_PIPE, Default::default());
        // SAFETY: the image is acquired, and all that can go wrong is its pixels.
        self.submit(Default::default(), |commands| unsafe {
            self.device.cmd_pipeline_barrier(commands, top, top, flags, &[], &[], &[barrier]);
        });
    }

    fn submit(&self, batch: vk::SubmitInfo<'_>, record: impl FnOnce(vk::CommandBuffer)) {
        let device = &self.device;
        let one = vk::CommandBufferAllocateInfo::default().command_pool(self.pool);
        // SAFETY: one thread at a time submits.
        unsafe {
            let commands = device.allocate_command_buffers(&one.command_buffer_count(1)).unwrap();
            device.begin_command_buffer(commands[0], &Default::default()).unwrap();
            record(commands[0]);
            device.end_command_buffer(commands[0]).unwrap();
            let batch = batch.command_buffers(&commands);
            device.queue_submit(self.queue.handle, &[batch], vk::Fence::null()).unwrap();
        }
    }

    fn clearing_pass(&self, image: &Image) -> (vk::RenderPass, vk::Framebuffer) {
        let attachments = [vk::AttachmentDescription::default()
            .format(image.format())
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .initial_layout(LAYOUT)
            .final_layout(LAYOUT)];
        let colour = [vk::AttachmentReference::default().layout(LAYOUT)];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&colour)];
        let pass =
            vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        let (views, vk::Extent2D { width, height }) = ([image.view()], image.extent());
        let target = vk::FramebufferCreateInfo::default()
            .attachments(&views)
            .width(width)
            .height(height)
            .layers(1);
        // SAFETY: the descriptions fit the image.
        let made = unsafe {
            let pass = self.device.create_render_pass(&pass, None).unwrap();
            (pass, self.device.create_framebuffer(&target.render_pass(pass), None).unwrap())
        };
        self.passes.lock().push(made);
        made
    }

    pub fn wait_idle(&self) {
        // SAFETY: one thread at a time submits.
        unsafe { self.device.device_wait_idle() }.unwrap();
    }
}

impl Drop for Renderer {
    fn drop(&mut self) {
        // A test that has failed may have left the queue waiting for ever.
        if std::thread::panicking() {
            return eprintln!("{}", std::mem::take(&mut *COMPLAINTS.lock()).join("\n\n"));
        }
        self.wait_idle();
        // SAFETY: the device is idle. The layer reports any object that is left.
        unsafe {
            self.semaphores.lock().iter().for_each(|&s| self.device.destroy_semaphore(s, None));
            for &(pass, framebuffer) in self.passes.lock().iter() {
                self.device.destroy_framebuffer(framebuffer, None);
                self.device.destroy_render_pass(pass, None);
            }
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_device(None);
        }
        let complaints = std::mem::take(&mut *COMPLAINTS.lock());
        assert!(complaints.is_empty(), "{}", complaints.join("\n\n"));
    }
}

pub fn entry() -> &'static ash::Entry {
    static ENTRY: OnceLock<ash::Entry> = OnceLock::new();
    ENTRY.get_or_init(|| {
        // SAFETY: no driver is loaded yet to read the environment, and the loader is trusted.
        unsafe {
            for (name, value) in [LAYER_ENABLES, NO_DEVICE_SELECT] {
                std::env::set_var(name, value);
            }
            ash::Entry::load().unwrap()
        }
    })
}

fn create_instance(validation: Validation) -> ash::Instance {
    let entry = entry();
    *spy::LOADER.lock() = Some(entry.static_fn().get_instance_proc_addr);

    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
    let layers = Vec::from_iter((validation == Validation::On).then_some(LAYER.as_ptr()));
    let extensions =
        [debug_utils::NAME, khr::surface::NAME, khr::wayland_surface::NAME].map(CStr::as_ptr);
    let info = vk::InstanceCreateInfo::default()
        .application_info(&application)
        .enabled_layer_names(&layers)
        .enabled_extension_names(&extensions);
    use vk::{
        DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
    };
    let listener = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
        .pfn_user_callback(Some(complain));
    // SAFETY: the descriptions are valid.
    unsafe {
        let instance = entry.create_instance(&info, None).unwrap();
        let utils = debug_utils::Instance::new(entry, &instance);
        utils.create_debug_utils_messenger(&listener, None).unwrap();
        instance.enumerate_physical_devices().unwrap();
        instance
    }
}

unsafe extern "system" fn complain(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer gives valid data.
    let message = unsafe { (*data).message_as_c_str() }.unwrap_or_default();
    COMPLAINTS.lock().push(message.to_string_lossy().into());
    vk::FALSE
}
