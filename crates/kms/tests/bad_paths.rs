//! Files that are no display device.

use vline_kms::{Device, Error, sync_file};

#[test]
fn a_missing_or_ordinary_file_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("card0");
    assert!(matches!(Device::open(&path), Err(Error::NoDevice { path: named }) if named == path));
    let file = std::fs::File::create(&path).unwrap();
    assert!(sync_file::state(std::os::fd::AsFd::as_fd(&file)).is_err());
    for result in [Device::open(&path), Device::open(folder.path()), Device::adopt(file.into())] {
        assert!(matches!(result, Err(Error::NotADisplay { .. })), "{result:?}");
    }
}
