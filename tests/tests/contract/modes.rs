//! Changing the mode while running (I2), and several outputs at once.

use vline::kms::{Mode, ModeChoice};
use vline::sim::{Fault, Simulator};
use vline::{Error, Interval, Loss, Period, Rect, Schedule, Span};
use vline_tests::{Profile, Rig, assert_is, assert_near, ms, on_every_profile, us};

fn listed(hertz: f64) -> ModeChoice {
    ModeChoice::Listed { size: None, hertz: Some(hertz) }
}

on_every_profile! {
    fn i2_each_change_of_mode_fits_the_interval_again(rig) {
        rig.start(2, ms(10));
        for (hertz, refreshes) in [(120.0, 2), (59.94, 1), (240.0, 4), (50.0, 1)] {
            let queued = rig.frame(ms(1));
            rig.set_mode(listed(hertz)).unwrap();
            assert!(rig.frame_statistics(queued).unwrap().is_some());
            assert!(rig.buffers.iter().all(|buffer| buffer.is_free()));
            let spacing = Span::from_hz(hertz) * refreshes;
            assert_near!(rig.frame_interval().unwrap().0.length, spacing, us(20));
            rig.assert_steady(&rig.frames(30, ms(1)), spacing);
        }
    }

    fn i2_a_token_held_across_a_change_of_mode_is_shown(rig) {
        rig.start(2, ms(10));
        for hertz in [240.0, 60.0] {
            let held = rig.wait_origin().unwrap();
            rig.set_mode(listed(hertz)).unwrap();
            rig.shown(rig.show(held));
            rig.assert_steady(&rig.frames(30, ms(1))[2..], Span::from_hz(60.0));
        }
    }

    fn i2_a_wait_under_way_outlasts_a_change_to_a_custom_mode(rig) also(compositor) {
        rig.set_frame_interval(Interval::REFRESH, Period::ONE).unwrap();
        rig.schedule_frame_event(Schedule::origin(ms(1))).unwrap();
        let other = rig.clone();
        let renderer = rig.world.spawn(move || other.frames(100, ms(1)));
        rig.sleep(ms(205));
        let mode = Mode::custom(1920, 1080, 144.0).unwrap();
        rig.set_mode(ModeChoice::Exact(mode)).unwrap();
        let records = renderer.join();
        assert!(records.iter().filter(|record| record.shown().is_none()).count() <= 1);
        rig.assert_steady(&records[20..], mode.period().into());
    }

    fn i2_after_a_change_of_size_the_first_plane_fills_the_new_screen(rig) {
        rig.start(1, ms(4));
        rig.set_mode(ModeChoice::Listed { size: Some((1280, 720)), hertz: None }).unwrap();
        let (frame, buffer) = (rig.wait_origin().unwrap(), rig.display().create_buffer().unwrap());
        let token = frame.token();
        rig.present(frame, &[vline::Plane::new(&buffer)]).unwrap();
        rig.shown(token);
        let layer = rig.monitor().picture().unwrap().layers.remove(0);
        assert_eq!([layer.source, layer.destination], [Rect::sized((1280, 720)); 2]);
    }
}

#[test]
fn outputs_keep_their_own_rates_and_one_may_be_unplugged() {
    let simulator = Simulator::new();
    let profiles =
        [Profile::amdgpu().at_hz(240.0), Profile::nvidia().at_hz(59.94), Profile::i915()];
    let rigs = profiles.map(|profile| Rig::in_simulator(&simulator, profile));
    let renderers = rigs.clone().map(|rig| {
        rig.set_frame_interval(Interval::REFRESH, Period::ONE).unwrap();
        rig.schedule_frame_event(Schedule::origin(ms(1))).unwrap();
        simulator.spawn(move || rig.frames(120, ms(1)))
    });
    let unplugged = Rig::in_simulator(&simulator, Profile::amdgpu());
    unplugged.start(1, ms(4));
    unplugged.monitor().inject(Fault::Lose(Loss::Unplugged));
    for (rig, renderer) in rigs.iter().zip(renderers) {
        rig.assert_steady(&renderer.join().unwrap(), rig.display().info().timing.refresh);
    }
    assert_is!(unplugged.wait_origin(), Err(Error::Unavailable(_)));
}
