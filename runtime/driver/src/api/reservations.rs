//! The addresses that a context has reserved, and what is mapped to them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Weak;

use level_zero_sys::*;
use zerun_core::{Address, MemoryKind, PhysicalMemory, Span};

use super::Device;
use crate::abi::Shared;
use crate::error::{Result, refusal};

pub(crate) struct Reservations {
    device: zerun_core::Device,
    /// By their first address.
    runs: BTreeMap<u64, Run>,
}

/// Pages that are alike in all of this.
#[derive(Clone)]
struct Run {
    end: u64,
    /// Where the reservation starts that they are part of.
    reservation: u64,
    access: ze_memory_access_attribute_t,
    mapping: Option<Mapping>,
}

/// What one call has mapped.
#[derive(Clone)]
pub(super) struct Mapping {
    pub span: Span,
    /// The program may destroy it while it is mapped.
    pub memory: Weak<PhysicalMemory>,
    pub offset: u64,
    pub kind: MemoryKind,
    pub device: Option<Shared<Device>>,
}

pub(super) fn span_of(pages: &Range<u64>) -> Span {
    Span {
        start: Address(pages.start),
        bytes: pages.end - pages.start,
    }
}

impl Reservations {
    pub fn new(device: zerun_core::Device) -> Self {
        let runs = BTreeMap::new();
        Self { device, runs }
    }

    pub(super) fn reserve(&mut self, hint: Option<Address>, bytes: u64) -> Result<Address> {
        let start = self.device.virtual_memory()?.reserve(hint, bytes)?;
        let run = Run {
            end: start.0 + bytes,
            reservation: start.0,
            access: ZE_MEMORY_ACCESS_ATTRIBUTE_NONE,
            mapping: None,
        };
        self.runs.insert(start.0, run);
        Ok(start)
    }

    pub(super) fn release(&mut self, pages: &Range<u64>) -> Result<()> {
        self.unmap(pages)?;
        // SAFETY: the pages are reserved and unmapped, and the program gives them up.
        unsafe { self.device.virtual_memory()?.release(span_of(pages)) }?;
        self.runs
            .extract_if(pages.clone(), |_, _| true)
            .for_each(drop);
        Ok(())
    }

    /// The memory must reach to the end of the mapping.
    pub(super) fn map(&mut self, mapping: Mapping, memory: &PhysicalMemory) -> Result<()> {
        let pages = mapping.span.start.0..mapping.span.start.0 + mapping.span.bytes;
        self.unmap(&pages)?;
        // SAFETY: the pages are reserved and unmapped.
        unsafe {
            self.device
                .virtual_memory()?
                .map(mapping.span, memory, mapping.offset)
        }?;
        for (_, run) in self.runs.range_mut(pages) {
            run.mapping = Some(mapping.clone());
        }
        Ok(())
    }

    pub(super) fn unmap(&mut self, pages: &Range<u64>) -> Result<()> {
        self.set_access(pages, ZE_MEMORY_ACCESS_ATTRIBUTE_NONE)?;
        for (&start, run) in self.runs.range_mut(pages.clone()) {
            if run.mapping.take().is_some() {
                // SAFETY: the pages were mapped, and the program asks for this.
                unsafe {
                    self.device
                        .virtual_memory()?
                        .unmap(span_of(&(start..run.end)))
                }?;
            }
        }
        Ok(())
    }

    /// Leaves the pages as whole runs.
    pub(super) fn set_access(
        &mut self,
        pages: &Range<u64>,
        access: ze_memory_access_attribute_t,
    ) -> Result<()> {
        self.access(pages)?;
        for cut in [pages.start, pages.end] {
            let before = self.runs.range_mut(..cut).next_back();
            if let Some((_, run)) = before.filter(|(_, run)| cut < run.end) {
                let upper = run.clone();
                run.end = cut;
                self.runs.insert(cut, upper);
            }
        }
        for (_, run) in self.runs.range_mut(pages.clone()) {
            run.access = access;
        }
        Ok(())
    }

    /// The access at the start of `pages`, and where it ends. All of them must be reserved.
    pub(super) fn access(&self, pages: &Range<u64>) -> Result<(ze_memory_access_attribute_t, u64)> {
        let holding = |address: u64| {
            let missing = || {
                refusal!(
                    ZE_RESULT_ERROR_INVALID_ARGUMENT,
                    "{address:#x} is not reserved"
                )
            };
            self.run_at(address).ok_or_else(missing)
        };
        let first = holding(pages.start)?;
        let (mut same_until, mut next) = (first.end, first.end);
        while next < pages.end {
            let run = holding(next)?;
            if same_until == next && first.access == run.access {
                same_until = run.end;
            }
            next = run.end;
        }
        Ok((first.access, same_until.min(pages.end)))
    }

    pub(super) fn mapping_at(&self, address: Address) -> Option<&Mapping> {
        self.run_at(address.0)?.mapping.as_ref()
    }

    fn run_at(&self, address: u64) -> Option<&Run> {
        let (_, run) = self.runs.range(..=address).next_back()?;
        (address < run.end).then_some(run)
    }
}

impl Drop for Reservations {
    fn drop(&mut self) {
        let runs: Vec<_> = self
            .runs
            .iter()
            .map(|(&start, run)| (start..run.end, run.reservation))
            .collect();
        for whole in
            runs.chunk_by(|(lower, one), (upper, other)| lower.end == upper.start && one == other)
        {
            _ = self.release(&(whole[0].0.start..whole[whole.len() - 1].0.end));
        }
    }
}
