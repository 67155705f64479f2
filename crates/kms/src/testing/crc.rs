//! Checksums of what vkms really composed, refresh by refresh.

use std::fs::{self, File};
use std::io::{self, Read};

use crate::Device;

/// The checksum of one refresh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameCrc {
    /// The low 32 bits of the refresh's vblank count.
    pub frame: u32,
    /// Equal for equal pictures.
    pub crc: u32,
}

/// Checksums from the first CRTC of a device, for as long as this lives.
///
/// Composing costs the kernel a pass over every pixel at every refresh, so use a small mode. The
/// kernel keeps 127 unread checksums and drops later ones.
#[derive(Debug)]
pub struct CrcReader(File);

impl CrcReader {
    /// Starts checksums. The CRTC must be running.
    pub fn open(device: &Device) -> io::Result<Self> {
        let folder = format!("/sys/kernel/debug/dri/{}/crtc-0/crc", device.number().1);
        fs::write(format!("{folder}/control"), "auto")?;
        File::open(format!("{folder}/data")).map(Self)
    }

    /// Waits for the next checksum.
    pub fn read(&mut self) -> io::Result<FrameCrc> {
        // Each read gives one line.
        let mut line = [0; 128];
        let length = self.0.read(&mut line)?;
        let line = String::from_utf8_lossy(&line[..length]);
        let mut numbers = line
            .split_whitespace()
            .map(|word| u32::from_str_radix(word.trim_start_matches("0x"), 16));
        match (numbers.next(), numbers.next()) {
            (Some(Ok(frame)), Some(Ok(crc))) => Ok(FrameCrc { frame, crc }),
            _ => Err(io::Error::other(format!("not a frame and a checksum: {line:?}"))),
        }
    }

    /// Waits for the first checksum of the refresh `sequence` or a later one.
    pub fn read_from(&mut self, sequence: u64) -> io::Result<FrameCrc> {
        loop {
            let entry = self.read()?;
            if entry.frame.wrapping_sub(sequence as u32) as i32 >= 0 {
                return Ok(entry);
            }
        }
    }
}
