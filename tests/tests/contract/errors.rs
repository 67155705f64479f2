//! Bad input gets a typed error that names the cause and the remedy, and changes nothing.

mod devices;

use std::fmt::Debug;

use vline::kms::{self, ModeChoice, Object, PropertyValue};
use vline::sim::Simulator;
use vline::{
    Error, EventType, Fence, Fourcc, Interval, InvalidArgument as Bad, Marker, Period, Pipeline,
    Placement, Plane, Rect, RefreshMode, Schedule, Span, Tearing, Token,
};
use vline_tests::{Profile, Rig, assert_is, auto, ms, on_every_display, us};

/// The error, whose message must give the cause and then the remedy.
#[track_caller]
fn refused<T: Debug>(result: Result<T, impl Into<Error>>, cause: &str, remedy: &str) -> Error {
    let error = result.map_err(Into::into).unwrap_err();
    let message = error.to_string();
    let rest = message.split_once(cause).map(|(_, rest)| rest);
    assert!(rest.is_some_and(|rest| rest.contains(remedy)), "{message}");
    error
}

/// Runs `calls` between two frames. The frames after them must be like the one before.
fn changes_nothing(rig: &Rig, calls: impl FnOnce()) {
    rig.start(1, ms(8));
    let before = rig.frame(Span::ZERO);
    calls();
    let records = rig.records([before, rig.frame(Span::ZERO), rig.frame(Span::ZERO)]);
    rig.assert_steady(&records, rig.refresh());
    rig.assert_leads(&records, rig.refresh() - ms(8));
}

on_every_display! {
    fn a_bad_interval_changes_nothing(rig) also(compositor) {
        for period in [0, 8, 257, u32::MAX] {
            let error = refused(Period::new(period), &format!("is {period}"), "use 1 to 7");
            assert_is!(error, Error::InvalidArgument(Bad::Period(_)));
        }
        changes_nothing(&rig, || {
            let set = |interval| rig.set_frame_interval(interval, Period::TWO);
            for hz in [120.0, 61.0, f64::INFINITY, f64::NAN, -60.0] {
                let error = refused(set(Interval::from_hz(hz)), "shorter than", "a lower rate");
                assert_is!(error, Error::InvalidArgument(Bad::IntervalTooShort { .. }));
            }
            for interval in [Interval::from_hz(0.0), Interval::from_micros(1_000_001)] {
                let error = refused(set(interval), "too long", "at most one second");
                assert_is!(error, Error::InvalidArgument(Bad::IntervalTooLong(_)));
            }
        });
    }

    fn a_bad_schedule_changes_nothing(rig) also(compositor) {
        let schedule = |request| rig.schedule_frame_event(request);
        let error = refused(schedule(Schedule::origin(ms(1))), "no interval", "set_frame_interval");
        assert_is!(error, Error::InvalidArgument(Bad::NoInterval));
        let signals = vec![auto(); 8];
        let late_flip = Schedule::new(EventType::Flip, Placement::Offset(us(1)));
        changes_nothing(&rig, || {
            for (request, cause, remedy) in [
                (Schedule::origin(us(16_667)), "offset is 16.667 ms", "less than"),
                (Schedule::origin(us(-1)), "offset is -1.0 µs", "at least 0"),
                (Schedule::latch(Span::MAX), "offset is", "16.667 ms"),
                (late_flip, "flip event takes no offset", "use 0"),
                (Schedule::disable(EventType::Origin), "cannot be disabled", "suspend"),
                (Schedule::origin(ms(1)).signalling(&signals), "8 events", "at most 7"),
            ] {
                assert_is!(refused(schedule(request), cause, remedy), Error::InvalidArgument(_));
            }
        });
        assert!(!signals[0].take());
    }

    fn a_bad_setting_changes_nothing(rig) also(compositor) {
        changes_nothing(&rig, || {
            for timeout in [Span::ZERO, ms(-1)] {
                let error = refused(rig.set_hang_timeout(timeout), "hang timeout", "positive");
                assert_is!(error, Error::InvalidArgument(Bad::HangTimeout(_)));
            }
            let variable = rig.set_refresh_mode(RefreshMode::Variable);
            assert_is!(
                refused(variable, "variable refresh", "capabilities"),
                Error::Unsupported(_)
            );
            let unknown = rig.set_property(Object::Crtc, "no such", PropertyValue::Number(1), &[]);
            assert_is!(
                unknown,
                Err(Error::Unsupported(_) | Error::Kms(kms::Error::BadProperty { .. }))
            );
            let mode = rig.set_mode(ModeChoice::Listed { size: Some((0, 0)), hertz: None });
            assert_is!(refused(mode, "0x0", "use"), Error::Kms(_));
        });
    }

    fn a_bad_present_hands_the_frame_back(rig) also(compositor) {
        let foreign = Rig::simulated(Profile::ideal().sized(8, 8)).buffers.remove(0);
        rig.start(2, Span::ZERO);
        let (width, height) = rig.display().info().size;
        let (good, borrowed) = (&rig.buffers[0], &rig.buffers[1]);
        let (plane, _pixels) = (|| Plane::new(good), borrowed.pixels().unwrap());
        let all = Rect::sized((width, height));
        let mut frame = Some(rig.wait_origin().unwrap());
        let mut present = |planes: &[Plane], tearing, cause, remedy| {
            let failure = rig.present_with(frame.take().unwrap(), planes, tearing).unwrap_err();
            frame = Some(*failure.frame);
            assert!(good.is_free());
            refused(Err::<(), _>(failure.error), cause, remedy)
        };
        let error = present(&[plane()], Tearing::Threshold(101), "101 %", "0 to 100");
        assert_is!(error, Error::InvalidArgument(Bad::Threshold(101)));

        let mut present =
            |planes: &[Plane], cause, remedy| present(planes, Tearing::Never, cause, remedy);
        assert_is!(present(&[], "0 planes", "blank"), Error::PlaneCount { given: 0, .. });
        let five = [(); 5].map(|()| plane());
        assert_is!(present(&five, "5 planes", "use 1 to"), Error::PlaneCount { given: 5, .. });
        assert_is!(
            present(&[Plane::new(&foreign)], "another display", "this one"),
            Error::ForeignBuffer
        );
        assert_is!(present(&[Plane::new(borrowed)], "borrowed", "drop"), Error::PixelsBorrowed);
        for empty in [Rect { width: 0, ..all }, Rect { height: 0, ..all }] {
            for plane in [plane().source(empty), plane().destination(empty)] {
                assert_is!(present(&[plane], "empty", "leave"), Error::PlanesRejected(_));
            }
        }
        for outside in [
            Rect { x: -1, ..all },
            Rect { x: 1, ..all },
            Rect { y: -1, ..all },
            Rect { y: 1, ..all },
            Rect { x: i32::MAX, width: u32::MAX, ..all },
        ] {
            let error = present(&[plane().source(outside)], "source", "within its buffer");
            assert_is!(error, Error::PlanesRejected(_));
        }
        assert_eq!(rig.shown(rig.show(frame.unwrap())).late, None);
    }

    fn a_bad_annotation_leaves_the_record_as_it_was(rig) also(compositor observed) {
        rig.start(1, ms(8));
        let frame = rig.wait_origin().unwrap();
        let (token, longest) = (frame.token(), "é".repeat(Marker::MAX_BYTES / 2));
        let error = refused(rig.mark(token, &format!("{longest}x")), "45 bytes", "at most 44");
        assert_is!(error, Error::InvalidArgument(Bad::MarkerTooLong(45)));
        (0..Marker::MAX_PER_FRAME).for_each(|_| rig.mark(token, &longest).unwrap());
        let error = refused(rig.mark(token, "one more"), "12 markers", "fewer");
        assert_is!(error, Error::InvalidArgument(Bad::TooManyMarkers));
        let future = Token::from_raw(token.to_raw() + 1).unwrap();
        for result in [rig.mark(future, ""), rig.add_input(future, rig.now())] {
            let error = refused(result, "did not issue", "its own origin wait");
            assert_is!(error, Error::InvalidArgument(Bad::ForeignToken));
        }
        let record = rig.record(rig.show(frame));
        assert_eq!(record.markers().iter().map(Marker::text).collect::<Vec<_>>(), [&longest; 12]);
        assert_eq!(record.input, None);
    }

    fn a_buffer_that_cannot_be_made_is_refused(rig) also(compositor observed) {
        let create = |size, format| rig.display().create_buffer_with(size, format);
        for (result, cause) in [
            (create((0, 8), Fourcc::Xrgb8888), "0x8"),
            (create((u32::MAX, u32::MAX), Fourcc::Xrgb8888), "4294967295x4294967295"),
            (create((8, 8), Fourcc::Nv12), "NV12"),
        ] {
            assert_is!(refused(result, cause, "use"), Error::BadBuffer(_));
        }
    }
}

#[test]
fn a_frame_too_old_to_annotate_is_refused() {
    let rig = Rig::simulated(Profile::ideal());
    rig.start(1, ms(8));
    let tokens: Vec<_> = (0..520).map(|_| rig.frame(ms(1))).collect();
    let error = refused(rig.mark(tokens[0], "late"), "frame 1 is too old", "in flight");
    assert_is!(error, Error::InvalidArgument(Bad::RecordGone(_)));
}

#[test]
fn a_file_is_not_a_fence() {
    let fence = Fence::from_sync_file(tempfile::tempfile().unwrap().into());
    assert_is!(refused(fence, "not a sync file", "export"), Error::NotAFence(_));
}

#[test]
fn a_display_with_an_impossible_timing_is_refused() {
    let rates = [0.0, -60.0, f64::NAN, f64::INFINITY].map(|hz| Profile::ideal().at_hz(hz));
    for profile in rates.into_iter().chain([Profile::ideal().sized(0, 0)]) {
        let pipeline = Pipeline::new(Simulator::new().display(profile).0);
        assert_is!(refused(pipeline, "no display has", "use 1 to"), Error::ImpossibleTiming(_));
    }
}
