//! The frame pipeline as a state machine.
