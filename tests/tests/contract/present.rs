//! Presenting and blanking (P1 to P5).

use vline::InvalidArgument::{AlreadyPresented, ForeignToken, Overtaken};
use vline::sim::Fault;
use vline::{
    Buffer, Error, Fence, FlipKind, Fourcc, GivenUp, Interval, Outcome, Period, Plane, Rect,
    Schedule, Span, Tearing, Token,
};
use vline_tests::{
    assert_invalid, assert_is, assert_near, ms, on_every_display, on_every_profile, us,
};

on_every_display! {
    fn p1_a_present_needs_a_token_that_is_still_in_hand(rig) also(compositor) {
        rig.start(3, Span::ZERO);
        let present = |token| rig.present_token(token, &[rig.plane()], Tearing::Never);
        let [older, newer] = [(); 2].map(|()| rig.wait_origin().unwrap().into_token());
        assert_eq!(Token::from_raw(0), None);
        for raw in [newer.to_raw() + 1, newer.to_raw() ^ 1 << 62] {
            assert_invalid!(present(Token::from_raw(raw).unwrap()), ForeignToken);
        }
        present(newer).unwrap();
        assert_invalid!(present(older), Overtaken(older));
        assert_invalid!(present(newer), AlreadyPresented(newer));
        assert_eq!(rig.shown(newer).late, None);
        assert_invalid!(present(newer), AlreadyPresented(newer));
        assert_eq!(rig.record(older).outcome, Outcome::GivenUp(GivenUp::Overtaken));
        let dropped = rig.wait_origin().unwrap().token();
        assert_invalid!(present(dropped), Overtaken(dropped));
        assert_eq!(rig.buffers.iter().filter(|buffer| !buffer.is_free()).count(), 1);
    }

    fn p2_another_thread_can_present_and_waits_for_neither_gpu_nor_display(rig) also(compositor) {
        rig.start(2, Span::ZERO);
        let (frame, other) = (rig.wait_origin().unwrap(), rig.clone());
        let (token, (fence, gpu)) = (frame.token(), rig.world.pending_fence());
        let presenter = rig.world.spawn(move || {
            let began = other.now();
            other.present(frame, &[other.plane().fence(fence)]).unwrap();
            other.now() - began
        });
        assert!(presenter.join() < ms(1));
        let next = rig.frame(Span::ZERO);
        rig.sleep(ms(60));
        assert_eq!([token, next].map(|token| rig.frame_statistics(token).unwrap()), [None, None]);
        let finished = rig.now();
        gpu.finish();
        assert_near!(rig.record(token).ready.unwrap(), finished, rig.tolerance());
        assert_near!(rig.shown(next).at, rig.shown(token).at + rig.refresh(), rig.tolerance());
    }

    fn p2_a_buffer_is_kept_until_another_replaces_it(rig) {
        rig.start(1, ms(8));
        let buffer = rig.display().create_buffer().unwrap();
        rig.present(rig.wait_origin().unwrap(), &[Plane::new(&buffer)]).unwrap();
        assert_is!(buffer.pixels(), Err(Error::BufferInUse));
        assert!(!rig.wait_until_free(&buffer, ms(60)).unwrap());
        let next = rig.frame(ms(1));
        assert!(!buffer.is_free());
        assert!(rig.wait_until_free(&buffer, Span::MAX).unwrap());
        assert_near!(rig.now(), rig.shown(next).at, ms(1));
        buffer.pixels().unwrap();

        let frame = rig.wait_origin().unwrap();
        let token = frame.token();
        rig.present(frame, &[Plane::new(&buffer)]).unwrap();
        drop(buffer);
        rig.shown(token);
        rig.shown(rig.frame(ms(1)));
    }

    fn p2_a_source_rectangle_shows_part_of_a_buffer(rig) also(compositor) {
        rig.start(1, ms(8));
        let (width, height) = rig.display().info().size;
        let wide =
            rig.display().create_buffer_with((width + 64, height), Fourcc::Xrgb8888).unwrap();
        let frame = rig.wait_origin().unwrap();
        let (token, source) = (frame.token(), Rect { x: 64, y: 0, width, height });
        rig.present(frame, &[Plane::new(&wide).source(source)]).unwrap();
        rig.shown(token);
    }

    fn p3_a_blank_frees_every_buffer_at_any_time(rig) also(compositor) {
        rig.blank().unwrap();
        rig.start(3, Span::ZERO);
        let tokens = [(); 4].map(|()| rig.frame(Span::ZERO));
        rig.blank().unwrap();
        assert!(rig.buffers.iter().all(Buffer::is_free));
        let outcomes = tokens.map(|token| rig.frame_statistics(token).unwrap().unwrap().outcome);
        assert_is!(outcomes, [Outcome::Shown(_), .., Outcome::GivenUp(GivenUp::Blanked)]);

        let held = rig.wait_origin().unwrap();
        rig.blank().unwrap();
        rig.shown(rig.show(held));
        rig.suspend().unwrap();
        rig.blank().unwrap();
    }

    fn p4_a_frame_that_is_ready_early_is_held_for_its_target(rig) also(compositor) {
        rig.set_frame_interval(Interval::HZ_30, Period::TWO).unwrap();
        rig.schedule_frame_event(Schedule::origin(Span::ZERO)).unwrap();
        let tokens = [0, 25, 1, 12, 0, 30].map(|work| rig.frame(ms(work)));
        let start = rig.record(tokens[0]).target;
        for (token, index) in tokens.into_iter().zip(0..) {
            let shown = rig.shown(token);
            assert_eq!((shown.late, shown.repeats, shown.kind), (None, 0, FlipKind::Synchronized));
            assert_near!(shown.at, start + rig.refresh() * (2 * index), rig.tolerance());
        }
    }

    fn p5_a_late_frame_takes_the_first_refresh_it_can_and_moves_later_targets(rig) also(compositor) {
        rig.set_frame_interval(Interval::HZ_30, Period::ONE).unwrap();
        rig.schedule_frame_event(Schedule::origin(ms(20))).unwrap();
        rig.frame(ms(1));
        for refreshes in [1, 3] {
            let frame = rig.wait_origin().unwrap();
            let expected = frame.target() + rig.refresh() * refreshes;
            rig.sleep(expected - rig.overhead() - ms(3) - rig.now());
            let late = rig.show(frame);
            let next = rig.record(rig.frame(ms(1)));
            assert_near!(rig.shown(late).at, expected, rig.tolerance());
            assert_near!(next.target, expected + rig.refresh() * 2, rig.tolerance());
            assert_eq!(next.shown().unwrap().late, None);
        }
    }

    fn p5_no_frame_is_dropped_however_slow(rig) also(compositor) {
        rig.start(3, Span::ZERO);
        let tokens = [1, 70, 1, 1, 40, 40, 1].map(|work| rig.frame(ms(work)));
        let times = tokens.map(|token| rig.shown(token).at);
        assert!(times.is_sorted_by(|a, b| *b - *a > rig.refresh() - ms(1)), "{times:?}");
    }
}

on_every_profile! {
    fn p2_the_display_is_given_the_buffer_and_its_rectangle(rig) also(compositor) {
        rig.start(1, ms(8));
        let frame = rig.wait_origin().unwrap();
        let (token, part) = (frame.token(), Rect { x: 3, y: 5, width: 100, height: 50 });
        rig.present(frame, &[Plane::new(&rig.buffers[4]).source(part).destination(part)]).unwrap();
        let at = rig.shown(token).at;
        let picture = rig.monitor().picture().unwrap();
        let [layer] = &picture.layers[..] else { panic!("{picture:?}") };
        assert_eq!(picture.token, Some(token));
        assert_eq!((&layer.buffer, layer.source, layer.destination), (&rig.buffers[4], part, part));
        assert_near!(picture.since, at, rig.tolerance());
    }

    fn p3_the_screen_is_black_when_a_blank_returns(rig) also(compositor) {
        rig.start(1, ms(8));
        for fault in [Fault::BusyCommits(0.0), Fault::BusyCommits(0.5)] {
            rig.monitor().inject(fault);
            rig.frame(ms(1));
            rig.blank().unwrap();
            let picture = rig.monitor().picture().unwrap();
            assert_eq!((picture.token, picture.layers.len()), (None, 0));
        }
    }

    fn p3_a_blank_that_the_driver_refuses_is_not_reported_as_done(rig) {
        rig.start(1, ms(8));
        rig.frames(1, ms(1));
        rig.monitor().inject(Fault::RejectCommit);
        assert_is!(rig.blank(), Err(Error::BlankRefused));
        assert!(!rig.buffers[0].is_free());
        rig.blank().unwrap();
        assert!(rig.buffers[0].is_free());
    }

    fn p5_a_frame_that_is_ready_at_its_deadline_is_not_late(rig) also(compositor) {
        rig.start(1, ms(8));
        rig.frames(3, ms(1));
        for (after_deadline, refreshes) in [(us(-1), 0), (rig.overhead() + us(100), 1)] {
            let frame = rig.wait_origin().unwrap();
            let (token, target) = (frame.token(), frame.target());
            let fence = Fence::at(frame.deadline() + after_deadline);
            rig.present(frame, &[rig.plane().fence(fence)]).unwrap();
            assert_near!(rig.shown(token).at, target + rig.refresh() * refreshes, rig.tolerance());
            assert_eq!(i64::from(rig.shown(token).repeats), refreshes);
        }
    }
}
