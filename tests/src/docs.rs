//! The manual's Rust examples, as doctests.

#[doc = include_str!("../../README.md")]
struct Readme;

#[doc = include_str!("../../docs/automatic-origin.md")]
struct AutomaticOrigin;

#[doc = include_str!("../../docs/displays.md")]
struct Displays;

#[doc = include_str!("../../docs/event-loops.md")]
struct EventLoops;

#[doc = include_str!("../../docs/input.md")]
struct Input;

#[doc = include_str!("../../docs/sharing.md")]
struct Sharing;

#[doc = include_str!("../../docs/simulator.md")]
struct Simulator;

#[doc = include_str!("../../docs/wayland.md")]
struct Wayland;
