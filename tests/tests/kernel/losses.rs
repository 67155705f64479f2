//! Leases, unplugging, a screen that sleeps and a device that goes (W10).

use std::os::fd::AsFd;

use vline::kms::{self, Device, Mode, ModeChoice};
use vline::{Display, Error, Loss, Span, Unavailable};
use vline_tests::{Rig, VKMS, World, assert_is, ms};

use crate::card::{self, BOCHS, Forced, Unbound, VIRTIO, lease, open_file, shows_console};
use crate::support::*;
use crate::terminal::switch_to;

#[track_caller]
fn assert_gone_for_good(rig: &Rig) {
    assert_is!(
        rig.wait_until_available(Span::MAX),
        Err(Error::Unavailable(Unavailable::Lost(Loss::Removed)))
    );
}

/// bochs forgets its EDID when it is unplugged, so it comes back as a monitor with other modes.
/// Gives a mode of the first monitor that the second has only at other rates.
fn mode_that_bochs_will_lose() -> Mode {
    let modes = || Device::open(BOCHS).unwrap().connectors().unwrap().remove(0).modes;
    drop(Unbound::bochs());
    let before = modes();
    drop(Forced::new(BOCHS, 0, "off"));
    let after = modes();
    drop(Unbound::bochs());
    let fits =
        |mode: &Mode| !after.contains(mode) && after.iter().any(|new| new.size() == mode.size());
    before.into_iter().filter(fits).min_by_key(Mode::size).unwrap()
}

/// Two buffers stay in bochs's video memory. More would be copied in and out by each commit.
fn bochs_in(mode: Mode) -> (Rig, Device) {
    let device = Device::open(BOCHS).unwrap();
    let mut rig = rig_of(Display::open_output(&device, None, ModeChoice::Exact(mode)));
    rig.buffers.truncate(2);
    (rig, device)
}

guest_tests! {
    fn a_lease_runs_until_it_is_revoked() {
        let lessor = open_file(VKMS);
        for assert_lost in BOTH_STATES {
            let (fd, lessee) = lease(&lessor, 0, 0);
            let rig = rig_of(Display::open_output(&Device::adopt(fd).unwrap(), None, tiny(90.0)));
            assert_runs(&rig);
            let mut revoke = || drm_ffi::mode::revoke_lease(lessor.as_fd(), lessee).unwrap();
            assert_lost(&rig, Loss::Removed, &mut revoke);
            assert_gone_for_good(&rig);
        }
    }

    fn a_lease_pauses_with_its_lessor_and_ends_with_it() {
        let lessor = open_file(VKMS);
        let rig = rig_of(Display::adopt(lease(&lessor, 0, 0).0));
        let leave = || drm_ffi::auth::release_master(lessor.as_fd()).unwrap();
        assert_stops_the_loop(&rig, Loss::SwitchedAway, leave);
        drm_ffi::auth::acquire_master(lessor.as_fd()).unwrap();
        assert_stops_the_loop(&rig, Loss::Removed, || drop(lessor));
    }

    fn a_lease_whose_crtc_cannot_feed_its_connector_is_refused() {
        let lessor = open_file(VIRTIO);
        let refused = Display::adopt(lease(&lessor, 0, 1).0);
        assert_is!(refused, Err(Error::Kms(kms::Error::NoCrtc { .. })));
    }

    fn the_same_monitor_comes_back_in_the_same_custom_mode() {
        let rig = rig_on(VKMS);
        let before = rig.display().info();
        for assert_lost in BOTH_STATES {
            let mut unplugged = None;
            assert_lost(&rig, Loss::Unplugged, &mut || unplugged = Some(Forced::new(VKMS, 0, "off")));
            assert!(!rig.wait_until_available(SECOND).unwrap());
            drop(unplugged);
            assert_runs(&rig);
            assert_eq!(rig.display().info(), before);
        }
    }

    fn another_monitor_keeps_the_size_if_it_can_and_else_brings_its_own() {
        let unlisted = Mode::custom(128, 96, 60.0).unwrap();
        for (old, keeps_size) in [(mode_that_bochs_will_lose(), true), (unlisted, false)] {
            let (mut rig, device) = bochs_in(old);
            let unplugged = Forced::new(BOCHS, 0, "off");
            eventually(|| rig.availability() == Err(Unavailable::Lost(Loss::Unplugged)));
            drop(unplugged);
            assert!(rig.wait_until_available(SECOND).unwrap());

            let connector = device.connectors().unwrap().remove(0);
            let new = connector.current_mode.unwrap();
            println!("{old} became {new}");
            assert!(connector.modes.contains(&new));
            assert_eq!(rig.display().info().size, new.size());
            assert_eq!(new.size() == old.size(), keeps_size);
            assert_eq!(rig.refresh(), new.period().into());
            if !keeps_size {
                rig.buffers.fill_with(|| rig.pipeline.display().create_buffer().unwrap());
            }
            assert_runs(&rig);
            drop((rig, device));
            drop(Unbound::bochs());
        }
    }

    fn a_monitor_that_is_swapped_between_two_looks_is_noticed() {
        let old = mode_that_bochs_will_lose();
        let (rig, device) = bochs_in(old);
        card::announce_hotplug(BOCHS);
        sleep(SECOND);
        assert_eq!(rig.interruptions(), 0, "a notice alone changes nothing");

        rig.suspend().unwrap();
        drop(Forced::new(BOCHS, 0, "off"));
        card::announce_hotplug(BOCHS);
        rig.resume();
        eventually(|| device.connectors().unwrap()[0].current_mode != Some(old));
        assert_runs(&rig);
        drop((rig, device));
        drop(Unbound::bochs());
    }

    fn a_program_that_starts_before_its_monitor_can_wait_for_it() {
        let unplugged = Forced::new(VKMS, 0, "off");
        let open = || Display::open_output(&Device::open(VKMS)?, None, tiny(60.0));
        let timed_out = Display::wait_to_open(ms(600), open);
        assert_is!(timed_out, Err(Error::Kms(kms::Error::NoMonitor { .. })));
        let hopeless = Display::wait_to_open(Span::MAX, || Display::open("/dev/null"));
        assert_is!(hopeless, Err(Error::Kms(kms::Error::NotADisplay { .. })));

        let waiter = World::Kernel.spawn(move || Display::wait_to_open(Span::MAX, open));
        sleep(SECOND * 3);
        drop(unplugged);
        let (plugged, display) = (vline::now(), waiter.join());
        assert!(vline::now() - plugged < SECOND);
        assert_runs(&rig_of(display));
    }

    fn a_screen_that_is_put_to_sleep_stays_asleep_until_it_is_woken() {
        let device = Device::open(VKMS).unwrap();
        let rig = rig_of(Display::open_output(&device, None, tiny(60.0)));
        for assert_lost in BOTH_STATES {
            assert_lost(&rig, Loss::ScreenOff, &mut || card::set_awake(&device, false));
            assert!(!rig.wait_until_available(SECOND).unwrap());
            card::set_awake(&device, true);
            assert_runs(&rig);
        }
    }

    fn drivers_without_vblanks_change_mode_and_lose_their_displays_too() {
        for card in [VIRTIO, BOCHS] {
            let device = Device::open(card).unwrap();
            let rig = rig_of(Display::open_output(&device, None, tiny(60.0)));
            rig.set_mode(tiny(100.0)).unwrap();
            assert_stops_the_loop(&rig, Loss::SwitchedAway, || switch_to(2));
            switch_to(1);
            assert_stops_the_loop(&rig, Loss::ScreenOff, || card::set_awake(&device, false));
            card::set_awake(&device, true);
            assert_runs(&rig);
            assert_eq!(rig.refresh().as_hz().round(), 100.0);
            drop((rig, device));

            let lessor = open_file(card);
            let lessee = Device::adopt(lease(&lessor, 0, 0).0).unwrap();
            let rig = rig_of(Display::open_output(&lessee, None, tiny(60.0)));
            assert_stops_the_loop(&rig, Loss::Removed, || drop(lessor));
        }
    }

    fn a_device_that_is_unbound_is_gone_and_can_be_opened_again() {
        for assert_lost in BOTH_STATES {
            let (rig, mut unbound) = (rig_on(BOCHS), None);
            assert_lost(&rig, Loss::Removed, &mut || unbound = Some(Unbound::bochs()));
            assert_gone_for_good(&rig);
            assert_is!(rig.display().create_buffer(), Err(Error::Kms(kms::Error::Removed { .. })));
            drop((rig, unbound));
        }
        assert_runs(&rig_on(BOCHS));
    }

    fn the_console_is_redrawn_if_the_picture_that_was_found_has_gone() {
        let (_desktop, earlier) = (Device::open(VKMS).unwrap(), open_file(VKMS));
        let earlier = Device::adopt(earlier.into()).unwrap();
        let output = earlier.open_output(None, tiny(50.0)).unwrap();
        earlier.release_master().unwrap();
        let rig = rig_on(VKMS);
        drop((output, earlier));
        assert_runs(&rig);
        drop(rig);
        assert!(shows_console(VKMS));
    }
}
