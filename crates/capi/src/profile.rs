//! Models of monitors and drivers, for the virtual display and the simulator.

use strum::VariantArray;
use vline::sim::{Flips, Profile};
use vline::{Route, Span};

use crate::boundary::*;
use crate::display::{vline_route, vline_timing};
use crate::present::VLINE_MAX_PLANES;

/// A driver that can be modelled.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, VariantArray)]
pub enum vline_model {
    /// Exact timestamps, prompt events and commits of 0.1 ms.
    Ideal,
    Amdgpu,
    I915,
    /// No vblank events.
    Nvidia,
    NvidiaWithVblank,
    /// Flips complete at once, as on virtio-gpu, bochs and evdi.
    Immediate,
    /// A window under a compositor that repaints 7 ms before each refresh.
    Compositor,
    /// An output of which only the vblanks are seen.
    Observed,
}

impl From<vline_model> for Profile {
    fn from(model: vline_model) -> Self {
        match model {
            vline_model::Ideal => Self::ideal(),
            vline_model::Amdgpu => Self::amdgpu(),
            vline_model::I915 => Self::i915(),
            vline_model::Nvidia => Self::nvidia(),
            vline_model::NvidiaWithVblank => Self::nvidia_with_vblank(),
            vline_model::Immediate => Self::immediate(),
            vline_model::Compositor => Self::compositor(),
            vline_model::Observed => Self::observed(),
        }
    }
}

/// A monitor and its driver. Start from vline_profile_get, and change what matters.
#[repr(C)]
pub struct vline_profile {
    struct_size: usize,
    /// It gives the driver its name.
    model: Enum<vline_model>,
    route: Enum<vline_route>,
    /// The height is the timing's visible lines.
    width: u32,
    plane_count: u32,
    timing: vline_timing,
    /// The true length of a refresh over the stated one.
    refresh_error: f64,
    /// The longest refresh, or 0 without variable refresh.
    longest_refresh_ns: i64,
    /// How long a commit takes to reach the hardware, and up to how much more in a compositor.
    commit_time_ns: i64,
    commit_jitter_ns: i64,
    /// How long after a refresh's first line its events arrive. Negative is before.
    event_delay_ns: i64,
    least_timestamp_error_ns: i64,
    most_timestamp_error_ns: i64,
    /// Seeds the jitter and the random faults.
    seed: u64,
    flips_at_once: bool,
    first_commit_at_once: bool,
    has_vblank_events: bool,
    can_scale: bool,
    can_tear: bool,
    /// The first torn flip after a synchronized one waits for the refresh.
    first_tear_waits: bool,
    /// It offers tearing or variable refresh, but does not carry that out.
    refuses_tears: bool,
    ignores_variable_refresh: bool,
    /// A compositor's feedback states the refresh.
    states_refresh: bool,
}

growable!(vline_profile);

/// A time within a model. Far longer ones would only stall it.
pub fn model_span(nanos: i64, name: &str) -> Result<Span> {
    let span = Span::from_nanos(nanos);
    (span.abs() <= Span::from_secs(3600))
        .then_some(span)
        .ok_or_else(|| Failure::invalid(format_args!("{name} is {span}; use at most an hour")))
}

pub fn profile_or_ideal(given: Option<vline_profile>) -> Result<Profile> {
    let Some(profile) = given else { return Ok(Profile::ideal()) };
    let span = |nanos| model_span(nanos, "a time in the profile");
    let require = |holds: bool, rule| {
        holds.then_some(()).ok_or_else(|| Failure::invalid(format_args!("a profile needs {rule}")))
    };
    let mut made = Profile::from(field!(profile.model)?);
    made.route = match field!(profile.route)? {
        vline_route::Direct => Route::Direct,
        vline_route::Composited => Route::Composited,
        vline_route::Observed => Route::Observed,
    };
    made.width = profile.width;
    made.planes = profile.plane_count as usize;
    made.timing = field!(profile.timing)?;
    made.refresh_error = profile.refresh_error;
    made.longest_refresh = Some(span(profile.longest_refresh_ns)?).filter(|&s| s != Span::ZERO);
    made.commit_time = span(profile.commit_time_ns)?;
    made.commit_jitter = span(profile.commit_jitter_ns)?;
    made.event_delay = span(profile.event_delay_ns)?;
    made.timestamp_error =
        span(profile.least_timestamp_error_ns)?..=span(profile.most_timestamp_error_ns)?;
    made.seed = profile.seed;
    made.flips = if profile.flips_at_once { Flips::AtOnce } else { Flips::AtRefresh };
    made.first_commit_at_once = profile.first_commit_at_once;
    made.vblank_events = profile.has_vblank_events;
    made.scaling = profile.can_scale;
    made.tearing = profile.can_tear;
    made.first_tear_waits = profile.first_tear_waits;
    made.refuses_tears = profile.refuses_tears;
    made.ignores_variable_refresh = profile.ignores_variable_refresh;
    made.states_refresh = profile.states_refresh;

    require((1..=VLINE_MAX_PLANES).contains(&made.planes), "a plane_count of 1 to 4")?;
    require((0.5..=2.0).contains(&made.refresh_error), "a refresh_error of 0.5 to 2")?;
    require(!made.timestamp_error.is_empty(), "its least timestamp error first")?;
    require(made.commit_time.min(made.commit_jitter) >= Span::ZERO, "commit times from 0 up")?;
    let stretches = made.longest_refresh.is_none_or(|longest| longest >= made.timing.refresh);
    require(stretches, "a longest refresh that is no shorter than the mode's")?;
    Ok(made)
}

/// Gives a driver's profile. A size of 0 by 0 is 1920 by 1080, and a rate of 0 is 60 Hz.
#[unsafe(no_mangle)]
pub extern "C" fn vline_profile_get(
    model: Enum<vline_model>,
    width: u32,
    height: u32,
    hertz: f64,
    profile: Fill<vline_profile>,
) -> vline_result {
    call!(|model, profile| {
        let mut made = Profile::from(model);
        if (width, height) != (0, 0) {
            made = made.sized(width, height);
        }
        if hertz != 0.0 {
            made = made.at_hz(hertz);
        }
        profile.put(vline_profile {
            struct_size: 0,
            model: model.into(),
            route: vline_route::from(made.route).into(),
            width: made.width,
            plane_count: made.planes as u32,
            timing: made.timing.into(),
            refresh_error: made.refresh_error,
            longest_refresh_ns: made.longest_refresh.map_or(0, Span::as_nanos),
            commit_time_ns: made.commit_time.as_nanos(),
            commit_jitter_ns: made.commit_jitter.as_nanos(),
            event_delay_ns: made.event_delay.as_nanos(),
            least_timestamp_error_ns: made.timestamp_error.start().as_nanos(),
            most_timestamp_error_ns: made.timestamp_error.end().as_nanos(),
            seed: made.seed,
            flips_at_once: made.flips == Flips::AtOnce,
            first_commit_at_once: made.first_commit_at_once,
            has_vblank_events: made.vblank_events,
            can_scale: made.scaling,
            can_tear: made.tearing,
            first_tear_waits: made.first_tear_waits,
            refuses_tears: made.refuses_tears,
            ignores_variable_refresh: made.ignores_variable_refresh,
            states_refresh: made.states_refresh,
        });
        Ok(())
    })
}
