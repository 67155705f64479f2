//! The guest's cards, and ways to look at them from outside the crate.

use std::fs::{self, File};
use std::os::fd::{AsFd, BorrowedFd};

use nix::poll::{PollFd, PollFlags, poll};
use parking_lot::Mutex;
use vline_kms::*;

pub const VKMS: &str = "/dev/dri/card1";
pub const VIRTIO: &str = "/dev/dri/card2";
pub const BOCHS: &str = "/dev/dri/card3";
/// Small, since the guest is emulated.
pub const SMALL: ModeChoice = ModeChoice::Listed { size: Some((640, 480)), hertz: None };

pub static DISPLAYS: Mutex<()> = Mutex::new(());

pub fn open(path: &str) -> Output {
    Device::open(path).unwrap().open_output(None, SMALL).unwrap()
}

/// A blocking file, which is master if nobody else is.
pub fn open_file(path: &str) -> File {
    File::options().read(true).write(true).open(path).unwrap()
}

pub fn filled(output: &Output, byte: u8) -> DumbBuffer {
    let (width, height) = output.mode().size();
    let mut buffer = DumbBuffer::new(output.device(), width, height, Fourcc::Xrgb8888).unwrap();
    buffer.pixels_mut().fill(byte);
    buffer
}

pub fn is_readable(fd: BorrowedFd<'_>, millis: u16) -> bool {
    poll(&mut [PollFd::new(fd, PollFlags::POLLIN)], millis).unwrap() == 1
}

pub fn wait(output: &Output) -> Event {
    loop {
        assert!(is_readable(output.as_fd(), 5000), "no event came");
        if let Some(event) = output.next_event() {
            return event;
        }
    }
}

pub fn commit(output: &Output, buffer: &DumbBuffer, tag: u64) -> Result<FlipKind, CommitError> {
    output.commit(&[Plane::new(buffer.framebuffer())], CommitOptions::tagged(tag))
}

/// Shows `planes` and returns the flip's sequence.
pub fn show(output: &Output, planes: &[Plane<'_>]) -> u64 {
    output.commit(planes, CommitOptions::tagged(u64::MAX)).unwrap();
    match wait(output) {
        Event::Flip { tag: u64::MAX, sequence, .. } => sequence,
        other => panic!("{other:?} in place of the flip"),
    }
}

/// One of the card's files in debugfs, such as `state` or `framebuffer`.
pub fn debugfs(path: &str, file: &str) -> String {
    let minor = path.trim_start_matches("/dev/dri/card");
    fs::read_to_string(format!("/sys/kernel/debug/dri/{minor}/{file}")).unwrap()
}

/// The lines of the kernel's atomic state that say what is shown.
pub fn picture(path: &str) -> Vec<String> {
    let starts = ["fb=", "crtc=", "crtc-pos=", "src-pos=", "rotation=", "active=", "mode:"];
    let is_relevant = |line: &&str| starts.iter().any(|start| line.starts_with(start));
    debugfs(path, "state").lines().map(str::trim).filter(is_relevant).map(Into::into).collect()
}

/// Forces a connector `on` or `off` until dropped.
pub struct Forced(String);

impl Forced {
    pub fn new(path: &str, connector: &str, state: &str) -> Self {
        let card = path.trim_start_matches("/dev/dri/");
        let file = format!("/sys/class/drm/{card}-{connector}/status");
        fs::write(&file, state).unwrap();
        Self(file)
    }
}

impl Drop for Forced {
    fn drop(&mut self) {
        fs::write(&self.0, "detect").unwrap();
    }
}
