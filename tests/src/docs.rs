//! The manual's Rust examples, as doctests.

#[doc = include_str!("../../README.md")]
struct Readme;

#[doc = include_str!("../../docs/displays.md")]
struct Displays;

#[doc = include_str!("../../docs/event-loops.md")]
struct EventLoops;

#[doc = include_str!("../../docs/simulator.md")]
struct Simulator;
