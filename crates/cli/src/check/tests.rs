//! The checks against simulated displays whose health is known.

use vline::sim::{Fault, Profile, Simulator};
use vline::{Event, Loss, Reset, Span};

use super::report::{Report, Verdict};
use super::{CHECKS, examine};

const MS: Span = Span::from_millis(1);

fn gaming(profile: Profile) -> Profile {
    profile.sized(64, 1080).at_hz(144.0).variable_down_to(48.0)
}

/// Injects `faults` once the pipeline has started, and again after each `pause`.
fn examine_with(profile: Profile, faults: &[Fault], pause: Span) -> (Report, Span) {
    let simulator = Simulator::new();
    let (display, monitor) = simulator.display(profile);
    let [done, interrupted] = [(); 2].map(|()| Event::new(Reset::Manual).unwrap());
    let (faults, finished, began) = (faults.to_vec(), done.clone(), simulator.now());
    let saboteur = simulator.spawn(move || {
        let mut next = MS * 150;
        while !finished.wait(std::mem::replace(&mut next, pause)).unwrap() {
            faults.iter().for_each(|&fault| monitor.inject(fault));
        }
    });
    let report = examine(Ok(display), interrupted);
    done.set();
    saboteur.join().unwrap();
    println!("{report}");
    (report, simulator.now() - began)
}

fn report_on(profile: Profile, faults: &[Fault]) -> Report {
    examine_with(profile, faults, MS * 200).0
}

fn figure(report: &Report, check: &str, name: &str) -> f64 {
    report.checks.iter().find(|entry| entry.name == check).unwrap().finding.figures[name]
}

#[test]
fn healthy_drivers_pass_in_about_20_seconds_and_lack_only_what_they_lack() {
    let mut refusing = Profile::i915();
    refusing.refuses_tears = true;
    let all_but_rules = [
        "refresh clock",
        "vblank events",
        "latest commit",
        "overlay planes",
        "tearing",
        "variable refresh",
    ];
    for (profile, lacking) in [
        (gaming(Profile::amdgpu()), &[][..]),
        (gaming(Profile::amdgpu()).at_hz(500.0), &[]),
        (gaming(Profile::amdgpu()).at_hz(60.0), &[]),
        (gaming(Profile::amdgpu()).at_hz(50.0), &["variable refresh"]),
        (gaming(Profile::i915()), &[]),
        (gaming(Profile::nvidia_with_vblank()), &[]),
        (gaming(Profile::nvidia()), &["vblank events"]),
        (gaming(Profile::nvidia()).at_hz(360.0), &["vblank events"]),
        (refusing, &["tearing", "variable refresh"]),
        (Profile::immediate(), &all_but_rules),
    ] {
        let (report, took) = examine_with(profile, &[], MS * 1000);
        assert_eq!(report.named(Verdict::Unsupported), lacking);
        assert_eq!(report.named(Verdict::Pass).len(), CHECKS.len() - lacking.len());
        assert!(took < Span::from_secs(22), "{took}");
    }
}

#[test]
fn its_figures_are_the_displays() {
    for commit_time in [MS / 10, MS, MS * 3] {
        let mut profile = Profile::amdgpu();
        profile.refresh_error = 60.0 / 59.94;
        profile.commit_time = commit_time;
        let lead = (commit_time + profile.timing.blanking()).as_micros_f64();
        let report = report_on(profile, &[]);
        assert!((figure(&report, "refresh clock", "refresh_hz") - 59.94).abs() < 0.002);
        assert!((figure(&report, "vblank events", "delay_us") + 400.0).abs() < 20.0);
        assert!((figure(&report, "latest commit", "lead_us") / lead - 1.0).abs() < 0.15);
    }
}

#[test]
fn noise_is_no_failure() {
    let noise = [Fault::BusyCommits(0.05), Fault::SlowCommit(MS * 25), Fault::SlowFlipEvents(MS)];
    for profile in [Profile::amdgpu(), gaming(Profile::nvidia()), Profile::immediate()] {
        assert_eq!(examine_with(profile, &noise, MS * 400).0.named(Verdict::Fail), [""; 0]);
    }
}

#[test]
fn a_broken_display_fails_the_check_that_names_its_fault() {
    let with = |change: fn(&mut Profile)| {
        let mut profile = gaming(Profile::amdgpu());
        change(&mut profile);
        profile
    };
    for (profile, fault, check) in [
        (with(|profile| profile.refresh_error = 1.03), None, "refresh clock"),
        (with(|profile| profile.refresh_error = 2.0), None, "pacing"),
        (with(|profile| profile.timestamp_error = -MS * 3..=MS * 3), None, "refresh clock"),
        (with(|profile| profile.commit_time = MS * 5), None, "latest commit"),
        (with(|profile| profile.commit_time = MS * 9), None, "late frames"),
        (with(|profile| profile.ignores_variable_refresh = true), None, "variable refresh"),
        (Profile::amdgpu(), Some(Fault::LostFlipEvent), "refresh clock"),
        (Profile::nvidia(), Some(Fault::ZeroTimestamps(1.0)), "refresh clock"),
        (Profile::immediate(), Some(Fault::SlowFlipEvents(MS * 200)), "refresh clock"),
        (Profile::amdgpu(), Some(Fault::Silence(MS * 1000)), "vblank events"),
        (Profile::amdgpu(), Some(Fault::BusyCommits(0.9)), "pacing"),
        (Profile::immediate(), Some(Fault::BusyCommits(1.0)), "pacing"),
        (Profile::amdgpu(), Some(Fault::RejectCommit), "pacing"),
    ] {
        let failures = report_on(profile, fault.as_slice()).named(Verdict::Fail);
        assert!(failures.contains(&check), "{fault:?} fails {failures:?}, not {check}");
    }
}

#[test]
fn losing_the_display_ends_the_run_as_a_failure() {
    let report = report_on(Profile::amdgpu(), &[Fault::Lose(Loss::Unplugged)]);
    assert_eq!((report.checks.len(), report.named(Verdict::Fail).len()), (1, 1));
    assert!(report.to_string().contains("unplugged"));
}
