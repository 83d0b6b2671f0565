//! Whole runs of the client, in processes that differ from the usual.

use super::*;

/// The name and the contents of each compiled kernel.
fn entries(cache: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let within = |folder: PathBuf| folder.read_dir().unwrap().map(|e| e.unwrap().path());
    let entry = |path: PathBuf| (path.file_name().unwrap().into(), fs::read(path).unwrap());
    within(cache.join("kernels"))
        .flat_map(within)
        .map(entry)
        .collect()
}

#[test]
fn the_programs_float_modes_change_neither_results_nor_cached_code() {
    let mut caches = Vec::new();
    for modes in ["", "upward", "flush", "trap", "upward,flush,trap"] {
        let Some(mut client) = client(&["--compute-under-float-modes"]) else {
            return;
        };
        let cache = tempfile::tempdir().unwrap();
        output_of(
            client
                .env("FLOAT_MODES", modes)
                .env("ZERUN_CACHE", cache.path()),
        );
        caches.push(entries(cache.path()));
        assert_eq!(caches[0].len(), 2, "the kernel and its shortcut");
        assert!(caches.last() == caches.first(), "{modes} changed the code");
    }
}

#[test]
fn a_child_works_and_is_traced_if_its_parent_had_no_other_threads() {
    let Some(mut client) = with("ZERUN_DEVICE", "cpu", client(&["--fork-before-any-work"])) else {
        return;
    };
    let trace = tempfile::NamedTempFile::new().unwrap();
    output_of(client.env("ZERUN_TRACE", trace.path()));
    let trace = fs::read_to_string(trace.path()).unwrap();
    for (name, count) in [("process_name", 2), ("zeContextCreate", 2), ("discover", 1)] {
        assert_eq!(
            trace.matches(&format!("\"{name}\"")).count(),
            count,
            "{name}"
        );
    }
}

#[test]
fn no_way_of_freeing_counts_as_a_leak() {
    let Some(mut client) = with("ZERUN_CHECK", "1", client(&["--free-by-each-policy"])) else {
        return;
    };
    let output = client.output().unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{report}");
    assert!(
        report.lines().count() == 1 && report.contains("123 bytes"),
        "{report}"
    );
}

#[test]
fn a_kernel_that_faults_on_a_gpu_fails_its_event() {
    if zerun_core::Family::Cuda.devices().is_err() {
        return zerun_test_support::skip("this machine has no NVIDIA GPU");
    }
    for _ in 0..5 {
        prints(
            with("ZERUN_DEVICE", "cuda", client(&["--launch-after-a-fault"])),
            "",
        );
    }
}

#[test]
fn programs_build_and_run_within_700_mb_of_addresses() {
    // That case compiles a kernel and starts the pool.
    for threads in ["2", "32"] {
        let Some(client) = client(&["signals"]) else {
            return;
        };
        let mut limited = Command::new("sh");
        limited.args(["-c", "ulimit -v 700000 && exec \"$@\"", "sh"]);
        limited.arg(client.get_program()).args(client.get_args());
        limited
            .env("ZE_ENABLE_ALT_DRIVERS", library())
            .env_remove("LD_LIBRARY_PATH");
        limited.env("ZERUN_DEVICE", "cpu").env("ZERUN_CACHE", "off");
        passes(with("ZERUN_THREADS", threads, Some(limited)));
    }
}

#[test]
fn programs_run_under_valgrind() {
    let (Some(valgrind), Some(client)) = (
        program("valgrind", "valgrind"),
        client(&["timestamps_in_order"]),
    ) else {
        return;
    };
    let mut command = Command::new(valgrind);
    command.args(["--tool=none", "--trace-children=yes"]);
    command.arg(client.get_program()).args(client.get_args());
    command
        .env("ZE_ENABLE_ALT_DRIVERS", library())
        .env_remove("LD_LIBRARY_PATH");
    passes(with("ZERUN_DEVICE", "cpu", Some(command)));
}
