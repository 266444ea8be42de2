//! Telling the files of network and FUSE mounts from local ones.

use super::descriptor::on;
use nix::sys::stat::{fstat, major};
use nix::sys::statfs::fstatfs;
use std::os::fd::RawFd;

/// The magic numbers of FUSE (with virtiofs), NFS, SMB in its three forms, Ceph, 9P, AFS, Lustre and Coda.
#[rustfmt::skip]
const SLOW: [u32; 10] = [
    0x6573_5546, 0x6969, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x00c3_6400, 0x0102_1997, 0x5346_414f, 0x0bd0_0bd0, 0x7375_7245,
];

/// Whether `fd` is a regular file on such a mount. One on a block device is not asked further.
pub fn is_slow(fd: RawFd) -> bool {
    on(fd, |fd| {
        let file = fstat(fd)?;
        let is_candidate = file.st_mode & libc::S_IFMT == libc::S_IFREG && major(file.st_dev) == 0;
        Ok(is_candidate && SLOW.contains(&(fstatfs(fd)?.filesystem_type().0 as u32)))
    }) == Ok(true)
}
