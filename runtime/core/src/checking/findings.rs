//! Turns what is found in kernels into reports.

use zerun_spirv::checking::{Event, Memory, Site};

use super::Report;
use super::group::Group;
use super::heap::GuardedBlock;
use super::history::{self, Run};
use super::operands::Operands;
use super::races::{Distance, Excuse, Race};
use super::record::{Atomicity, Record};
use super::report::{Access, WorkItem};
use crate::demangle::demangled;
use crate::settings::Check;

/// An address below this came from a null pointer.
const NULL_PAGE_BYTES: u64 = 1 << 16;

impl Run {
    fn kernel_name(&self) -> Option<String> {
        self.kernel.as_ref().map(|kernel| demangled(&kernel.name))
    }

    /// How a report's first line names it.
    fn subject(&self) -> String {
        self.kernel_name()
            .map_or_else(|| "a copy".into(), |name| format!("kernel `{name}`"))
    }

    fn access(&self, action: &str, line: u32, item: Option<([u64; 3], u32)>) -> Access {
        let kernel = self.kernel.as_deref();
        let item = kernel.zip(item).map(|(kernel, (group, index))| {
            let size = kernel.range.group_size.map(u64::from);
            let local = digits(index.into(), size);
            let global = [0, 1, 2].map(|axis| {
                kernel.range.global_offset[axis]
                    .wrapping_add(group[axis] * size[axis] + local[axis])
            });
            WorkItem {
                global,
                local,
                group,
            }
        });
        let source =
            kernel.and_then(|kernel| kernel.lines.get((line as usize).checked_sub(1)?).cloned());
        Access {
            kernel: self.kernel_name(),
            action: action.into(),
            source,
            item,
        }
    }

    /// An error of the whole run.
    pub fn error(&self, check: Check, what: &str) -> Report {
        let accesses = vec![self.access(what, 0, None)];
        Report {
            accesses,
            ..Report::error(check, format_args!("{} {what}", self.subject()))
        }
    }
}

fn digits(index: u64, [x, y, _]: [u64; 3]) -> [u64; 3] {
    [index % x, index / x % y, index / x / y]
}

fn moves(writes: bool, bytes: u32) -> String {
    format!(
        "{} {bytes} byte{}",
        if writes { "writes" } else { "reads" },
        if bytes == 1 { "" } else { "s" }
    )
}

fn noun(record: Record) -> String {
    let kind = match record.atomicity() {
        Atomicity::Plain => "a",
        Atomicity::Volatile => "a volatile",
        Atomicity::Group => "a group-scope atomic",
        Atomicity::Device => "an atomic",
    };
    format!("{kind} {}", if record.writes() { "write" } else { "read" })
}

impl Group {
    fn error(&self, check: Check, what: &str, line: u32, item: Option<u32>) -> Report {
        let item = item.map(|item| (self.id.map(u64::from), item));
        Report {
            accesses: vec![self.run.access(what, line, item)],
            ..self.run.error(check, what)
        }
    }

    pub fn partial_barrier(&self, site: Site, arrived: u32) -> Report {
        let what = format!(
            "has a barrier that only {arrived} of {} work-items reach",
            self.items
        );
        self.error(Check::Barriers, &what, site.line, None)
            .with("group", format_args!("{:?}", self.id))
    }

    pub fn partial_collective(&self, operands: &Operands, members: u32) -> Report {
        // Intel's GPUs pass such a barrier, and libraries count on that.
        let is_error = operands.site.event != Event::SubGroupBarrier;
        let what = &format!(
            "has a {} that only some lanes of a sub-group reach",
            if is_error { "collective" } else { "barrier" }
        );
        let first = operands.item(operands.lanes.trailing_zeros());
        let lanes = format!(
            "{} of {members}, with the mask {:#x}",
            operands.lanes.count_ones(),
            operands.lanes
        );
        let report = self.error(Check::Barriers, what, operands.site.line, Some(first));
        Report {
            is_error,
            ..report.with("lanes", lanes)
        }
    }

    pub fn not_resident(&self, operands: &Operands, lane: u32, block: GuardedBlock) -> Report {
        let what = "reaches memory through a stored pointer, without indirect access or residency";
        self.error(Check::Residency, what, operands.site.line, Some(operands.item(lane)))
            .with("allocation", block)
            .with("remedy", "call zeKernelSetIndirectAccess for that kind of memory, or zeContextMakeMemoryResident")
    }

    /// What one lane has done wrong on its own.
    pub fn fault(&self, operands: &Operands, lane: u32) -> Report {
        let error = |check, what: &str| {
            self.error(check, what, operands.site.line, Some(operands.item(lane)))
        };
        let used = match operands.site.event {
            Event::Outside { bytes, writes } => {
                return self.outside(operands, lane, &moves(writes, bytes));
            }
            Event::Misaligned {
                bytes,
                align,
                writes,
            } => {
                let what = format!(
                    "{} at a misaligned address, which must be a multiple of {align}",
                    moves(writes, bytes)
                );
                return self.located(error(Check::Alignment, &what), operands.get(0, lane));
            }
            Event::DividesByZero => return error(Check::Division, "divides an integer by zero"),
            Event::BranchesOnUndefined => "branches on an uninitialised value",
            Event::UndefinedAddress => "uses an uninitialised value as an address or index",
            Event::Atomic { .. } => "uses uninitialised memory in an atomic",
            _ => "stores what it has computed from an uninitialised value",
        };
        let mut report = error(Check::Uninitialised, used);
        let Some(read) = self.unwritten_reads.get(&operands.item(lane)) else {
            return report.with(
                "origin",
                "a private variable, another work-item, or an earlier kernel's result",
            );
        };
        let is_global = self.checker.heap.contains(read.address);
        let memory = if is_global {
            "device"
        } else if self.is_local(read.address) {
            "local"
        } else {
            "private"
        };
        report.accesses.push(self.run.access(
            &format!("its last read of {memory} memory that was never written"),
            read.line,
            None,
        ));
        self.located(report, read.address)
    }

    fn outside(&self, operands: &Operands, lane: u32, moves: &str) -> Report {
        let [address, offset, object_bytes, memory] =
            [0, 1, 2, 3].map(|index| operands.get(index, lane));
        let (heap, memory) = (&self.checker.heap, Memory::from_operand(memory));
        let near = [address.wrapping_sub(offset), address]
            .into_iter()
            .find_map(|address| heap.block_near(address));
        let place = match (memory, near) {
            (Memory::Heap, Some(block)) if block.is_freed => "of freed memory",
            (Memory::Heap, Some(_)) => "outside its allocation",
            (Memory::Heap, None) if address < NULL_PAGE_BYTES => "through a null pointer",
            (Memory::Heap, None) if heap.contains(address) => "outside any allocation",
            (Memory::Heap, None) => "of ordinary host memory",
            (Memory::Private, _) => "outside a private variable",
            (Memory::Local, _) => "outside its local memory",
            (Memory::Constant, _) => "outside a constant",
            (Memory::Variable, _) => "outside a program-scope variable",
            (Memory::Arguments, _) => "outside its arguments",
        };
        let mut report = self.error(
            Check::Memory,
            &format!("{moves} {place}"),
            operands.site.line,
            Some(operands.item(lane)),
        );
        if address != 0 {
            report = report.with("address", format_args!("{address:#x}"));
        }
        match (memory, near) {
            (Memory::Heap, Some(block)) => block.locate(report, address),
            (Memory::Heap, None) => report,
            _ => report.with(
                "offset",
                format_args!("{} of {object_bytes} bytes", offset as i64),
            ),
        }
    }

    fn located(&self, report: Report, address: u64) -> Report {
        match self.checker.heap.block_near(address) {
            Some(block) => block.locate(report, address),
            None if self.is_local(address) => report.with(
                "offset",
                format_args!("{} in the group's local memory", address - self.workspace),
            ),
            None => report,
        }
    }

    /// None if the memory is the runtime's own, which it lends to one command after another.
    pub fn race(
        &self,
        Race {
            address,
            later,
            earlier,
            distance,
            excuse,
        }: Race,
    ) -> Option<Report> {
        let chunk = history::chunk_of(earlier.interval())?;
        let (own, other) = (&self.run.command, &chunk.run.command);
        let block = self.checker.heap.block_near(address);
        let is_lent = |block: GuardedBlock| {
            block.number.is_none()
                && (!self.checker.heap.is_device(address) || own.is_builtin && other.is_builtin)
        };
        if distance == Distance::Commands && block.is_some_and(is_lent) {
            return None;
        }
        let is_local = self.is_local(address);
        let memory = if is_local { "local" } else { "global" };
        let pair = format!("{} and {}", noun(later), noun(earlier));
        let (between, remedy) = match distance {
            Distance::Commands if own.queue == other.queue => (
                "",
                "make the later command depend on the earlier one's event, put a barrier between them, or use an in-order queue or list",
            ),
            Distance::Commands => (
                "",
                "make the later command wait for an event that the earlier one signals, or wait for the earlier one on the host",
            ),
            _ if earlier.is_atomic() && later.is_atomic() => (
                "different groups",
                "give both atomics the scope of the device",
            ),
            Distance::Groups => (
                "different groups",
                "use atomics, order them by a release and an acquire of device scope, or split the kernel",
            ),
            Distance::Lanes if excuse.is_some() => (
                "lanes of one sub-group",
                "put a sub-group barrier between them",
            ),
            Distance::Lanes => (
                "lanes of one sub-group",
                "use an atomic, or let one work-item write",
            ),
            _ if is_local => (
                "work-items of one group",
                "put a barrier that fences local memory between them, or use atomics",
            ),
            _ => (
                "work-items of one group",
                "put a barrier that fences global memory between them, or use atomics",
            ),
        };
        let what = match excuse {
            Some(Excuse::SameValue) => format!(
                "writes one value to the same {memory} memory from {between}, which is a harmless race"
            ),
            Some(Excuse::LockStep) => format!(
                "relies on a sub-group's lock step to avoid a race in {memory} memory, between {pair}"
            ),
            Some(Excuse::Volatile) => format!(
                "relies on volatile for a race in {memory} memory, between {pair} by {between}"
            ),
            None => format!("has a race in {memory} memory, between {pair} by {between}"),
        };
        let mut report = self.error(Check::Races, &what, later.line(), Some(later.item()));
        let range = chunk
            .run
            .kernel
            .as_ref()
            .map(|kernel| kernel.range.group_count.map(u64::from));
        let group = chunk
            .groups
            .lock()
            .group_at(earlier.interval())
            .zip(range)
            .map(|(group, count)| digits(group, count));
        report.accesses[0].action = noun(later);
        report.accesses.push(chunk.run.access(
            &noun(earlier),
            earlier.line(),
            group.map(|group| (group, earlier.item())),
        ));
        report.is_error = excuse.is_none();
        if distance == Distance::Commands {
            report = between_commands(report, [&self.run, &chunk.run]);
        }
        Some(self.located(report, address).with("remedy", remedy))
    }
}

/// Recasts the report of a race for the runs of its accesses. The one that was submitted later comes first.
fn between_commands(mut report: Report, mut runs: [&Run; 2]) -> Report {
    if runs[0].command.number < runs[1].command.number {
        runs.reverse();
        report.accesses.reverse();
    }
    for (access, _) in report
        .accesses
        .iter_mut()
        .zip(runs)
        .filter(|(_, run)| run.command.is_builtin)
    {
        (access.kernel, access.item) = (None, None);
    }
    let [later, earlier] = runs.map(|run| match run.command.title.split_once(" (") {
        Some((name, _)) if run.command.is_builtin => name.into(),
        _ => run.subject(),
    });
    let [first, second] = [0, 1].map(|index| &report.accesses[index].action);
    let harmless = if report.is_error {
        ""
    } else {
        ", of one value"
    };
    let summary = format!(
        "{later} has a race with {earlier}: nothing orders the two commands, which make {first} and {second}{harmless}"
    );
    Report {
        check: Check::Order,
        summary,
        ..report
    }
    .with("command", &runs[0].command.title)
    .with("earlier command", &runs[1].command.title)
}

impl GuardedBlock {
    pub(super) fn locate(&self, report: Report, address: u64) -> Report {
        report
            .with("offset", address.wrapping_sub(self.start) as i64)
            .with("allocation", self)
    }
}
