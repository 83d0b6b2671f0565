//! Says why a program may not get to use the devices, and tells `zerun run` when it has found them.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use zerun_core::Settings;

use crate::diagnostics;

/// The minor version of the API that brought `zeInitDrivers`, which SYCL calls.
const OLDEST_FOR_SYCL: u32 = 10;

static LOADER_VERSION: AtomicU32 = AtomicU32::new(0);

/// The loader has asked for the functions of API 1.`minor`.
pub(crate) fn note_loader(minor: u32) {
    LOADER_VERSION.fetch_max(minor, Relaxed);
}

/// SYCL would crash without a word.
pub(crate) fn check_loader() {
    // SAFETY: the name is a C string, and the symbol is only looked for.
    let has_sycl =
        || !unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"urAdapterGet".as_ptr()) }.is_null();
    let minor = LOADER_VERSION.load(Relaxed);
    if (1..OLDEST_FOR_SYCL).contains(&minor) && has_sycl() {
        diagnostics::complain(format_args!(
            "warning: the Level Zero loader is too old for SYCL: it has API 1.{minor}, not \
             1.{OLDEST_FOR_SYCL}. Put a newer libze_loader.so.1 on LD_LIBRARY_PATH"
        ));
    }
}

pub(crate) fn note_devices_found() {
    static TOLD: Once = Once::new();
    let tell = |name| {
        let socket = UnixDatagram::unbound()?;
        socket.set_nonblocking(true)?;
        socket.send_to_addr(b"found", &SocketAddr::from_abstract_name(name)?)
    };
    // The witness leaves when it has heard from one process.
    TOLD.call_once(|| _ = Settings::get().witness.as_ref().map(tell));
}
