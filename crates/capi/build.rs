//! Gives the shared library its soname.

fn main() {
    let major = env!("CARGO_PKG_VERSION_MAJOR");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libvline.so.{major}");
    println!("cargo::rerun-if-changed=build.rs");
}
