//! A Vulkan 1.3 renderer with one frame in flight. It draws into whatever view it is given.

use std::ffi::CStr;

use anyhow::{Context, Result};
use ash::{khr, vk};

use crate::pipeline::{self, Inputs};

pub struct Instance {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    has_window: bool,
}

impl Instance {
    pub fn new(has_window: bool) -> Result<Self> {
        let missing = "cannot start Vulkan 1.3; install its loader and a driver";
        // SAFETY: the system's Vulkan loader is trusted.
        let entry = unsafe { ash::Entry::load() }.context(missing)?;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let surfaces = [khr::surface::NAME.as_ptr(), khr::wayland_surface::NAME.as_ptr()];
        let info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(if has_window { &surfaces } else { &[] });
        // SAFETY: the description is valid.
        let instance = unsafe { entry.create_instance(&info, None) }.context(missing)?;
        Ok(Self { entry, instance, has_window })
    }

    pub fn loader(&self) -> vk::PFN_vkGetInstanceProcAddr {
        self.entry.static_fn().get_instance_proc_addr
    }

    pub fn handle(&self) -> vk::Instance {
        self.instance.handle()
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: its renderer has been dropped.
        unsafe { self.instance.destroy_instance(None) }
    }
}

pub struct Renderer {
    pub gpu: vk::PhysicalDevice,
    pub device: ash::Device,
    pub queue: vk::Queue,
    pub family: u32,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    drawn: vk::Fence,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    /// Mapped, so that the camera can change after the commands have been recorded.
    inputs: *mut Inputs,
}

impl Renderer {
    pub fn new(instance: &Instance, gpu: vk::PhysicalDevice, extensions: &[&CStr]) -> Result<Self> {
        let Instance { instance, has_window, .. } = instance;
        // SAFETY: the physical device is this instance's.
        let (families, memories) = unsafe {
            let families = instance.get_physical_device_queue_family_properties(gpu);
            (families, instance.get_physical_device_memory_properties(gpu))
        };
        let family = families.iter().position(|f| f.queue_flags.contains(vk::QueueFlags::GRAPHICS));
        let family = family.context("the GPU has no graphics queue")? as u32;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let extensions =
            extensions.iter().copied().chain(has_window.then_some(khr::swapchain::NAME));
        let extensions: Vec<_> = extensions.map(CStr::as_ptr).collect();
        let mut features = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: the description is valid.
        let device = unsafe { instance.create_device(gpu, &info, None) }
            .context("cannot create a Vulkan 1.3 device")?;

        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        let signalled = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED);
        let buffer = vk::BufferCreateInfo::default()
            .size(size_of::<Inputs>() as u64)
            .usage(vk::BufferUsageFlags::VERTEX_BUFFER);
        let mappable =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: each object is this device's, and is used as it was described.
        unsafe {
            let pool = device.create_command_pool(&pool, None)?;
            let commands =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let buffer = device.create_buffer(&buffer, None)?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let kind = (0..).zip(memories.memory_types_as_slice()).find(|(index, kind)| {
                needs.memory_type_bits >> index & 1 == 1 && kind.property_flags.contains(mappable)
            });
            let memory = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kind.context("the GPU has no mappable memory")?.0);
            let memory = device.allocate_memory(&memory, None)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            Ok(Self {
                queue: device.get_device_queue(family, 0),
                commands: device.allocate_command_buffers(&commands)?[0],
                drawn: device.create_fence(&signalled, None)?,
                layout: device.create_pipeline_layout(&Default::default(), None)?,
                pipeline: vk::Pipeline::null(),
                inputs: device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast(),
                gpu,
                device,
                family,
                pool,
                buffer,
                memory,
            })
        }
    }

    pub fn handle(&self) -> vk::Device {
        self.device.handle()
    }

    /// Prepares to draw into images of this format.
    pub fn compile(&mut self, format: vk::Format) -> Result<()> {
        // SAFETY: the layout is this device's.
        self.pipeline = unsafe { pipeline::create(&self.device, self.layout, format) }?;
        Ok(())
    }

    /// Records the scene as it is at `seconds`, for an image in the general layout.
    pub fn record(
        &mut self,
        view: vk::ImageView,
        extent: vk::Extent2D,
        seconds: f64,
    ) -> Result<()> {
        let (device, commands) = (&self.device, self.commands);
        let (width, height) = (extent.width as f32, extent.height as f32);
        let colour = [vk::RenderingAttachmentInfo::default()
            .image_view(view)
            .image_layout(vk::ImageLayout::GENERAL)
            .load_op(vk::AttachmentLoadOp::CLEAR)];
        let rendering = vk::RenderingInfo::default()
            .render_area(extent.into())
            .layer_count(1)
            .color_attachments(&colour);
        let viewport = vk::Viewport::default().width(width).height(height).max_depth(1.0);
        // SAFETY: after the fence, the GPU has finished with the commands and the inputs.
        unsafe {
            device.wait_for_fences(&[self.drawn], true, u64::MAX)?;
            (*self.inputs).scene = [(seconds % std::f64::consts::TAU) as f32, height / width];
            device.reset_command_pool(self.pool, Default::default())?;
            device.begin_command_buffer(commands, &Default::default())?;
            device.cmd_begin_rendering(commands, &rendering);
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, self.pipeline);
            device.cmd_bind_vertex_buffers(commands, 0, &[self.buffer], &[0]);
            device.cmd_set_viewport(commands, 0, &[viewport]);
            device.cmd_set_scissor(commands, 0, &[extent.into()]);
            device.cmd_draw(commands, 3, 1, 0, 0);
            device.cmd_end_rendering(commands);
            Ok(device.end_command_buffer(commands)?)
        }
    }

    /// Draws what was recorded, as seen from `camera`.
    pub fn submit(&mut self, camera: [f32; 2]) -> Result<()> {
        let commands = [self.commands];
        let batch = vk::SubmitInfo::default().command_buffers(&commands);
        // SAFETY: the recording waited for the last submission.
        unsafe {
            (*self.inputs).camera = camera;
            self.device.reset_fences(&[self.drawn])?;
            Ok(self.device.queue_submit(self.queue, &[batch], self.drawn)?)
        }
    }
}

impl Drop for Renderer {
    fn drop(&mut self) {
        let device = &self.device;
        // SAFETY: nothing is in use once the device is idle or lost.
        unsafe {
            let _ = device.device_wait_idle();
            device.destroy_pipeline(self.pipeline, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_buffer(self.buffer, None);
            device.free_memory(self.memory, None);
            device.destroy_fence(self.drawn, None);
            device.destroy_command_pool(self.pool, None);
            device.destroy_device(None);
        }
    }
}
