//! The simulator: counted time, its threads, and displays that can be made to fail.

use std::ffi::c_void;

use parking_lot::Mutex;
use strum::VariantArray;
use vline::sim::{Fault, Hiding, Simulator, Thread};
use vline::{FlipKind, Loss};
use vline_sim::Gpu;

use crate::boundary::*;
use crate::display::vline_timing;
use crate::handles::*;
use crate::pipeline::vline_state;
use crate::present::{VLINE_MAX_PLANES, vline_rect};
use crate::profile::{model_span, profile_or_ideal, vline_profile};

/// A counted clock, for testing a frame loop. It moves only while all of its threads wait, so an
/// hour takes a moment and each run is the same. Its threads take turns, and must not block on each
/// other by other means than a pipeline, an event or vline_thread_join.
pub struct vline_simulator {
    simulator: Simulator,
    /// C wants the time at which work ends, which the simulator's own fences keep to themselves.
    gpu: Mutex<Gpu>,
}

/// A thread of a simulator.
pub struct vline_thread(Thread<()>);

pub type vline_thread_body = Option<extern "C" fn(user: *mut c_void)>;

/// What can go wrong with a display. Those with a setting last until they are set again.
#[repr(C)]
#[derive(Clone, Copy, VariantArray)]
pub enum vline_fault_kind {
    /// This `share` of commits is refused as busy.
    BusyCommits,
    /// The next commit is refused for good.
    RejectCommit,
    /// The next commit takes `length_ns` longer.
    SlowCommit,
    /// The next flip's event never comes.
    LostFlipEvent,
    /// Flip events come `length_ns` later.
    SlowFlipEvents,
    /// This `share` of events has a timestamp of zero.
    ZeroTimestamps,
    /// No vblank event comes for `length_ns`.
    Silence,
    /// The last vblank event comes `count` times more.
    RepeatedVblanks,
    /// The scan pauses for `length_ns`.
    PhaseJump,
    /// Something else sets a mode of this `timing`.
    ModeChange,
    /// The display is lost, and goes into this `state`.
    Lose,
    /// It is back.
    Restore,
    /// The window is hidden, and the compositor keeps its commits.
    Hide,
    /// The window is hidden, and the compositor discards its commits.
    HideAndDiscard,
    /// The window is visible again.
    Show,
    /// The compositor needs `length_ns` from a commit to the screen.
    CompositorLatency,
    /// The compositor keeps a buffer for `length_ns` after it is replaced.
    SlowReleases,
}

/// A fault, and the one setting that its kind takes.
#[repr(C)]
pub struct vline_fault {
    struct_size: usize,
    kind: Enum<vline_fault_kind>,
    state: Enum<vline_state>,
    length_ns: Nanos,
    /// From 0 to 1.
    share: f64,
    count: u16,
    timing: vline_timing,
}

fn fault_from(fault: &vline_fault) -> Result<Fault> {
    use vline_fault_kind as Kind;
    let length = model_span(field!(fault.length_ns)?.as_nanos(), "fault.length_ns")?;
    if !(0.0..=1.0).contains(&fault.share) {
        return Err(Failure::invalid(format_args!("fault.share is {}; use 0 to 1", fault.share)));
    }
    Ok(match field!(fault.kind)? {
        Kind::BusyCommits => Fault::BusyCommits(fault.share),
        Kind::RejectCommit => Fault::RejectCommit,
        Kind::SlowCommit => Fault::SlowCommit(length),
        Kind::LostFlipEvent => Fault::LostFlipEvent,
        Kind::SlowFlipEvents => Fault::SlowFlipEvents(length),
        Kind::ZeroTimestamps => Fault::ZeroTimestamps(fault.share),
        Kind::Silence => Fault::Silence(length),
        Kind::RepeatedVblanks => Fault::RepeatedVblanks(fault.count.into()),
        Kind::PhaseJump => Fault::PhaseJump(length),
        Kind::ModeChange => Fault::ModeChange(field!(fault.timing)?),
        Kind::Lose => Fault::Lose(match field!(fault.state)? {
            vline_state::SwitchedAway => Loss::SwitchedAway,
            vline_state::Unplugged => Loss::Unplugged,
            vline_state::ScreenOff => Loss::ScreenOff,
            vline_state::Hidden => Loss::Hidden,
            vline_state::Removed => Loss::Removed,
            vline_state::Available | vline_state::Suspended => {
                return Err(Failure::invalid("fault.state is no loss; use one such as unplugged"));
            }
        }),
        Kind::Restore => Fault::Restore,
        Kind::Hide => Fault::Hide(Some(Hiding::KeepsCommits)),
        Kind::HideAndDiscard => Fault::Hide(Some(Hiding::DiscardsCommits)),
        Kind::Show => Fault::Hide(None),
        Kind::CompositorLatency => Fault::CompositorLatency(length),
        Kind::SlowReleases => Fault::SlowReleases(length),
    })
}

/// The truth about a simulated display.
#[repr(C)]
#[derive(Default)]
pub struct vline_picture {
    struct_size: usize,
    /// The frame on screen, or VLINE_NULL_TOKEN for black.
    token: vline_token,
    /// When its first line was scanned.
    since_ns: i64,
    next_refresh_ns: i64,
    /// How many commits the driver has been given, refused ones included.
    commits: u64,
    /// Its planes, from the bottom.
    plane_count: usize,
    sources: [vline_rect; VLINE_MAX_PLANES],
    destinations: [vline_rect; VLINE_MAX_PLANES],
    is_torn: bool,
}

growable!(vline_fault, vline_picture);

/// Makes a simulator with the calling thread in it.
#[unsafe(no_mangle)]
pub extern "C" fn vline_simulator_create(simulator: New<vline_simulator>) -> vline_result {
    call!(|simulator| {
        simulator.put(vline_simulator { simulator: Simulator::new(), gpu: Mutex::default() });
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn vline_simulator_destroy(simulator: Option<Box<vline_simulator>>) {
    destroy(simulator);
}

/// Makes a display, and the handle by which a test watches it and makes it fail. `profile` and
/// `monitor` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vline_simulator_open_display(
    simulator: Option<&vline_simulator>,
    profile: OrNull<In<vline_profile>>,
    display: New<vline_display>,
    monitor: OrNull<New<vline_monitor>>,
) -> vline_result {
    call!(|simulator, profile, display, monitor| {
        let made = simulator.simulator.display(profile_or_ideal(profile)?);
        display.put(made.0);
        monitor.put(made.1);
        Ok(())
    })
}

/// Lets time pass, to stand in for the calling thread's work.
#[unsafe(no_mangle)]
pub extern "C" fn vline_simulator_sleep(
    simulator: Option<&vline_simulator>,
    length_ns: Nanos,
) -> vline_result {
    call!(|simulator, length_ns| Ok(simulator.simulator.sleep(length_ns)?))
}

/// Queues work on the GPU, behind any that is still running, and gives the time for its fence.
#[unsafe(no_mangle)]
pub extern "C" fn vline_simulator_run_gpu(
    simulator: Option<&vline_simulator>,
    length_ns: Nanos,
    end_ns: Out<i64>,
) -> vline_result {
    call!(|simulator, length_ns, end_ns| {
        end_ns.put(simulator.gpu.lock().submit(simulator.simulator.now(), length_ns).as_nanos());
        Ok(())
    })
}

/// Starts a thread in the simulator. It first runs when the calling thread waits.
#[unsafe(no_mangle)]
pub extern "C" fn vline_simulator_spawn(
    simulator: Option<&vline_simulator>,
    body: vline_thread_body,
    user: User,
    thread: New<vline_thread>,
) -> vline_result {
    call!(|simulator, body, thread| {
        thread.put(vline_thread(simulator.simulator.spawn(move || body(user.get()))));
        Ok(())
    })
}

/// Waits until a thread has ended, and destroys its handle.
#[unsafe(no_mangle)]
pub extern "C" fn vline_thread_join(thread: Option<Box<vline_thread>>) -> vline_result {
    call!(|thread| Ok(thread.0.join()?))
}

#[unsafe(no_mangle)]
pub extern "C" fn vline_monitor_destroy(monitor: Option<Box<vline_monitor>>) {
    destroy(monitor);
}

/// Makes something go wrong from now on.
#[unsafe(no_mangle)]
pub extern "C" fn vline_monitor_inject(
    monitor: Option<&vline_monitor>,
    fault: In<vline_fault>,
) -> vline_result {
    call!(|monitor, fault| fault_from(&fault).map(|fault| monitor.inject(fault)))
}

#[unsafe(no_mangle)]
pub extern "C" fn vline_monitor_get_picture(
    monitor: Option<&vline_monitor>,
    picture: Fill<vline_picture>,
) -> vline_result {
    call!(|monitor, picture| {
        let mut truth = vline_picture {
            next_refresh_ns: monitor.next_refresh().as_nanos(),
            commits: monitor.commits(),
            ..Default::default()
        };
        if let Some(shown) = monitor.picture() {
            truth.token = shown.token.map(Into::into).unwrap_or_default();
            truth.since_ns = shown.since.as_nanos();
            truth.is_torn = shown.kind == FlipKind::Torn;
            truth.plane_count = shown.layers.len();
            for (index, layer) in shown.layers.iter().enumerate() {
                truth.sources[index] = layer.source.into();
                truth.destinations[index] = layer.destination.into();
            }
        }
        picture.put(truth);
        Ok(())
    })
}
