//! Opening a display, and asking what it is.

use std::ffi::c_char;

use strum::VariantArray;
use vline::kms::{Device, Mode, ModeChoice};
use vline::{Display, Modifier, PlaneFormat, Route, Span, Timing};

use crate::boundary::*;
use crate::handles::*;
use crate::profile::{profile_or_ideal, vline_profile};

/// The mode to run an output in. All zeros keep the current mode, or else take the preferred one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct vline_mode_choice {
    /// Both 0 for the size of the default mode.
    width: u32,
    height: u32,
    /// The listed rate that is nearest, within 1 %. 0 is the nearest to the default mode's.
    hertz: f64,
    /// Makes a timing that the monitor need not list. It needs the size and the rate.
    custom: bool,
}

impl Argument for vline_mode_choice {
    type Checked = ModeChoice;

    fn check(self, _: &str) -> Result<ModeChoice> {
        let size = Some((self.width, self.height)).filter(|&size| size != (0, 0));
        Ok(match (size, Some(self.hertz).filter(|&hertz| hertz != 0.0)) {
            _ if self.custom => {
                ModeChoice::Exact(Mode::custom(self.width, self.height, self.hertz)?)
            }
            (None, None) => ModeChoice::Default,
            (size, hertz) => ModeChoice::Listed { size, hertz },
        })
    }
}

/// The timing of a mode.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct vline_timing {
    refresh_ns: i64,
    /// Scanlines in one refresh, blanking included.
    total_lines: u32,
    visible_lines: u32,
}

impl From<Timing> for vline_timing {
    fn from(Timing { refresh, total_lines, visible_lines }: Timing) -> Self {
        Self { refresh_ns: refresh.as_nanos(), total_lines, visible_lines }
    }
}

impl Argument for vline_timing {
    type Checked = Timing;

    fn check(self, _: &str) -> Result<Timing> {
        let Self { refresh_ns, total_lines, visible_lines } = self;
        let timing = Timing { refresh: Span::from_nanos(refresh_ns), total_lines, visible_lines };
        Ok(timing.is_possible().then_some(timing).ok_or(vline::Error::ImpossibleTiming(timing))?)
    }
}

/// Which KMS output to take.
#[repr(C)]
pub struct vline_display_options<'a> {
    struct_size: usize,
    /// A card such as "/dev/dri/card0". With neither this nor a device, every card is tried.
    path: OrNull<FileName<'a>>,
    /// An open card, in place of a path. Each of its outputs can have a pipeline.
    device: Option<&'a vline_device>,
    /// A connector of that card, such as "DP-2". NULL is the first free one with a monitor.
    connector: OrNull<Text<'a>>,
    mode: vline_mode_choice,
    /// How long to keep trying while there is no card or monitor, or another program holds it.
    timeout_ns: Nanos,
}

/// How frames reach a display.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, VariantArray)]
pub enum vline_route {
    /// vline commits buffers to the driver.
    Direct,
    /// Through a compositor.
    Composited,
    /// By the program's own means. Only refreshes are known.
    Observed,
}

impl From<Route> for vline_route {
    fn from(route: Route) -> Self {
        match route {
            Route::Direct => Self::Direct,
            Route::Composited => Self::Composited,
            Route::Observed => Self::Observed,
        }
    }
}

/// What a display is and can do, in its current mode.
#[repr(C)]
pub struct vline_display_info {
    struct_size: usize,
    /// Such as "/dev/dri/card0:DP-2", "virtual" or "simulator".
    name: [c_char; 256],
    driver: [c_char; 64],
    /// The numbers of its DRM node if it imports dma-bufs, or else 0.
    device_major: u32,
    device_minor: u32,
    width: u32,
    height: u32,
    timing: vline_timing,
    /// The longest refresh that it can stretch to, or 0 without variable refresh.
    longest_refresh_ns: i64,
    /// How long before blanking a commit is first assumed to be needed.
    commit_margin_ns: i64,
    plane_count: usize,
    route: vline_route,
    has_vblank_events: bool,
    can_tear: bool,
}

/// A DRM_FORMAT_* code, and a memory layout in which a plane can show it.
#[repr(C)]
pub struct vline_plane_format {
    format: u32,
    /// DRM_FORMAT_MOD_INVALID if the driver knows no modifiers.
    modifier: u64,
}

growable!(vline_display_options<'_>, vline_display_info);

/// Takes a KMS output. With NULL options that is the first which has a monitor and which no other
/// program holds. It never falls back to a virtual display.
#[unsafe(no_mangle)]
pub extern "C" fn vline_display_open(
    options: In<vline_display_options>,
    display: New<vline_display>,
) -> vline_result {
    call!(|display| {
        let options = options.or_default("options")?;
        let (path, connector) = (field!(options.path)?, field!(options.connector)?);
        let (mode, timeout) = (field!(options.mode)?, field!(options.timeout_ns)?);
        let open: &dyn Fn() -> _ = match (path, options.device) {
            (Some(path), None) => {
                &move || Display::open_output(&Device::open(path)?, connector, mode)
            }
            (None, Some(device)) => &move || Display::open_output(device, connector, mode),
            (None, None) if connector.is_none() => &|| Display::open_first(mode),
            _ => return Err(Failure::invalid("name the card once: by a path or by a device")),
        };
        display.create(Display::wait_to_open(timeout, open))
    })
}

/// Takes the first free output of a card that the caller has opened or leased.
#[unsafe(no_mangle)]
pub extern "C" fn vline_display_open_fd(fd: Fd, display: New<vline_display>) -> vline_result {
    call!(|fd, display| display.create(Display::adopt(duplicate(fd)?)))
}

/// Makes a model of a display on the real clock. It shows nothing, and needs no hardware. A NULL
/// profile is 1080p at 60 Hz.
#[unsafe(no_mangle)]
pub extern "C" fn vline_display_open_virtual(
    profile: OrNull<In<vline_profile>>,
    display: New<vline_display>,
) -> vline_result {
    call!(|profile, display| display.create(profile_or_ideal(profile).map(Display::open_virtual)))
}

/// Follows the refreshes of an output that another program drives, for vline_pipeline_present_by.
/// A NULL connector is the card's first that shows a picture, and a NULL path any card's.
#[unsafe(no_mangle)]
pub extern "C" fn vline_display_observe(
    path: OrNull<FileName>,
    connector: OrNull<Text>,
    display: New<vline_display>,
) -> vline_result {
    call!(|path, connector, display| match (path, connector) {
        (Some(path), _) => display.create(Display::observe(path, connector)),
        (None, None) => display.create(Display::observe_default()),
        (None, Some(_)) => Err(Failure::invalid("a connector needs the path of its card")),
    })
}

/// Gives back a display that no pipeline has taken.
#[unsafe(no_mangle)]
pub extern "C" fn vline_display_destroy(display: Option<Box<vline_display>>) {
    destroy(display);
}

/// This allocates. In the frame loop, vline_pipeline_get_status has the size.
#[unsafe(no_mangle)]
pub extern "C" fn vline_display_get_info(
    display: Option<&vline_display>,
    info: Fill<vline_display_info>,
) -> vline_result {
    call!(|display, info| {
        let vline::DisplayInfo { name, driver, device, size, timing, capabilities, planes } =
            display.info();
        let (device_major, device_minor) = device.unwrap_or_default();
        info.put(vline_display_info {
            struct_size: 0,
            name: chars(&name),
            driver: chars(&driver),
            device_major,
            device_minor,
            width: size.0,
            height: size.1,
            timing: timing.into(),
            longest_refresh_ns: capabilities.longest_refresh.map_or(0, Span::as_nanos),
            commit_margin_ns: capabilities.commit_margin.as_nanos(),
            plane_count: planes.len(),
            route: capabilities.route.into(),
            has_vblank_events: capabilities.vblank_events,
            can_tear: capabilities.tearing,
        });
        Ok(())
    })
}

/// Lists what a plane can show. Plane 0 is the bottom one.
#[unsafe(no_mangle)]
pub extern "C" fn vline_display_get_formats(
    display: Option<&vline_display>,
    plane: usize,
    formats: Room<vline_plane_format>,
    capacity: Count,
    count: Out<usize>,
) -> vline_result {
    call!(|display, count| {
        let planes = display.info().planes;
        let listed = planes.get(plane).ok_or_else(|| {
            Failure::invalid(format_args!("there is no plane {plane}; use one below plane_count"))
        })?;
        let pairs = listed.iter().flat_map(|&PlaneFormat { format, ref modifiers }| {
            let implicit = modifiers.is_empty().then_some(Modifier::Invalid);
            modifiers.iter().copied().chain(implicit).map(move |modifier| vline_plane_format {
                format: format as u32,
                modifier: modifier.into(),
            })
        });
        count.put(formats.fill(capacity, "formats", pairs)?);
        Ok(())
    })
}
