//! Switching virtual terminals under a running pipeline (W10).

use std::os::fd::AsFd;

use vline::kms::{self, Device};
use vline::{Display, Error, Loss, Unavailable};
use vline_tests::{VKMS, assert_is, ms};

use crate::card::{self, Forced, VIRTIO, is_master, open_file, shows_console};
use crate::support::*;
use crate::terminal::{self, Keyboard, switch_to};

guest_tests! {
    fn ctrl_alt_f2_shows_that_console_and_the_pipeline_goes_on_afterwards() {
        let (rig, mut keyboard) = (rig_on(VKMS), Keyboard::plug());
        for assert_lost in BOTH_STATES {
            assert_lost(&rig, Loss::SwitchedAway, &mut || keyboard.switch_to(2));
            assert!(shows_console(VKMS));
            keyboard.assert_types();
            keyboard.switch_to(1);
            assert_runs(&rig);
            assert!(!shows_console(VKMS));
        }
    }

    fn a_compositor_can_take_the_display_the_moment_that_its_terminal_is_in_front() {
        let device = Device::open(VKMS).unwrap();
        let rig = rig_of(Display::open_output(&device, None, tiny(60.0)));
        for round in 0..10 {
            assert_runs(&rig);
            rig.frame(ms(round));
            switch_to(2);
            let compositor = open_file(VKMS);
            assert!(is_master(&compositor));
            let other = Device::adopt(compositor.into()).unwrap();
            drop(other.open_output(None, tiny(50.0)).unwrap());
            drop(other);
            switch_to(1);
            eventually(|| is_master(&device));
        }
    }

    fn nothing_takes_the_display_while_another_terminal_is_in_front() {
        let device = Device::open(VKMS).unwrap();
        let rig = rig_of(Display::open_output(&device, None, tiny(60.0)));
        rig.suspend().unwrap();
        switch_to(2);
        assert!(shows_console(VKMS));
        rig.resume();
        sleep(SECOND);
        assert_eq!(rig.availability(), Err(Unavailable::Lost(Loss::SwitchedAway)));
        assert_is!(rig.set_mode(tiny(50.0)), Err(Error::Unavailable(_)));
        assert_is!(Display::open(VIRTIO), Err(Error::Kms(kms::Error::SessionInactive { .. })));
        assert!(!is_master(&device) && shows_console(VKMS));
        drop(rig);
        assert!(shows_console(VKMS));
        switch_to(1);
    }

    fn both_outputs_of_a_device_come_back() {
        let (_second, device) = (Forced::new(VIRTIO, 1, "on"), Device::open(VIRTIO).unwrap());
        let rigs = [60.0, 100.0].map(|hz| rig_of(Display::open_output(&device, None, tiny(hz))));
        let modes = || device.connectors().unwrap().iter().map(|c| c.current_mode).collect();
        let before: Vec<_> = modes();
        switch_to(2);
        assert_ne!(modes(), before);
        switch_to(1);
        eventually(|| modes() == before);
        rigs.iter().for_each(assert_runs);
    }

    fn a_terminal_that_another_program_manages_is_followed_all_the_same() {
        terminal::set_graphics(1, true);
        let rig = rig_on(VKMS);
        terminal::set_graphics(1, false);
        eventually(|| !shows_console(VKMS));
        assert_stops_the_loop(&rig, Loss::SwitchedAway, || switch_to(2));
        assert!(shows_console(VKMS) && is_master(open_file(VKMS)));
        switch_to(1);
        assert_runs(&rig);
    }

    fn another_master_that_comes_and_goes_between_two_looks_is_noticed() {
        let file = open_file(VKMS);
        let device = Device::adopt(file.try_clone().unwrap().into()).unwrap();
        let rig = rig_of(Display::open_output(&device, None, tiny(60.0)));
        let (before, interruptions) = (card::checksum(&device), rig.interruptions());
        let intruder = Device::open(VKMS).unwrap();
        // Suspended, the pipeline does not look at all.
        rig.suspend().unwrap();
        drm_ffi::auth::release_master(file.as_fd()).unwrap();
        let _left_behind = intruder.open_output(None, tiny(50.0)).unwrap();
        intruder.release_master().unwrap();
        drm_ffi::auth::acquire_master(file.as_fd()).unwrap();
        rig.resume();
        eventually(|| rig.interruptions() == interruptions + 2);
        assert_runs(&rig);
        assert_eq!(rig.refresh().as_hz().round(), 60.0);
        assert_eq!(card::checksum(&device), before);
    }
}
