//! The C library, as C and C++ programs see it in an installed prefix.

mod examples;
mod header;
mod install;
mod prefix;
mod programs;
mod toolchain;
