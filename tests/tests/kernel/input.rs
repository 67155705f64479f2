//! uinput devices, read at the origin and the latch (N1).

use std::path::PathBuf;

use evdev::uinput::{VirtualDevice, VirtualDeviceBuilder};
use evdev::{AbsInfo, AbsoluteAxisEvent, AttributeSet, KeyEvent, PropType, UinputAbsSetup};
use vline::{Loss, Schedule, Span, Time};
use vline_input::{AbsoluteAxisCode as Abs, Change, Error, Inputs, KeyCode, Kind, Sample};
use vline_tests::{Rig, VKMS, World, assert_is, assert_near, ms, us};

use crate::support::*;
use crate::terminal::{Keyboard, switch_to};

const SOUTH: KeyCode = KeyCode::BTN_SOUTH;
const EAST: KeyCode = KeyCode::BTN_EAST;
/// The kernel stamps an event inside the write, and to the microsecond.
const STAMP_TOLERANCE: Span = us(50);

pub struct Gamepad {
    device: VirtualDevice,
    pub path: PathBuf,
}

impl Gamepad {
    pub fn plug() -> Self {
        Self::with(&[(Abs::ABS_X, 30_000)])
    }

    fn with(axes: &[(Abs, i32)]) -> Self {
        let builder = VirtualDevice::builder().unwrap().name("pad");
        Self::build(builder.with_keys(&AttributeSet::from_iter([SOUTH, EAST])).unwrap(), axes)
    }

    fn build(mut builder: VirtualDeviceBuilder<'_>, axes: &[(Abs, i32)]) -> Self {
        for &(axis, maximum) in axes {
            let setup = UinputAbsSetup::new(axis, AbsInfo::new(0, 0, maximum, 0, 0, 0));
            builder = builder.with_absolute_axis(&setup).unwrap();
        }
        let mut device = builder.build().unwrap();
        let path = device.enumerate_dev_nodes_blocking().unwrap().next().unwrap().unwrap();
        Self { device, path }
    }

    fn button(&mut self, key: KeyCode, value: i32) {
        self.device.emit(&[*KeyEvent::new(key, value)]).unwrap();
    }

    pub fn tap(&mut self, key: KeyCode) {
        self.button(key, 1);
        self.button(key, 0);
    }

    /// Returns the time of the move.
    fn axis(&mut self, axis: Abs, position: i32) -> Time {
        let now = vline::now();
        self.device.emit(&[*AbsoluteAxisEvent::new(axis, position)]).unwrap();
        now
    }

    /// More than the kernel's queue holds.
    fn flood(&mut self) -> Vec<Time> {
        (1..=2000).map(|position| self.axis(Abs::ABS_X, position)).collect()
    }
}

fn running() -> Rig {
    let rig = rig_on(VKMS);
    assert_runs(&rig);
    rig
}

/// One frame's samples, and how many its record has counted.
fn frame(inputs: &mut Inputs, rig: &Rig) -> (Vec<Sample>, u32) {
    let frame = rig.wait_origin().unwrap();
    let samples = inputs.drain(rig, frame.token()).unwrap().to_vec();
    (samples, rig.record(rig.show(frame)).input.map_or(0, |input| input.count))
}

pub fn changes(inputs: &mut Inputs, rig: &Rig) -> Vec<Change> {
    frame(inputs, rig).0.iter().map(|sample| sample.change).collect()
}

/// A gamepad whose first samples have been taken.
fn opened(pad: &Gamepad, rig: &Rig) -> Inputs {
    let mut inputs = Inputs::new().unwrap();
    inputs.open(&pad.path).unwrap();
    assert_eq!(changes(&mut inputs, rig)[..2], [Change::Plugged, Change::Absolute(Abs::ABS_X, 0)]);
    inputs
}

#[test]
fn a_path_that_is_no_input_device_is_refused() {
    let mut inputs = Inputs::new().unwrap();
    assert_is!(inputs.open("/dev/input/event9999"), Err(Error::NoDevice { .. }));
    assert_is!(inputs.open("/dev/null"), Err(Error::NotAnInput { .. }));
    assert_is!(inputs.open("/"), Err(Error::NotAnInput { .. }));
    assert_is!(inputs.adopt(std::io::pipe().unwrap().0.into()), Err(Error::NotAnInput { .. }));
    assert_eq!(inputs.devices().count(), 0);
}

guest_tests! {
    fn input_to_screen_times_match_the_injected_ones() {
        for uses_latch in [false, true] {
            let (rig, mut pad) = (rig_on(VKMS), Gamepad::plug());
            rig.start(1, ms(8));
            if uses_latch {
                rig.schedule_frame_event(Schedule::latch(ms(13))).unwrap();
            }
            let mut inputs = opened(&pad, &rig);
            let player = World::Kernel.spawn(move || {
                let moves = (1..=200).map(|position| {
                    sleep(us(7_300));
                    pad.axis(Abs::ABS_X, position)
                });
                (moves.collect::<Vec<_>>(), pad)
            });
            let mut frames = Vec::new();
            for _ in 0..100 {
                let frame = rig.wait_origin().unwrap();
                if uses_latch {
                    rig.wait_latch(&frame).unwrap();
                }
                let samples = inputs.drain(&rig, frame.token()).unwrap().to_vec();
                frames.push((samples, vline::now(), rig.show(frame)));
            }

            let (injected, _pad) = player.join();
            let (mut injected, mut worst) = (injected.into_iter().zip(1..201), Span::ZERO);
            for (samples, drained, token) in frames.into_iter().filter(|(s, ..)| !s.is_empty()) {
                let moves: Vec<_> = injected.by_ref().take(samples.len()).collect();
                for (sample, &(at, position)) in samples.iter().zip(&moves) {
                    assert_eq!(sample.change, Change::Absolute(Abs::ABS_X, position));
                    assert_near!(sample.age.unwrap(), drained - at, STAMP_TOLERANCE);
                }
                let (record, shown) = (rig.record(token), rig.shown(token).at);
                let input = record.input.unwrap();
                assert_eq!(input.count as usize, moves.len());
                for (counted, (at, _)) in [(input.oldest, moves[0]), (input.newest, moves[moves.len() - 1])] {
                    worst = worst.max((counted - at).abs());
                }
                // A move comes every 7.3 ms, and is read 8.7 ms or 3.7 ms before the screen.
                let lead = rig.refresh() - ms(if uses_latch { 13 } else { 8 });
                assert!(shown - input.newest > lead - rig.tolerance());
                assert!(injected.len() == 0 || shown - input.newest < lead + ms(8));
            }
            println!("200 moves, worst error in input-to-screen time {worst}");
            assert!(injected.len() == 0 && worst <= STAMP_TOLERANCE);
        }
    }

    fn an_overrun_leaves_the_state_right_and_counts_no_made_up_time() {
        let (rig, mut pad) = (running(), Gamepad::plug());
        let mut inputs = opened(&pad, &rig);
        pad.button(SOUTH, 1);
        assert_eq!(changes(&mut inputs, &rig), [Change::Pressed(SOUTH)]);
        pad.button(SOUTH, 0);
        pad.button(EAST, 1);
        let moves = pad.flood();

        let (samples, counted) = frame(&mut inputs, &rig);
        let (timed, found): (Vec<Sample>, Vec<_>) = samples.iter().partition(|s| s.time.is_some());
        let found: Vec<_> = found.iter().map(|sample| sample.change).collect();
        assert_eq!(found, [Change::Overrun, Change::Released(SOUTH), Change::Pressed(EAST)]);
        assert_eq!(counted as usize, timed.len());
        assert_eq!(timed.last().unwrap().change, Change::Absolute(Abs::ABS_X, 2000));
        for (sample, &at) in timed.iter().rev().zip(moves.iter().rev()) {
            assert_near!(sample.time.unwrap(), at, STAMP_TOLERANCE);
        }
        pad.button(EAST, 0);
        assert_eq!(changes(&mut inputs, &rig), [Change::Released(EAST)]);
    }

    fn a_finger_that_is_lifted_during_an_overrun_does_not_stick() {
        let (slot, finger) = (Abs::ABS_MT_SLOT, Abs::ABS_MT_TRACKING_ID);
        let mut pad = Gamepad::with(&[(Abs::ABS_X, 30_000), (slot, 1), (finger, 100)]);
        let rig = running();
        let mut inputs = opened(&pad, &rig);
        for (axis, value) in [(finger, 7), (slot, 1), (finger, 8), (slot, 0), (finger, -1)] {
            pad.axis(axis, value);
        }
        pad.flood();
        let restated = [(slot, 0), (finger, -1), (slot, 1), (finger, 8), (slot, 0)];
        let restated = restated.map(|(axis, value)| Change::Absolute(axis, value));
        assert!(changes(&mut inputs, &rig).ends_with(&restated));
    }

    fn a_controller_whose_axes_run_into_the_touch_codes_stays_plugged() {
        let last = Abs(0x3f);
        let mut pad = Gamepad::with(&[(Abs::ABS_X, 30_000), (Abs::ABS_MT_SLOT, 1), (last, 255)]);
        let rig = running();
        let mut inputs = opened(&pad, &rig);
        pad.axis(last, 9);
        assert_eq!(changes(&mut inputs, &rig), [Change::Absolute(last, 9)]);
    }

    fn pedals_count_as_a_gamepad_and_motion_sensors_do_not() {
        let named = |name| VirtualDevice::builder().unwrap().name(name);
        let sensing = AttributeSet::from_iter([PropType::ACCELEROMETER]);
        let _plugged = [named("pedals"), named("sensors").with_properties(&sensing).unwrap()]
            .map(|builder| Gamepad::build(builder, &[(Abs::ABS_X, 255), (Abs::ABS_RZ, 255)]));
        let inputs = Inputs::open_all(&[Kind::Gamepad]).unwrap();
        assert_eq!(Vec::from_iter(inputs.devices().map(|(_, device)| &device.name)), ["pedals"]);
    }

    fn a_gamepad_is_found_survives_an_unplug_and_is_found_again() {
        let (rig, mut keyboard, mut pad) = (running(), Keyboard::plug(), Gamepad::plug());
        let listed: Vec<_> = vline_input::list_devices().unwrap().into_iter().flatten().collect();
        let kinds = |name| &listed.iter().find(|device| device.name == name).unwrap().kinds;
        assert_eq!((kinds("pad"), kinds("keyboard")), (&vec![Kind::Gamepad], &vec![Kind::Keyboard]));

        pad.button(SOUTH, 1);
        let mut inputs = Inputs::open_all(&[Kind::Gamepad]).unwrap();
        let first = inputs.open(&pad.path).unwrap();
        assert_eq!(inputs.device(first).unwrap().axes[0].maximum, 30_000);
        keyboard.chord(&[KeyCode::KEY_LEFTSHIFT]);
        let plugged = [Change::Plugged, Change::Pressed(SOUTH), Change::Absolute(Abs::ABS_X, 0)];
        assert_eq!(changes(&mut inputs, &rig), plugged);
        drop(pad);
        assert_eq!(changes(&mut inputs, &rig), [Change::Released(SOUTH), Change::Unplugged]);
        assert_eq!((inputs.devices().count(), frame(&mut inputs, &rig)), (0, (vec![], 0)));

        let mut pad = Gamepad::plug();
        eventually(|| changes(&mut inputs, &rig).contains(&Change::Plugged));
        pad.button(EAST, 1);
        let (samples, counted) = frame(&mut inputs, &rig);
        assert_eq!((samples[0].change, counted), (Change::Pressed(EAST), 1));
        assert_ne!(samples[0].device, first);
        inputs.close(samples[0].device);
        assert_eq!(changes(&mut inputs, &rig), [Change::Released(EAST), Change::Unplugged]);
    }

    fn one_pipelines_suspend_costs_another_no_input() {
        let (rigs, mut pad) = ([running(), vline_tests::virtual_rig()], Gamepad::plug());
        let mut inputs = opened(&pad, &rigs[0]);
        rigs[1].start(1, ms(8));
        rigs[1].suspend().unwrap();
        rigs[1].resume();
        changes(&mut inputs, &rigs[1]);
        for rig in rigs.iter().cycle().take(4) {
            pad.tap(SOUTH);
            assert_eq!(changes(&mut inputs, rig), [Change::Pressed(SOUTH), Change::Released(SOUTH)]);
        }
    }

    fn two_devices_come_in_order_of_time_and_a_bad_token_loses_nothing() {
        let (rig, mut pads) = (running(), [Gamepad::plug(), Gamepad::plug()]);
        let mut inputs = Inputs::open_all(&[Kind::Gamepad]).unwrap();
        changes(&mut inputs, &rig);
        for position in 1..=6 {
            pads[position as usize % 2].axis(Abs::ABS_X, position);
            sleep(us(10));
        }
        let other = vline_tests::virtual_rig();
        other.start(1, ms(8));
        assert_is!(inputs.drain(&rig, other.frame(ms(1))), Err(vline::Error::UnknownFrame(_)));
        let moves = [1, 2, 3, 4, 5, 6].map(|position| Change::Absolute(Abs::ABS_X, position));
        assert_eq!(changes(&mut inputs, &rig), moves);
    }

    fn what_is_done_on_another_terminal_is_not_played_back() {
        let (rig, mut pad) = (running(), Gamepad::plug());
        let mut inputs = opened(&pad, &rig);
        let earlier = rig.frame(ms(1));
        assert_stops_the_loop(&rig, Loss::SwitchedAway, || switch_to(2));
        pad.tap(SOUTH);
        assert_is!(inputs.drain(&rig, earlier), Ok([]));
        pad.tap(SOUTH);
        pad.button(EAST, 1);
        switch_to(1);
        assert_runs(&rig);
        let (samples, counted) = frame(&mut inputs, &rig);
        assert_is!(&samples[..], [Sample { change: Change::Pressed(EAST), time: None, .. }]);
        assert_eq!(counted, 0);
    }

    fn a_drain_allocates_nothing() {
        let (rig, mut pad) = (running(), Gamepad::plug());
        let mut inputs = opened(&pad, &rig);
        for round in 0..20 {
            pad.tap(SOUTH);
            if round == 10 {
                pad.flood();
            }
            let frame = rig.wait_origin().unwrap();
            let drain = || assert!(inputs.drain(&rig, frame.token()).unwrap().len() >= 2);
            assert_eq!(allocation_counter::measure(drain).count_total, 0);
            rig.show(frame);
        }
    }
}
