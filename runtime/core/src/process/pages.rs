//! Mapping and unmapping pages.

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::fd::BorrowedFd;

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::mm::{self, Advice, MapFlags, MprotectFlags, ProtFlags};

const SPARSE: MapFlags = MapFlags::PRIVATE.union(MapFlags::NORESERVE);
const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

pub fn page_bytes() -> u64 {
    rustix::param::page_size() as u64
}

/// A file of zeros that lies only in memory, and lasts while anything has it open or mapped.
pub(crate) fn anonymous_file(bytes: u64) -> io::Result<File> {
    let file = File::from(memfd_create(c"zerun", MemfdFlags::CLOEXEC)?);
    file.set_len(bytes).map(|()| file)
}

/// A run of whole pages. It does not own them.
#[derive(Clone, Copy, Debug)]
pub struct Pages {
    pub start: u64,
    pub bytes: u64,
}

/// What lies behind pages.
#[derive(Clone, Copy)]
pub enum Backing<'a> {
    /// Any access faults.
    Nothing,
    Zeros,
    /// A file from this offset on, shared with its other mappings.
    File(BorrowedFd<'a>, u64),
}

impl Pages {
    /// Takes unused addresses, from `hint` on if those are free, and backs them with nothing.
    pub fn reserve(hint: Option<u64>, bytes: u64) -> io::Result<Self> {
        let hint = hint.unwrap_or(0) as *mut c_void;
        // SAFETY: without `MAP_FIXED`, nothing is replaced.
        let start = unsafe { mm::mmap_anonymous(hint, bytes as usize, ProtFlags::empty(), SPARSE) };
        let start = start? as u64;
        Ok(Self { start, bytes })
    }

    /// Whether all these bytes lie in mappings that can be read and written, and not run.
    pub fn are_writable(start: u64, bytes: u64) -> bool {
        let (maps, mut checked) = (
            std::fs::read_to_string("/proc/self/maps").unwrap_or_default(),
            start,
        );
        for (range, _) in maps.lines().filter_map(|line| line.split_once(" rw-")) {
            let ends = range
                .split_once('-')
                .map(|(from, to)| [from, to].map(|end| u64::from_str_radix(end, 16)));
            if let Some([Ok(from), Ok(to)]) = ends
                && (from..to).contains(&checked)
            {
                checked = to;
            }
        }
        checked - start >= bytes
    }

    /// Lets reserved pages be read and written. A failure leaves them reserved.
    ///
    /// # Safety
    /// The pages are the caller's.
    pub unsafe fn open(self) -> io::Result<()> {
        let access = MprotectFlags::READ | MprotectFlags::WRITE;
        // SAFETY: the caller owns the pages.
        Ok(unsafe { mm::mprotect(self.pointer(), self.bytes as usize, access) }?)
    }

    /// Gives back what lay behind the pages, and puts `backing` there.
    ///
    /// # Safety
    /// The pages are the caller's, and nothing needs their contents.
    pub unsafe fn replace(self, backing: Backing<'_>) -> io::Result<()> {
        let (start, bytes, fixed) = (self.pointer(), self.bytes as usize, MapFlags::FIXED);
        // SAFETY: the caller owns the pages.
        unsafe {
            match backing {
                Backing::Nothing => {
                    mm::mmap_anonymous(start, bytes, ProtFlags::empty(), SPARSE | fixed)
                }
                Backing::Zeros => mm::mmap_anonymous(start, bytes, READ_WRITE, SPARSE | fixed),
                Backing::File(file, offset) => mm::mmap(
                    start,
                    bytes,
                    READ_WRITE,
                    MapFlags::SHARED | fixed,
                    file,
                    offset,
                ),
            }
        }?;
        Ok(())
    }

    /// Asks for huge pages, which Linux is free to refuse.
    pub fn prefer_huge(self) {
        // SAFETY: this advice changes no contents.
        _ = unsafe { mm::madvise(self.pointer(), self.bytes as usize, Advice::LinuxHugepage) };
    }

    pub fn avoid_huge(self) {
        // SAFETY: this advice changes no contents.
        _ = unsafe { mm::madvise(self.pointer(), self.bytes as usize, Advice::LinuxNoHugepage) };
    }

    /// Gives the memory behind private pages back, and leaves them mapped.
    ///
    /// # Safety
    /// Nothing needs their contents.
    pub unsafe fn zero(self) {
        // SAFETY: the caller's promise.
        _ = unsafe { mm::madvise(self.pointer(), self.bytes as usize, Advice::LinuxDontNeed) };
    }

    /// Makes any access fault, until they are [opened](Pages::open).
    ///
    /// # Safety
    /// Such faults are handled.
    pub unsafe fn close(self) -> io::Result<()> {
        // SAFETY: the caller's promise.
        Ok(unsafe { mm::mprotect(self.pointer(), self.bytes as usize, MprotectFlags::empty()) }?)
    }

    /// Gives the addresses back.
    ///
    /// # Safety
    /// The pages are the caller's, and nothing uses them any more.
    pub unsafe fn release(self) {
        // SAFETY: the caller owns the pages.
        _ = unsafe { mm::munmap(self.pointer(), self.bytes as usize) };
    }

    fn pointer(self) -> *mut c_void {
        self.start as *mut c_void
    }
}
