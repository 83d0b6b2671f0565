//! What the environment asks of zerun. Every variable of zerun's is read here, once.

mod checks;

use std::env;
use std::fmt::Display;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::LazyLock;

use zerun_spirv::Target;
use zerun_types::Isa;

use crate::device_id::DeviceId;
use crate::error::{Result, invalid};

pub use checks::{Check, CheckList, CheckSettings};

pub(crate) const MAX_THREADS: usize = 1024;
/// The most CPU devices that the driver shows.
pub const MAX_CPUS: u8 = 64;

/// A variable that is empty counts as unset. A bad value is an error where it is needed, so it
/// stops only what depends on it.
#[derive(Debug)]
pub struct Settings {
    /// `ZERUN_DEVICE`.
    pub device: Result<Option<DeviceId>>,
    /// `ZERUN_THREADS`.
    pub threads: Result<Option<usize>>,
    /// `ZERUN_CPUS`.
    pub cpus: Result<Option<u8>>,
    /// `ZERUN_SUB_GROUP_SIZE`.
    pub sub_group_size: Result<Option<u32>>,
    /// `ZERUN_CPU_ISA`.
    pub cpu_isa: Result<Option<Isa>>,
    /// `ZERUN_LLVM`.
    pub llvm: Option<PathBuf>,
    /// Where zerun keeps what it can make again, unless `ZERUN_CACHE` switches that off.
    pub cache_folder: Option<PathBuf>,
    /// Whether `ZERUN_CACHE` names that folder.
    pub is_cache_named: bool,
    /// `ZERUN_CHECK`.
    pub check: Result<bool>,
    pub checks: Result<CheckSettings>,
    /// Whether `ZERUN_PERF_MAP` is on, or `perf record` has started the program.
    pub writes_perf_map: bool,
    /// `ZERUN_WITHOUT`.
    pub hidden: Result<HiddenFeatures>,
    /// `ZERUN_FAIL_ALLOCATION`.
    pub fail_allocation: Result<Option<NonZeroU64>>,
    /// `ZERUN_LOSE_DEVICE`.
    pub lose_device: Result<Option<NonZeroU64>>,
    /// `ZERUN_LOG`.
    pub log: Option<String>,
    /// `ZERUN_TRACE`.
    pub trace: Option<PathBuf>,
    /// `ZERUN_SUMMARY`.
    pub summary: Result<bool>,
    /// `ZERUN_WITNESS`: the socket at which `zerun run` hears that a program has found the devices.
    pub witness: Option<String>,
    /// The indices of the devices that `ZE_AFFINITY_MASK` admits.
    pub affinity_mask: Result<Option<Vec<usize>>>,
    /// Whether `ZE_ENABLE_ALT_DRIVERS` replaces the loader's drivers.
    pub has_alternative_drivers: bool,
}

/// The optional features that the driver's devices pretend to lack, as some Intel GPUs do.
#[derive(Clone, Copy, Debug, Default)]
pub struct HiddenFeatures {
    pub images: bool,
    pub fp64: bool,
}

impl Settings {
    /// The environment as it was when zerun first needed it.
    pub fn get() -> &'static Self {
        static SETTINGS: LazyLock<Settings> = LazyLock::new(Settings::read);
        &SETTINGS
    }

    fn read() -> Self {
        let named_cache = path("ZERUN_CACHE");
        let device = text("ZERUN_DEVICE").map(|text| text.parse()).transpose();
        let threads = format!("from 1 to {MAX_THREADS}");
        Self {
            device: device.map_err(|error| invalid!("ZERUN_DEVICE: {error}")),
            threads: one_of("ZERUN_THREADS", &threads, parse_threads),
            cpus: one_of("ZERUN_CPUS", &format!("from 1 to {MAX_CPUS}"), parse_cpus),
            sub_group_size: one_of(
                "ZERUN_SUB_GROUP_SIZE",
                "4, 8, 16 or 32",
                parse_sub_group_size,
            ),
            cpu_isa: one_of("ZERUN_CPU_ISA", "avx512, avx2, sse or neon", parse_isa),
            llvm: path("ZERUN_LLVM"),
            is_cache_named: named_cache.is_some(),
            cache_folder: cache_folder(named_cache),
            check: switch("ZERUN_CHECK"),
            checks: CheckSettings::read(),
            writes_perf_map: switch("ZERUN_PERF_MAP") == Ok(true)
                || path("PERF_BUILDID_DIR").is_some(),
            hidden: parsed("ZERUN_WITHOUT", parse_features).map(Option::unwrap_or_default),
            fail_allocation: parsed("ZERUN_FAIL_ALLOCATION", str::parse),
            lose_device: parsed("ZERUN_LOSE_DEVICE", str::parse),
            log: text("ZERUN_LOG"),
            trace: path("ZERUN_TRACE"),
            summary: switch("ZERUN_SUMMARY"),
            witness: text("ZERUN_WITNESS"),
            affinity_mask: parsed("ZE_AFFINITY_MASK", parse_affinity_mask),
            has_alternative_drivers: path("ZE_ENABLE_ALT_DRIVERS").is_some(),
        }
    }
}

fn path(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}

fn text(name: &str) -> Option<String> {
    let text = env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!text.is_empty()).then_some(text)
}

fn parsed<T, E: Display>(
    name: &str,
    parse: fn(&str) -> std::result::Result<T, E>,
) -> Result<Option<T>> {
    let parse = |text: String| parse(&text).map_err(|error| invalid!("{name}={text}: {error}"));
    text(name).map(parse).transpose()
}

/// A variable whose `allowed` values can be listed. `parse` gets it in lower case.
fn one_of<T>(name: &str, allowed: &str, parse: fn(&str) -> Option<T>) -> Result<Option<T>> {
    let parse = |text: String| {
        let value = parse(&text.to_lowercase());
        value.ok_or_else(|| invalid!("{name} is `{text}`, but must be {allowed}"))
    };
    text(name).map(parse).transpose()
}

fn switch(name: &str) -> Result<bool> {
    one_of(name, "1 or on, or 0 or off", parse_switch).map(Option::unwrap_or_default)
}

fn parse_switch(text: &str) -> Option<bool> {
    match text {
        "1" | "on" | "true" | "yes" => Some(true),
        "0" | "off" | "false" | "no" => Some(false),
        _ => None,
    }
}

fn parse_threads(text: &str) -> Option<usize> {
    let threads = text.parse().ok();
    threads.filter(|threads| (1..=MAX_THREADS).contains(threads))
}

fn parse_cpus(text: &str) -> Option<u8> {
    text.parse()
        .ok()
        .filter(|cpus| (1..=MAX_CPUS).contains(cpus))
}

fn parse_sub_group_size(text: &str) -> Option<u32> {
    text.parse()
        .ok()
        .filter(|size| Target::SUB_GROUP_SIZES.contains(size))
}

fn parse_isa(text: &str) -> Option<Isa> {
    match text {
        "avx512" => Some(Isa::Avx512),
        "avx2" => Some(Isa::Avx2),
        "sse" => Some(Isa::Sse),
        "neon" => Some(Isa::Neon),
        _ => None,
    }
}

fn parse_features(text: &str) -> std::result::Result<HiddenFeatures, String> {
    let mut hidden = HiddenFeatures::default();
    for feature in text.split(',') {
        match feature.trim() {
            "images" => hidden.images = true,
            "fp64" => hidden.fp64 = true,
            other => return Err(format!("`{other}` is neither images nor fp64")),
        }
    }
    Ok(hidden)
}

/// The entry `1.0` names the first tile of device 1, which is the whole of any of ours.
fn parse_affinity_mask(text: &str) -> std::result::Result<Vec<usize>, std::num::ParseIntError> {
    let entries = text.split(',').map(str::trim);
    let devices = entries.map(|entry| entry.split_once('.').map_or(entry, |(root, _)| root));
    devices.map(str::parse).collect()
}

fn cache_folder(named: Option<PathBuf>) -> Option<PathBuf> {
    match named {
        Some(_) if switch("ZERUN_CACHE") == Ok(false) => None,
        Some(folder) => Some(folder),
        None => {
            let home = || Some(env::home_dir()?.join(".cache"));
            Some(path("XDG_CACHE_HOME").or_else(home)?.join("zerun"))
        }
    }
}
