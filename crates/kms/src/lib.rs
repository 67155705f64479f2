//! Linux DRM/KMS displays.
