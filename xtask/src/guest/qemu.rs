//! The virtual machine: its devices, its clock and its kernel's command line.

use std::path::Path;
use std::process::Command;

use super::INIT_TASK;
use super::init::CACHED_9P;
use super::job::{Clock, Job, exchange, share_tag};

/// QEMU, with the guest's console on its standard input and output.
pub fn command(kernel: &Path, init: &Path, exchange: &Path, job: &Job) -> Command {
    // However we end, the guest must end with us.
    let mut qemu = Command::new("setpriv");
    qemu.args(["--pdeathsig", "KILL", "qemu-system-x86_64"]);
    qemu.args(["-nodefaults", "-no-user-config", "-no-reboot"]);
    // The default machine's interrupt routing table takes the kernel seconds to interpret.
    qemu.args(["-machine", "q35", "-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", "2G"]);
    qemu.args(["-display", "none", "-nic", "none", "-serial", "stdio"]);
    let calibration = match job.clock {
        Clock::Counted => {
            qemu.args(["-icount", "shift=0,sleep=off"]);
            // The TSC is known to run at 1 GHz, and the loops that measure it are slow to emulate.
            "tsc_early_khz=1000000 lpj=4000000"
        }
        Clock::RealTime => "",
    };
    // Cards are numbered in the drivers' link order: vgem, vkms, virtio-gpu, bochs.
    qemu.args(["-device", "bochs-display", "-device", "virtio-gpu-pci,max_outputs=2"]);

    qemu.args(share("/dev/root", Path::new("/"), "readonly=on"));
    qemu.args(share(exchange::TAG, exchange, "readonly=off"));
    for (index, folder) in job.shares.iter().enumerate() {
        qemu.args(share(&share_tag(index), folder, "readonly=off"));
    }

    let parameters = [
        "console=ttyS0 quiet oops=panic panic=-1",
        // The watchdog would take a busy host for an unstable clock, and fall back to a slow one.
        "tsc=reliable",
        calibration,
        // The timer check is a long busy loop, and the mouse would appear while the command runs.
        "no_timer_check i8042.noaux",
        // A blinking cursor would commit frames of its own.
        "vt.global_cursor_default=0",
        "vkms.enable_overlay=1",
        &format!("root=/dev/root ro rootfstype=9p rootflags={CACHED_9P}"),
        &format!("init={} -- {INIT_TASK}", init.display()),
    ];
    qemu.arg("-kernel").arg(kernel).arg("-append").arg(parameters.join(" "));
    qemu
}

fn share(tag: &str, folder: &Path, access: &str) -> [String; 4] {
    let id = tag.replace('/', "");
    let path = folder.to_string_lossy().replace(',', ",,");
    [
        "-fsdev".into(),
        format!("local,id={id},path={path},security_model=none,multidevs=remap,{access}"),
        "-device".into(),
        format!("virtio-9p-pci,fsdev={id},mount_tag={tag}"),
    ]
}
