//! Listing, opening, refusing, and leaving things as they were found.

use std::{fs, thread};

use vline_kms::*;

use crate::support::*;

fn held() -> Vec<bool> {
    list_cards().unwrap().into_iter().map(|card| card.unwrap().held).collect()
}

guest_tests!(
    fn listing_passes_over_vgem_and_leaves_mastership_alone() {
        let cards: Vec<_> = list_cards().unwrap().into_iter().map(Result::unwrap).collect();
        let drivers: Vec<_> = cards.iter().map(|card| card.driver.as_str()).collect();
        assert_eq!(drivers, ["vkms", "virtio_gpu", "bochs-drm"]);
        for (card, minor) in cards.iter().zip(1..) {
            let connector = &card.connectors[0];
            assert!(fs::exists(format!("/sys/class/drm/card{minor}-{}", connector.name)).unwrap());
            assert_eq!(connector.connection, Connection::Connected);
        }
        assert_eq!(cards[0].connectors[0].preferred_mode().unwrap().size(), (1024, 768));

        let device = Device::open(VKMS).unwrap();
        assert_eq!(held(), [false; 3]);
        let output = device.open_output(None, SMALL).unwrap();
        assert_eq!(held(), [true, false, false]);
        assert_eq!(output.status(), Status::Fine);
        assert_eq!(device.connectors().unwrap()[0].current_mode, Some(output.mode()));
        drop(output);
        assert_eq!(held(), [false; 3]);
    }

    fn each_refusal_has_its_own_error() {
        assert!(matches!(Device::open("/dev/dri/card9"), Err(Error::NoDevice { .. })));
        for path in ["/dev/dri/card0", "/dev/dri/renderD128"] {
            assert!(matches!(Device::open(path), Err(Error::NotADisplay { .. })));
        }
        let as_nobody = thread::spawn(|| {
            nix::unistd::setfsuid(65534.into());
            Device::open(VKMS)
        });
        assert!(matches!(as_nobody.join().unwrap(), Err(Error::NoPermission { .. })));

        let device = Device::open(VKMS).unwrap();
        let name = device.connectors().unwrap().remove(0).name;
        let refusal = |name, mode| device.open_output(name, mode).unwrap_err();
        let unknown = refusal(Some("DP-9"), SMALL);
        assert!(matches!(&unknown, Error::UnknownConnector { known, .. } if known[0] == name));
        let fast = ModeChoice::Listed { size: None, hertz: Some(500.0) };
        assert!(matches!(refusal(None, fast), Error::NoSuchMode { .. }));
        let unplugged = Forced::new(VKMS, &name, "off");
        assert!(matches!(refusal(None, SMALL), Error::NoMonitor { connector: None, .. }));
        assert!(matches!(refusal(Some(&name), SMALL), Error::NoMonitor { connector: Some(_), .. }));
        drop(unplugged);

        let other = open(VKMS);
        assert!(matches!(refusal(None, SMALL), Error::DisplayHeld { .. }));
        drop(other);
        let _output = device.open_output(None, SMALL).unwrap();
        assert!(matches!(refusal(None, SMALL), Error::OutputInUse { .. }));
    }

    fn a_thread_named_like_xorg_gets_atomic() {
        let opener = thread::Builder::new().name("XrRender".into()).spawn(|| open(VKMS));
        assert_eq!(opener.unwrap().join().unwrap().status(), Status::Fine);
    }

    fn the_previous_picture_comes_back_and_nothing_leaks() {
        for path in [VKMS, VIRTIO, BOCHS] {
            // While the device is open, the kernel does not bring the console back by itself.
            let device = Device::open(path).unwrap();
            let traces = || {
                let fds = fs::read_dir("/proc/self/fd").unwrap().count();
                (picture(path), fds, debugfs(path, "framebuffer").matches("framebuffer[").count())
            };
            let before = traces();
            for mode in [ModeChoice::Default, SMALL] {
                let output = device.open_output(None, mode).unwrap();
                show(&output, &[Plane::new(filled(&output, 1).framebuffer())]);
                assert_ne!(picture(path), before.0);
                drop(output);
                assert_eq!(traces(), before, "{path}");
            }
        }
    }

    fn an_observer_follows_another_master() {
        let output = open(VKMS);
        let observer = Device::open(VKMS).unwrap().observe(None).unwrap();
        assert!(observer.has_vblank() && observer.mode() == output.mode());
        observer.request_vblank().unwrap();
        output.request_vblank().unwrap();
        assert_eq!(Some(wait(&output)), observer.next_event());
    }
);
