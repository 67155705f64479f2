//! On the guest's kernel, whose counted clock makes timing exact.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Stdio};
use std::{fs, thread, time::Duration};

use vline::kms::{self, Device, Mode};
use vline::{Display, log::Row};

use crate::{assert_says, ends_with, nanos, rows, succeeds, vline};

const VKMS: &str = "/dev/dri/card1";

fn mode_of(card: &str) -> Mode {
    let cards = kms::list_cards().unwrap().into_iter().flatten();
    let connector = cards.into_iter().find(|each| each.path == *card).unwrap().connectors.remove(0);
    connector.current_mode.or(connector.preferred_mode()).unwrap()
}

/// Runs 300 frames, and checks that each refresh showed a new one whose wait was on its line.
fn holds_the_rate(card: &str, offset: u32, clock: &str) {
    let mode = mode_of(card);
    let refresh = i64::try_from(mode.period().as_nanos()).unwrap();
    let line = refresh / i64::from(mode.total_lines());
    let options = format!("--period 1 --offset {offset} --work 3 --frames 300 --log -");
    let printed = succeeds(&format!("run --display {card} {options}"));
    let rows = rows(&printed.out);
    assert_eq!(rows.len(), 300);
    // bochs takes 1.3 ms over the first flip to each buffer.
    for (gap, token) in gaps(&rows).zip(2..) {
        assert!((gap - refresh).abs() < refresh / 8, "frame {token} came after {gap} ns");
    }
    assert!((gaps(&rows).sum::<i64>() / 299 - refresh).abs() < refresh / 1000);
    for (row, token) in rows.iter().zip(1..) {
        let late = nanos(row, "wake_ns") - nanos(row, "origin_ns");
        assert!((0..line).contains(&late), "frame {token} woke {late} ns late");
        let lead = nanos(row, "target_ns") - nanos(row, "origin_ns");
        assert!((lead - (refresh - i64::from(offset) * 1000)).abs() < 2 * line);
    }
    for phrase in [card, clock, "repeats     0 ", "late frames none"] {
        assert_says(&printed.err, phrase);
    }
}

fn gaps(rows: &[Row]) -> impl Iterator<Item = i64> {
    rows.windows(2).map(|pair| nanos(&pair[1], "shown_ns") - nanos(&pair[0], "shown_ns"))
}

/// Starts a run that has shown a few frames.
fn under_way(arguments: &str) -> Child {
    let mut child = vline(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 1024]).unwrap();
    child
}

#[test]
#[ignore = "needs vkms: run cargo xtask test"]
fn vkms_shows_a_new_frame_on_every_refresh() {
    holds_the_rate(VKMS, 10_000, "measured");
}

#[test]
#[ignore = "needs vkms: run cargo xtask test"]
fn the_automatic_origin_settles_under_5_ms_within_the_budget() {
    let options = "--offset auto --work 3 --frames 620 --log -";
    let rows = rows(&succeeds(&format!("run --display {VKMS} {options}")).out);
    let settled = &rows[120..];
    let sum = |of: fn(&Row) -> i64| settled.iter().map(of).sum::<i64>();
    let latency = sum(|row| nanos(row, "shown_ns") - nanos(row, "wake_ns")) / 500;
    let repeats = sum(|row| nanos(row, "repeats"));
    assert!(latency < 5_000_000 && repeats <= 1, "{repeats} repeats at {latency} ns");
}

#[test]
#[ignore = "needs virtio-gpu: run cargo xtask test"]
fn virtio_gpu_holds_its_rate() {
    holds_the_rate("/dev/dri/card2", 5000, "synthetic");
}

#[test]
#[ignore = "needs bochs: run cargo xtask test"]
fn bochs_holds_its_rate() {
    holds_the_rate("/dev/dri/card3", 5000, "synthetic");
}

#[test]
#[ignore = "needs vkms: run cargo xtask test"]
fn an_unlisted_refresh_gets_a_custom_mode_and_the_old_one_comes_back() {
    let before = mode_of(VKMS);
    let printed = succeeds(&format!("run --display {VKMS} --refresh 144 --frames 20 --log -"));
    assert_says(&printed.err, "custom");
    assert!(gaps(&rows(&printed.out)).all(|gap| (gap - 1_000_000_000 / 144).abs() < 10_000));
    assert_eq!(mode_of(VKMS), before);
}

#[test]
#[ignore = "needs the guest's cards: run cargo xtask test"]
fn auto_takes_a_free_output_or_says_why_not() {
    assert_says(&succeeds("run --frames 3").out, VKMS);
    let _held = [1, 2, 3].map(|card| Display::open(format!("/dev/dri/card{card}")).unwrap());
    let printed = succeeds("run --frames 3");
    assert_says(&printed.err, "holds the display");
    assert_says(&printed.out, "display     virtual");
}

#[test]
#[ignore = "needs the guest's cards: run cargo xtask test"]
fn the_list_names_each_card_and_its_holder() {
    let _held = Display::open(VKMS).unwrap();
    let listing: serde_json::Value = serde_json::from_str(&succeeds("list --json").out).unwrap();
    let cards = listing["cards"].as_array().unwrap();
    assert_eq!(Vec::from_iter(cards.iter().map(|card| &card["held"])), [true, false, false]);
    assert_eq!(cards[0]["driver"], "vkms");
    let display = cards[2]["connectors"][0]["display"].as_str().unwrap();
    assert_says(&succeeds(&format!("run --frames 1 --display {display}")).out, display);
}

#[test]
#[ignore = "needs vkms: run cargo xtask test"]
fn an_unplugged_monitor_pauses_the_run() {
    let name = Device::open(VKMS).unwrap().connectors().unwrap().remove(0).name;
    let status = format!("/sys/class/drm/card1-{name}/status");
    let mut child = under_way(&format!("run --display {VKMS} --frames 120 --log -"));
    let mut notes = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    fs::write(&status, "off").unwrap();
    let paused = notes.next().unwrap();
    thread::sleep(Duration::from_secs(3));
    fs::write(&status, "detect").unwrap();
    assert_says(&paused, "paused: the monitor is unplugged");
    assert_says(&notes.next().unwrap(), "the display is back");
    let log = ends_with(0, child.wait_with_output()).out;
    let last = log.lines().last().unwrap();
    assert!(last.starts_with("120,") && last.contains(",shown,"), "{last}");
}

#[test]
#[ignore = "needs bochs: run cargo xtask test"]
fn a_removed_device_ends_the_run_with_an_error() {
    let device = fs::canonicalize("/sys/class/drm/card3/device").unwrap();
    let driver = fs::canonicalize(device.join("driver")).unwrap();
    let address = device.file_name().unwrap().as_encoded_bytes();
    let child = under_way("run --display /dev/dri/card3 --log -");
    fs::write(driver.join("unbind"), address).unwrap();
    let output = child.wait_with_output();
    fs::write(driver.join("bind"), address).unwrap();
    let printed = ends_with(1, output);
    assert_says(&printed.err, "device or compositor is gone");
    assert_says(&printed.err, "latency");
}
