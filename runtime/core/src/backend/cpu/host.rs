//! What Linux says about the processor and its memory.

use std::fs::File;
use std::io::{BufRead, BufReader};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};
use zerun_spirv::CpuTarget;
use zerun_types::Isa;

use crate::backend::{ImageLimits, LaunchLimits, MemoryProperties, Properties};
use crate::process::page_bytes;

/// `index` tells several devices on this processor apart.
pub(super) fn properties(
    index: u8,
    isa: Isa,
    lanes: u32,
    threads: u32,
    llvm_version: u32,
) -> Properties {
    let processor = Fields::read("/proc/cpuinfo");
    let name = processor.get("model name").unwrap_or("Arm processor");
    let vendor_id = match processor.get("vendor_id") {
        Some("GenuineIntel") => Properties::INTEL,
        Some("AuthenticAMD") => 0x1022,
        None => 0x13b5,
        Some(_) => 0,
    };
    let mut uuid = [0; 16];
    uuid.copy_from_slice(&blake3::hash(name.as_bytes()).as_bytes()[..16]);
    uuid[15] ^= index;
    let sub_group_sizes = CpuTarget::LANES.into_iter();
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
        wide_shuffles: isa == Isa::Avx512 && lanes == 16,
        clock_mhz: processor.number("cpu MHz").unwrap_or(0) as u32,
        compute_units: threads,
        // Programs size their groups by this, and OpenMP takes a group of fewer for none.
        sub_groups_per_unit: 8,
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
    // Without `/proc`, the C library still knows.
    let total_bytes = match HostMemory::read() {
        None => setting(libc::_SC_PHYS_PAGES) * page_bytes(),
        Some(memory) => memory.total_bytes,
    };
    let caches = [libc::_SC_LEVEL2_CACHE_SIZE, libc::_SC_LEVEL3_CACHE_SIZE].map(setting);
    MemoryProperties {
        total_bytes,
        max_allocation_bytes: total_bytes,
        cache_bytes: caches[0].max(caches[1]),
        page_bytes: page_bytes(),
        ..MemoryProperties::default()
    }
}

/// What could be touched now without the kernel ending a process for it.
pub(super) fn free_bytes() -> Option<u64> {
    Some(HostMemory::read()?.free_bytes)
}

/// The machine's memory, as far as the process's control group allows.
struct HostMemory {
    total_bytes: u64,
    free_bytes: u64,
}

impl HostMemory {
    fn read() -> Option<Self> {
        let mut system = System::new().ok()?;
        system.refresh_memory();
        let pid = Pid::from_u32(std::process::id());
        let details = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details);
        let mut total_bytes = system.total_memory();
        let mut free_bytes = total_bytes.min(system.available_memory() + system.free_swap());
        if let Some(group) = system.process(pid).and_then(Process::cgroup_limits) {
            total_bytes = total_bytes.min(group.total_memory);
            // The group's own count of free memory leaves out the page cache, which would give way.
            free_bytes = free_bytes.min(total_bytes.saturating_sub(group.rss));
        }
        (total_bytes > 0).then_some(Self {
            total_bytes,
            free_bytes,
        })
    }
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
