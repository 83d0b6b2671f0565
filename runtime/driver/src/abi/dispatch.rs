//! The dispatch tables, and their getters: all that the loader looks for in a driver.

use std::sync::LazyLock;

use level_zero_sys::*;

use super::entry_points::address_of;
use crate::error::{guard, refusal};

struct Slot {
    name: &'static str,
    /// The minor API version that added the slot.
    since: u32,
    /// What stands in the slot if the driver has no such function.
    unsupported: extern "C" fn() -> ze_result_t,
}

impl Slot {
    fn function(&self) -> usize {
        address_of(self.name).unwrap_or(self.unsupported as *const ()) as usize
    }
}

fn unsupported(name: &str) -> ze_result_t {
    guard(name, || {
        Err(refusal!(
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "zerun does not have this function"
        ))
    })
}

/// Fills only the slots that exist in the loader's version, since its table ends there.
///
/// # Safety
///
/// `table` is null or the loader's table for `slots` in `version`.
unsafe fn fill(slots: &[Slot], version: ze_api_version_t, table: *mut usize) -> ze_result_t {
    let (major, minor) = (version >> 16, version & 0xffff);
    if table.is_null() {
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    }
    if major != 1 {
        return ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
    }
    crate::witness::note_loader(minor);
    for (index, slot) in slots
        .iter()
        .take_while(|slot| slot.since <= minor)
        .enumerate()
    {
        // SAFETY: the table has this slot.
        unsafe { table.add(index).write(slot.function()) };
    }
    ZE_RESULT_SUCCESS
}

macro_rules! tables {
    ($($family:ident { $($getter:ident { $($name:ident: $since:literal,)* })* })*) => {
        #[allow(non_upper_case_globals)]
        mod slots {
            use super::*;

            $($(pub(super) static $getter: &[Slot] = &[$(Slot {
                name: stringify!($name),
                since: $since,
                unsupported: {
                    extern "C" fn refuse() -> ze_result_t {
                        unsupported(stringify!($name))
                    }
                    refuse
                },
            }),*];)*)*
        }

        static FAMILIES: [&[&[Slot]]; 4] = [$(&[$(slots::$getter),*]),*];

        $($(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $getter(version: u32, table: *mut usize) -> ze_result_t {
                // SAFETY: the loader passes its table for this getter and version.
                unsafe { fill(slots::$getter, version, table) }
            }
        )*)*
    };
}

with_dispatch_tables!(tables);

/// `ze_handle_t`, the start of every handle: the addresses of the core, tools, Sysman and runtime
/// tables. With it a recent loader need not wrap our handles when it serves several drivers.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Header([usize; 4]);

impl Header {
    pub fn new() -> Self {
        static HEADER: LazyLock<Header> = LazyLock::new(|| Header(FAMILIES.map(leak_family)));
        *HEADER
    }
}

/// A `*_dditable_driver_t`: the version and a flag that says it is valid, then the tables.
fn leak_family(tables: &[&[Slot]]) -> usize {
    let leak = |words: Vec<usize>| words.leak().as_ptr() as usize;
    let head = bytemuck::cast([ZE_API_VERSION_CURRENT, 1]);
    let tables = tables
        .iter()
        .map(|slots| leak(slots.iter().map(Slot::function).collect()));
    leak(std::iter::once(head).chain(tables).collect())
}
