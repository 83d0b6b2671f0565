//! What Linux says about the processor and its memory.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use zerun_spirv::CpuTarget;
use zerun_types::Isa;

use crate::{ImageLimits, LaunchLimits, MemoryProperties, Properties};

pub(super) fn isa_name(isa: Isa) -> &'static str {
    match isa {
        Isa::Avx512 => "AVX-512",
        Isa::Avx2 => "AVX2",
        Isa::Sse => "SSE",
        Isa::Neon => "NEON",
    }
}

pub(super) fn properties(isa: Isa, lanes: u32, threads: u32, llvm_version: u32) -> Properties {
    let processor = Fields::read("/proc/cpuinfo");
    let name = processor.get("model name").unwrap_or("Arm processor");
    let vendor_id = match processor.get("vendor_id") {
        Some("GenuineIntel") => 0x8086,
        Some("AuthenticAMD") => 0x1022,
        None => 0x13b5,
        Some(_) => 0,
    };
    let mut uuid = [0; 16];
    uuid.copy_from_slice(&blake3::hash(name.as_bytes()).as_bytes()[..16]);
    let sub_group_sizes = CpuTarget::LANES.into_iter();
    let isa = isa_name(isa);
    Properties {
        name: name.into(),
        description: format!(
            "{isa}, {}, {}, LLVM {llvm_version}",
            counted(lanes, "lane"),
            counted(threads, "thread")
        ),
        vendor_id,
        device_id: processor.number("model").unwrap_or(0) as u32,
        uuid,
        pci_address: None,
        discrete: false,
        shares_address_space: true,
        serial_groups: true,
        clock_mhz: processor.number("cpu MHz").unwrap_or(0) as u32,
        compute_units: threads,
        sub_groups_per_unit: 1,
        memory: memory_properties(),
        limits: LaunchLimits {
            group_items: 1024,
            group_size: [1024; 3],
            group_count: [u32::MAX; 3],
            local_bytes: 256 << 10,
            sub_group_sizes: sub_group_sizes
                .filter(|&size| size > 1 || lanes == 1)
                .collect(),
            preferred_sub_group_size: lanes,
        },
        fp64: true,
        images: Some(ImageLimits::PITCHED),
    }
}

fn counted(number: u32, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn memory_properties() -> MemoryProperties {
    let installed = setting(libc::_SC_PHYS_PAGES) * page_bytes();
    let total_bytes = installed.min(container_limit());
    let caches = [libc::_SC_LEVEL2_CACHE_SIZE, libc::_SC_LEVEL3_CACHE_SIZE].map(setting);
    MemoryProperties {
        total_bytes,
        max_allocation_bytes: total_bytes,
        cache_bytes: caches[0].max(caches[1]),
        page_bytes: page_bytes(),
        ..MemoryProperties::default()
    }
}

pub(super) fn page_bytes() -> u64 {
    setting(libc::_SC_PAGESIZE)
}

/// What could be touched now without the kernel ending a process for it.
pub(super) fn free_bytes() -> Option<u64> {
    let memory = Fields::read("/proc/meminfo");
    let free = memory.number("MemAvailable")? + memory.number("SwapFree")?;
    Some(
        free.min(memory.number("MemTotal")?)
            .saturating_mul(1024)
            .min(container_limit()),
    )
}

fn container_limit() -> u64 {
    let text = fs::read_to_string("/sys/fs/cgroup/memory.max").unwrap_or_default();
    text.trim().parse().unwrap_or(u64::MAX)
}

fn setting(name: libc::c_int) -> u64 {
    // SAFETY: `sysconf` takes any number.
    unsafe { libc::sysconf(name) }.try_into().unwrap_or(0)
}

/// The `name: value` lines of a file's first paragraph.
struct Fields(Vec<String>);

impl Fields {
    fn read(path: &str) -> Self {
        let lines = File::open(path)
            .into_iter()
            .flat_map(|f| BufReader::new(f).lines());
        Self(
            lines
                .map_while(|line| line.ok().filter(|l| !l.is_empty()))
                .collect(),
        )
    }

    fn get(&self, name: &str) -> Option<&str> {
        let mut fields = self.0.iter().filter_map(|line| line.split_once(':'));
        Some(fields.find(|(key, _)| key.trim() == name)?.1.trim())
    }

    /// The whole part of a value, without its unit.
    fn number(&self, name: &str) -> Option<u64> {
        self.get(name)?.split(['.', ' ']).next()?.parse().ok()
    }
}
