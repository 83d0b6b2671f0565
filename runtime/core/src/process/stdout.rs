//! C's standard output, so that what kernels print falls in place among a C program's own text.

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    fn ftrylockfile(file: *mut libc::FILE) -> libc::c_int;
    fn funlockfile(file: *mut libc::FILE);
}

pub(crate) fn print(text: &[u8]) {
    // SAFETY: the text is a live slice, and C's streams are thread-safe.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}

/// A thread that holds the stream may be waiting for this one.
pub(crate) fn flush_unless_busy() {
    // SAFETY: C's streams are thread-safe.
    unsafe {
        if ftrylockfile(stdout) == 0 {
            libc::fflush(stdout);
            funlockfile(stdout);
        }
    }
}
