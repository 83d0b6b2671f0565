//! Runs a test's body in a process of its own, on Intel's driver and a mock GPU.

use level_zero_sys::Loader;
use libloading::os::unix::Library;
use zerun_test_support::intel::Gpu;
use zerun_test_support::output_of;

/// Debian 12's driver, and the current one.
pub fn all_gpus() -> Vec<Gpu> {
    Gpu::system()
        .into_iter()
        .chain(Gpu::current_parts())
        .collect()
}

/// Starts the calling test anew on each of the GPUs, and gives what `body` printed there.
pub fn on_each(gpus: impl FnOnce() -> Vec<Gpu>, body: impl FnOnce()) -> Vec<(Gpu, String)> {
    const END: &str = "the body has ended";
    if std::env::var_os("MOCK_PCI_ID").is_some() {
        // The harness has left its line open.
        println!();
        body();
        println!("{END}");
        return Vec::new();
    }
    let thread = std::thread::current();
    let run = |gpu: Gpu| {
        let mut command = gpu.command(std::env::current_exe().unwrap());
        let output = output_of(command.args(["--exact", "--nocapture", thread.name().unwrap()]));
        assert!(output.contains(END), "{output}");
        (gpu, output)
    };
    gpus().into_iter().map(run).collect()
}

/// A variable of `tests/intel/loader.c`.
pub fn variable<T>(name: &str) -> *mut T {
    // SAFETY: the loader is open already and stays so, and only an address is read.
    unsafe {
        *Library::new(Loader::LIBRARY)
            .unwrap()
            .get::<*mut T>(name)
            .unwrap()
    }
}

/// How often this thread has waited for the device.
pub fn waits() -> u32 {
    // SAFETY: as above, and this is the function's type.
    unsafe {
        let loader = Library::new(Loader::LIBRARY).unwrap();
        loader.get::<extern "C" fn() -> u32>("mock_waits").unwrap()()
    }
}
