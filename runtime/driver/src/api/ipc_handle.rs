//! The 64 bytes by which one process tells another of a shared file.
//!
//! Programs pass them on in two ways. Some copy them as they are, and the receiver opens the file
//! through `/proc`. Others follow Intel's driver, whose handles start with a file descriptor: they
//! send that over a socket, and put the receiver's number in its place.

use std::ffi::c_char;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;

use bytemuck::{Pod, Zeroable};
use level_zero_sys::*;

use crate::error::{Result, ensure, refusal};

/// Ends with the version of the layout.
const MAGIC: [u8; 8] = *b"zerunI\0\x01";

/// What a file holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    CpuMemory = 1,
    GpuMemory,
    Events,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct IpcHandle {
    /// The sender's descriptor, or the receiver's.
    descriptor: i32,
    senders_descriptor: i32,
    sender: u32,
    content: u32,
    magic: [u8; 8],
    /// The file's device and inode, since descriptors and process ids are used again.
    identity: [u64; 2],
    /// Where in the file it starts.
    pub offset: u64,
    /// Bytes of memory, or events.
    pub size: u64,
    /// The type of memory, or the flags of a pool of events.
    pub flags: u64,
}

impl IpcHandle {
    pub fn new(file: &File, content: Content) -> Result<Self> {
        let status = file.metadata();
        let status = status.map_err(|error| refusal!(ZE_RESULT_ERROR_UNKNOWN, "{error}"))?;
        Ok(Self {
            descriptor: file.as_raw_fd(),
            senders_descriptor: file.as_raw_fd(),
            sender: std::process::id(),
            content: content as u32,
            magic: MAGIC,
            identity: [status.dev(), status.ino()],
            ..Self::zeroed()
        })
    }

    pub fn read(data: [c_char; 64]) -> Result<Self> {
        let handle: Self = bytemuck::cast(data);
        ensure!(
            handle.magic == MAGIC,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "the IPC handle is not one of this release of zerun"
        );
        Ok(handle)
    }

    pub fn descriptor(&self) -> i32 {
        self.descriptor
    }

    pub fn senders_descriptor(&self) -> i32 {
        self.senders_descriptor
    }

    pub fn is_own(&self) -> bool {
        self.sender == std::process::id()
    }

    pub fn data(self) -> [c_char; 64] {
        bytemuck::cast(self)
    }

    pub fn open(&self, content: Content) -> Result<File> {
        ensure!(
            self.content == content as u32,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "the IPC handle is for another kind of object or of device"
        );
        let Self {
            descriptor,
            senders_descriptor,
            sender,
            ..
        } = self;
        let received = self.open_at(&format!("/proc/self/fd/{descriptor}"));
        let file =
            received.or_else(|_| self.open_at(&format!("/proc/{sender}/fd/{senders_descriptor}")));
        file.map_err(|error| {
            refusal!(
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "process {sender} has freed what the IPC handle stands for, or is out of reach: {error}"
            )
        })
    }

    /// Looks first, since merely opening some other file can have effects.
    fn open_at(&self, path: &str) -> io::Result<File> {
        let check = |status: fs::Metadata| match status.is_file()
            && [status.dev(), status.ino()] == self.identity
        {
            true => Ok(()),
            false => Err(io::Error::from(io::ErrorKind::NotFound)),
        };
        check(fs::metadata(path)?)?;
        let file = File::options().read(true).write(true).open(path)?;
        check(file.metadata()?).map(|()| file)
    }
}
