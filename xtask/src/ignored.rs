//! Ignored tests, each of which says by a marker in its name where it can run.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Result, bail};

use crate::guest::{Clock, Guest, Job};
use crate::process::Run;
use crate::workspace::TestBinary;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Host,
    Guest(Clock),
}

const MARKERS: [(&str, Place); 3] = [
    ("with_packages", Place::Host),
    ("guest_counted", Place::Guest(Clock::Counted)),
    ("guest_real_time", Place::Guest(Clock::RealTime)),
];

impl Place {
    fn of(test: &str) -> Result<Self> {
        let mut marked = MARKERS.iter().filter(|(marker, _)| test.contains(marker));
        match (marked.next(), marked.next()) {
            (Some(&(_, place)), None) => Ok(place),
            _ => bail!(
                "the name of the ignored test `{test}` must contain exactly one of {}",
                MARKERS.map(|(marker, _)| marker).join(", ")
            ),
        }
    }
}

/// The ignored tests of one binary that run in one place.
pub struct Batch<'a> {
    binary: &'a TestBinary,
    pub place: Place,
    tests: Vec<String>,
}

impl<'a> Batch<'a> {
    /// Finds the ignored tests whose names contain `filter`.
    pub fn find(binaries: &'a [TestBinary], filter: &str) -> Result<Vec<Self>> {
        let mut batches = Vec::new();
        for binary in binaries {
            let listing = Command::new(&binary.executable)
                .args(["--list", "--ignored", "--format", "terse"])
                .current_dir(&binary.folder)
                .read()?;
            let groups = group_by_place(&listing, filter)?;
            batches.extend(groups.into_iter().map(|(place, tests)| Self { binary, place, tests }));
        }
        Ok(batches)
    }

    pub fn title(&self) -> String {
        let place = match self.place {
            Place::Host => "on the host",
            Place::Guest(Clock::Counted) => "in the guest, counted clock",
            Place::Guest(Clock::RealTime) => "in the guest, real time",
        };
        format!("{}: {} {place}", self.binary.label, self.tests.len())
    }

    /// Runs the tests, with further `options` for the test harness.
    pub fn run(&self, guest: &Guest, options: &[&str]) -> Result<()> {
        let TestBinary { executable, folder, .. } = self.binary;
        let mut command = Command::new(executable);
        command.args(["--ignored", "--exact"]).args(options).args(&self.tests);
        command.current_dir(folder).env("CARGO_MANIFEST_DIR", folder);
        let Place::Guest(clock) = self.place else {
            return command.run();
        };

        // A card has one DRM master, and the tests' timing must not depend on each other.
        command.arg("--test-threads=1");
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let mut job = Job::new(words.map(Into::into).collect(), folder.clone(), clock);
        job.set_variable("CARGO_MANIFEST_DIR", folder);
        match guest.run(job)? {
            0 => Ok(()),
            status => bail!("the tests failed (exit status: {status})"),
        }
    }
}

fn group_by_place(listing: &str, filter: &str) -> Result<BTreeMap<Place, Vec<String>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    let tests = listing.lines().filter_map(|line| line.strip_suffix(": test"));
    for test in tests.filter(|test| test.contains(filter)) {
        groups.entry(Place::of(test)?).or_default().push(test.to_owned());
    }
    Ok(groups)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LISTING: &str = "guest_counted::flips: test\nc::links_with_packages: test\n\
                           guest_counted::blanks: test\nweston_guest_real_time: test\n";

    #[test]
    fn a_marker_anywhere_in_the_name_gives_the_place() {
        let groups = group_by_place(LISTING, "").unwrap();
        assert_eq!(groups[&Place::Host], ["c::links_with_packages"]);
        assert_eq!(groups[&Place::Guest(Clock::RealTime)], ["weston_guest_real_time"]);
        assert_eq!(
            groups[&Place::Guest(Clock::Counted)],
            ["guest_counted::flips", "guest_counted::blanks"]
        );
    }

    #[test]
    fn a_filter_keeps_only_matching_names() {
        let groups = group_by_place(LISTING, "flip").unwrap();
        assert_eq!(Vec::from_iter(groups.into_values()), [["guest_counted::flips"]]);
    }

    #[test]
    fn a_name_with_no_marker_or_two_is_refused() {
        for name in ["slow", "guest_counted::with_packages"] {
            let error = group_by_place(&format!("{name}: test\n"), "").unwrap_err();
            assert!(error.to_string().contains(name), "{error}");
        }
    }
}
