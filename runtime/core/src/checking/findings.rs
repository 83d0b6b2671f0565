//! Turns what checked kernels find into messages.

use std::sync::Arc;

use zerun_spirv::checking::{BadAccess, CheckHooks, Fault, Finding, Memory};
use zerun_types::Range;

use super::Checker;
use crate::demangle::demangled;

/// An address below this came from a null pointer.
const NULL_PAGE_BYTES: u64 = 1 << 16;

/// What one launch of a checked kernel reports to.
#[repr(C)]
pub(crate) struct CheckedLaunch {
    /// First, so that the kernel's pointer to it is one to all of this.
    hooks: CheckHooks,
    checker: &'static Checker,
    kernel: String,
    lines: Arc<[String]>,
    range: Range,
}

impl CheckedLaunch {
    pub fn new(
        checker: &'static Checker,
        kernel: &str,
        lines: &Arc<[String]>,
        range: &Range,
    ) -> Arc<Self> {
        Arc::new(Self {
            hooks: CheckHooks {
                report,
                heap: checker.heap.start,
                table: checker.heap.table,
            },
            checker,
            kernel: kernel.into(),
            lines: Arc::clone(lines),
            range: *range,
        })
    }

    /// At the end of a round of [turns](zerun_spirv::Turn), so many of a group wait at the barrier.
    pub fn check_barrier(&self, unit: u64, barrier: u64, arrived: u64) {
        let [x, y, _] = self.range.group_count.map(u64::from);
        if arrived != self.range.group_size.map(u64::from).iter().product::<u64>() {
            let group_id = [unit % x, unit / x % y, unit / x / y];
            self.checker.fail_on_panic(|| {
                self.report(&Finding::partial_barrier(barrier, group_id, arrived))
            });
        }
    }

    fn report(&self, finding: &Finding) {
        let (what, details) = match finding.fault() {
            Fault::Access(access) if self.is_in_bounds(&access) => return,
            Fault::Access(access) => self.describe_access(finding, &access),
            Fault::Barrier { arrived } => {
                let items: u32 = self.range.group_size.iter().product();
                let what = format!("has a barrier that only {arrived} of {items} work-items reach");
                (what, vec![format!("group: {:?}", finding.group_id)])
            }
        };
        let line = finding.line().and_then(|index| self.lines.get(index));
        let source = line.map(|line| format!("source: {line}"));
        let details: Vec<_> = source.into_iter().chain(details).collect();
        let kernel = demangled(&self.kernel);
        self.checker.fail(format_args!(
            "kernel `{kernel}` {what}\n  {}",
            details.join("\n  ")
        ));
    }

    /// Whether the access lies in an allocation although its base pointer does not. Programs do
    /// pass pointers that lie far outside their array, and index back into it.
    fn is_in_bounds(&self, access: &BadAccess) -> bool {
        if access.memory != Memory::Heap || object_start(access) != 0 {
            return false;
        }
        self.checker.heap.holds(access.address, access.bytes)
    }

    fn describe_access(&self, finding: &Finding, access: &BadAccess) -> (String, Vec<String>) {
        let BadAccess {
            address,
            bytes,
            object_bytes,
            ..
        } = *access;
        let mut details = vec![format!("work-item: {}", self.work_item(finding))];
        if address != 0 {
            details.push(format!("address: {address:#x}"));
        }
        let mut variable = |what: &str| {
            details.push(format!("offset: {} of {object_bytes} bytes", access.offset));
            format!("outside {what}")
        };
        let place = match access.memory {
            Memory::Heap => self.describe_place(access, &mut details).into(),
            Memory::Private => variable("a private variable"),
            Memory::Local => variable("its local memory"),
            Memory::Constant => variable("a constant"),
            Memory::Variable => variable("a program-scope variable"),
            Memory::Arguments => variable("its arguments"),
        };
        let verb = if access.writes { "writes" } else { "reads" };
        let unit = if bytes == 1 { "byte" } else { "bytes" };
        (format!("{verb} {bytes} {unit} {place}"), details)
    }

    fn describe_place(&self, access: &BadAccess, details: &mut Vec<String>) -> &'static str {
        let mut near = [object_start(access), access.address].into_iter();
        let Some(block) = near.find_map(|address| self.checker.heap.block_near(address)) else {
            return match access.address {
                ..NULL_PAGE_BYTES => "through a null pointer",
                address if self.checker.heap.contains(address) => "outside any allocation",
                _ => "of ordinary host memory",
            };
        };
        details.push(format!(
            "offset: {}",
            access.address.wrapping_sub(block.start) as i64
        ));
        details.push(format!("allocation: {block}"));
        if block.is_freed {
            "of freed memory"
        } else {
            "outside its allocation"
        }
    }

    fn work_item(&self, finding: &Finding) -> String {
        let Finding {
            group_id, local_id, ..
        } = finding;
        let global_id = [0, 1, 2].map(|axis| {
            let first = group_id[axis] * u64::from(self.range.group_size[axis]);
            self.range.global_offset[axis].wrapping_add(first + local_id[axis])
        });
        format!("{global_id:?}, which is {local_id:?} in group {group_id:?}")
    }
}

fn object_start(access: &BadAccess) -> u64 {
    access.address.wrapping_sub(access.offset as u64)
}

unsafe extern "C" fn report(hooks: *const CheckHooks, finding: *const Finding) {
    // SAFETY: the kernel passes the hooks of its launch, and what it has just written.
    let (launch, finding) = unsafe { (&*hooks.cast::<CheckedLaunch>(), &*finding) };
    launch.checker.fail_on_panic(|| launch.report(finding));
}
