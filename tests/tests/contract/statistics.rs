//! Frames' records (T1 to T4).

use vline::sim::Fault;
use vline::{
    Cursor, Error, Fence, GivenUp, InputSamples, LateCause, Outcome, Period, Schedule, Span, Token,
    UnknownFrame,
};
use vline_tests::{Rig, assert_is, assert_near, ms, on_every_display, on_every_profile, us};

/// A frame that takes `cpu` before its present and `gpu` after.
fn render(rig: &Rig, cpu: Span, gpu: Span) -> Token {
    let frame = rig.wait_origin().unwrap();
    let token = frame.token();
    rig.sleep(cpu);
    rig.present(frame, &[rig.plane().fence(Fence::at(rig.now() + gpu))]).unwrap();
    token
}

on_every_display! {
    fn t2_a_flush_waits_for_the_presented_frames_and_reports_a_hang(rig) also(compositor) {
        rig.start(3, ms(20));
        rig.flush().unwrap();
        let tokens = [(); 2].map(|()| render(&rig, ms(1), ms(5)));
        let unpresented = rig.wait_origin().unwrap();
        rig.flush().unwrap();
        assert_is!(tokens.map(|token| rig.frame_statistics(token)), [Ok(Some(_)), Ok(Some(_))]);

        rig.set_hang_timeout(ms(30)).unwrap();
        let (fence, _gpu) = rig.world.pending_fence();
        rig.present(unpresented, &[rig.plane().fence(fence)]).unwrap();
        assert_is!(rig.flush(), Err(Error::GpuHang(_)));
    }

    fn t1_a_record_tells_the_life_of_its_frame(rig) also(compositor) {
        rig.start(2, ms(20));
        let frame = rig.wait_origin().unwrap();
        let (token, woke, origin) = (frame.token(), rig.now(), frame.origin().unwrap());
        for age in [1, 6, 2] {
            rig.add_input(token, woke - ms(age)).unwrap();
        }
        rig.mark(token, "physics, \"é\"").unwrap();
        rig.sleep(ms(2));
        rig.mark(token, "draw").unwrap();
        let (presented, (fence, gpu)) = (rig.now(), rig.world.pending_fence());
        rig.present(frame, &[rig.plane().fence(fence)]).unwrap();
        rig.sleep(ms(3));
        let ready = rig.now();
        gpu.finish();

        let (record, shown, tolerance) = (rig.record(token), rig.shown(token), rig.tolerance());
        assert_eq!(
            (record.token, record.period, record.origin),
            (token, Period::TWO, Some(origin))
        );
        assert_near!(record.interval, rig.refresh(), us(20));
        assert_near!(record.offset, ms(20), us(40));
        assert_near!(origin.due, record.target - record.interval * 2 + ms(20), tolerance);
        assert_near!(origin.signalled, origin.due, tolerance);
        assert_near!(record.woke, woke, tolerance);
        assert_near!(record.presented.unwrap(), presented, tolerance);
        assert_near!(record.ready.unwrap(), ready, tolerance);
        assert!((ready..=shown.at).contains(&record.committed.unwrap()));
        assert_near!(shown.at, record.target, tolerance);
        assert_eq!((shown.scanned_percent, shown.estimated), (0.0, false));
        assert_eq!(record.latency(), Some(shown.at - record.woke));
        assert_eq!(record.wake_error(), Some(record.woke - origin.due));

        let [physics, draw] = record.markers() else { panic!("{record:?}") };
        assert_eq!([physics.text(), draw.text()], ["physics, \"é\"", "draw"]);
        assert_near!(physics.at, woke, tolerance);
        assert_near!(draw.at, presented, tolerance);
        let (oldest, newest, mean) = (woke - ms(6), woke - ms(1), woke - ms(3));
        assert_eq!(record.input, Some(InputSamples { count: 3, oldest, newest, mean }));
    }

    fn t1_ready_is_the_present_if_the_fence_came_first(rig) also(compositor) {
        rig.start(1, ms(8));
        let record = rig.record(render(&rig, ms(3), ms(-2)));
        assert_eq!(record.ready, record.presented);
    }

    fn t2_the_query_says_not_yet_at_once_until_the_frame_has_ended(rig) also(compositor) {
        rig.start(2, Span::ZERO);
        let frame = rig.wait_origin().unwrap();
        let (token, target) = (frame.token(), frame.target());
        assert_eq!(rig.frame_statistics(token).unwrap(), None);
        assert_near!(rig.now(), frame.woke(), rig.tolerance());
        rig.show(frame);
        rig.sleep(target - ms(2) - rig.now());
        assert_eq!(rig.frame_statistics(token).unwrap(), None);
        rig.sleep(ms(3));
        assert!(rig.frame_statistics(token).unwrap().unwrap().shown().is_some());

        let dropped = rig.wait_origin().unwrap().token();
        let record = rig.frame_statistics(dropped).unwrap().unwrap();
        assert_eq!(record.outcome, Outcome::GivenUp(GivenUp::Abandoned));
    }

    fn t3_a_token_tells_its_target_and_deadline_from_the_start(rig) also(compositor observed) {
        rig.start(1, ms(8));
        let frame = rig.wait_origin().unwrap();
        let (target, deadline) = (frame.target(), frame.deadline());
        assert_near!(target - deadline, rig.overhead(), us(1));
        assert!(target - deadline > rig.display().info().timing.blanking());
        rig.sleep(ms(15));
        let record = rig.record(rig.show(frame));
        assert_eq!((record.target, record.deadline), (target, deadline));
    }

    fn t3_a_late_frame_names_the_stage_that_overran(rig) also(compositor) {
        rig.start(1, ms(4));
        let room = rig.refresh() - ms(4) - rig.overhead();
        let cause = |cpu, gpu| rig.shown(render(&rig, room + ms(cpu), ms(gpu))).late;
        assert_eq!(cause(-3, 1), None);
        assert_eq!(cause(-3, 6), Some(LateCause::Gpu));
        assert_eq!(cause(2, 1), Some(LateCause::Cpu));
        assert_eq!(cause(-3, 1), None);
        rig.sleep(rig.next_origin().unwrap() + ms(4) - rig.now());
        assert_eq!(cause(-3, 1), Some(LateCause::WokeLate));
    }

    fn t3_a_frame_behind_a_late_one_is_named_as_queued(rig) also(compositor) {
        rig.start(2, Span::ZERO);
        let tokens = [render(&rig, ms(1), ms(40)), render(&rig, ms(1), ms(1)), rig.frame(ms(1))];
        let causes = tokens.map(|token| rig.shown(token).late);
        assert_eq!(causes, [Some(LateCause::Gpu), Some(LateCause::Queued), None]);
    }

    fn t4_the_origin_can_follow_the_records_on_every_frame(rig) also(compositor) {
        rig.start(1, Span::ZERO);
        let (mut cursor, margin) = (Cursor::default(), ms(1));
        let mut last = None;
        for _ in 0..12 {
            while let Some(record) = rig.next_record(&mut cursor) {
                assert_eq!(
                    record.shown().map(|shown| (shown.late, shown.repeats)),
                    Some((None, 0))
                );
                let lead = record.ready.unwrap() - record.woke + rig.overhead() + margin;
                rig.schedule_frame_event(Schedule::origin(record.interval - lead)).unwrap();
                last = Some((record, lead));
            }
            render(&rig, ms(2), ms(3));
        }
        let (record, lead) = last.unwrap();
        assert_near!(record.latency().unwrap(), lead, rig.tolerance() + us(50));
        assert!(lead < rig.overhead() + ms(7));
    }
}

on_every_profile! {
    fn t2_recent_frames_are_kept_and_others_are_a_distinct_error(rig) also(compositor observed) {
        rig.start(1, ms(8));
        let tokens: Vec<_> = (0..600).map(|_| rig.frame(ms(1))).collect();
        rig.record(tokens[599]);
        for &token in &tokens[600 - 512..] {
            assert_eq!(rig.frame_statistics(token).unwrap().unwrap().token, token);
        }
        let future = Token::from_raw(tokens[599].to_raw() + 1).unwrap();
        let foreign = Token::from_raw(tokens[599].to_raw() ^ 1 << 62).unwrap();
        for token in [tokens[600 - 513], future, foreign] {
            let result = rig.frame_statistics(token);
            assert_is!(result, Err(Error::UnknownFrame(UnknownFrame(named))) if named == token);
        }
        let mut cursor = Cursor::default();
        let read: Vec<_> =
            std::iter::from_fn(|| Some(rig.next_record(&mut cursor)?.token)).collect();
        assert_eq!((&read[..], cursor.skipped()), (&tokens[88..], 88));
    }

    fn t3_a_slow_commit_is_named(rig) also(compositor) {
        rig.start(1, ms(4));
        rig.frames(3, ms(1));
        rig.monitor().inject(Fault::SlowCommit(ms(12)));
        assert_eq!(rig.shown(rig.frame(ms(1))).late, Some(LateCause::Commit));
    }
}
