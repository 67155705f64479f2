//! libvline: the frame pipeline for C. `include/vline.h` is generated from these modules, in this
//! order, so their doc comments are written for C programmers. See `docs/c.md`.
#![allow(unsafe_code, reason = "the whole crate is the edge to C")]
#![allow(non_camel_case_types, reason = "types have their C names, so one search finds both")]
#![allow(missing_debug_implementations, reason = "no Rust program uses these types")]

#[macro_use]
mod boundary;

// Displays.
mod display;
mod outputs;
#[cfg(feature = "seat")]
mod seat;
mod wayland;

// The pipeline.
mod pipeline;
mod schedule;
mod wait;

// What a frame is made of, and what it leaves behind.
mod buffer;
mod event;
mod fence;
mod present;
mod record;

// Around the pipeline.
mod input;
mod log;
mod messages;
mod profile;
mod simulator;
mod vulkan;

/// The handles, which `preamble.h` declares, are the Rust types themselves.
mod handles {
    pub use vline::kms::Device as vline_device;
    #[cfg(feature = "seat")]
    pub use vline::kms::{Seat as vline_seat, SeatFile as vline_seat_file};
    pub use vline::sim::Monitor as vline_monitor;
    pub use vline::{
        Buffer as vline_buffer, Cursor as vline_cursor, Display as vline_display,
        Event as vline_event, Pipeline as vline_pipeline,
    };
    pub use vline_vulkan::Gpu as vline_vulkan_gpu;
}

const _: () = {
    assert!(present::VLINE_MAX_PLANES == vline::MAX_PLANES);
    assert!(record::VLINE_MAX_MARKERS == vline::Marker::MAX_PER_FRAME);
    assert!(record::VLINE_MARKER_SIZE > vline::Marker::MAX_BYTES);
    assert!(schedule::VLINE_MAX_SIGNALS == vline::MAX_SIGNALS);
    assert!(vulkan::frames::VLINE_VULKAN_MAX_IMAGES == vline_vulkan::MAX_IMAGES);
    assert!(vulkan::frames::VLINE_VULKAN_MAX_WAITS == vline_vulkan::MAX_WAITS);
    assert!(wait::VLINE_MAX_WAITABLES == vline::MAX_WAITABLES);
};
