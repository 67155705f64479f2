//! The call sequences of programs that were written for the console.

use vline::Span;
use vline_tests::{assert_near, ms, on_every_display};

on_every_display! {
    fn plain(rig) {
        rig.start(2, Span::ZERO);
        rig.blank().unwrap();
        for record in rig.frames(60, ms(5)).into_iter().skip(2) {
            let shown = record.shown().unwrap();
            assert_eq!((shown.late, shown.repeats), (None, 0), "{record:?}");
            assert_near!(shown.at, record.target, rig.tolerance());
            assert_near!(record.target - record.woke, rig.refresh() * 2, rig.tolerance());
        }
    }
}
