//! Appends a builtin's plan, with the scratch memory and the tables that it needs.

use zerun_builtins::{Launch, Plan};
use zerun_types::{Address, AllocationRequest, MemoryKind, Range};

use super::List;
use crate::backend::Arguments;
use crate::error::{Result, invalid};
use crate::resources::{Allocation, Argument, Device, Image};
use crate::scheduling::{Access, Action, Command, Dependencies, Label, Task, Usage};

/// Loops tend to alternate between a few builtins, each with its own tables.
const TABLES_KEPT: usize = 4;

/// Device memory that the plans of one list share.
#[derive(Default)]
pub(super) struct Workspace {
    /// The usage keeps two runs of the list on different queues apart.
    scratch: Option<(Allocation, Usage)>,
    tables: Vec<(Vec<u8>, Allocation)>,
}

impl Workspace {
    fn scratch(&mut self, device: &Device, bytes: u64, command: &mut Command) -> Result<Address> {
        if bytes == 0 {
            return Ok(Address(0));
        }
        self.scratch.take_if(|(old, _)| old.span().bytes < bytes);
        let (scratch, usage) = match &self.scratch {
            Some(enough) => enough,
            None => {
                let scratch = device.allocate(AllocationRequest::new(MemoryKind::Device, bytes))?;
                &*self.scratch.insert((scratch.clone(), Usage::new(scratch)))
            }
        };
        command.uses.push(usage.to(Access::Overwrite));
        Ok(scratch.span().start)
    }

    /// Takes out the allocation that holds `data`, if there is one.
    fn take_tables(&mut self, data: &[u8]) -> Option<Allocation> {
        let index = self.tables.iter().position(|(known, _)| known == data)?;
        Some(self.tables.remove(index).1)
    }

    fn keep_tables(&mut self, data: Vec<u8>, allocation: Allocation) {
        self.tables.insert(0, (data, allocation));
        self.tables.truncate(TABLES_KEPT);
    }
}

/// Memory for a plan's tables, and the launches that have yet to fill it.
fn place_tables(device: &Device, plan: &mut Plan) -> Result<(Allocation, Vec<Launch>)> {
    // An append must not wait for the device.
    let writes = match device.backend().transfers_wait_for_streams() {
        true => plan.table_writes(),
        false => Vec::new(),
    };
    let request = AllocationRequest::new(MemoryKind::Device, plan.tables.len() as u64);
    let allocation = device.allocate(request)?;
    if writes.is_empty() {
        // SAFETY: the allocation is new and as long as the tables.
        unsafe { device.write(allocation.span().start, &plan.tables) }?;
    }
    Ok((allocation, writes))
}

impl Device {
    /// The kind of memory that an append can have zeroed without waiting for the device.
    pub fn memory_kind_for_results(&self) -> MemoryKind {
        match self.backend().transfers_wait_for_streams() {
            true => MemoryKind::Host,
            false => MemoryKind::Device,
        }
    }
}

/// What the arguments of a plan refer to.
struct Bindings<'a> {
    scratch: Address,
    tables: Address,
    images: &'a [&'a Image],
}

impl Bindings<'_> {
    /// Takes them out of the launch.
    fn arguments(&self, launch: &mut Launch) -> Result<Arguments<Argument>> {
        let mut bound = Arguments::new();
        for argument in launch.arguments.drain(..) {
            bound.push(self.bind(argument)?);
        }
        Ok(bound)
    }

    fn bind(&self, argument: zerun_builtins::Argument) -> Result<Argument> {
        use zerun_builtins::Argument as Planned;
        Ok(match argument {
            Planned::Pointer(address) => Argument::Pointer(address),
            Planned::Scratch(offset) => Argument::Pointer(Address(self.scratch.0 + offset)),
            Planned::Table(offset) => Argument::Pointer(Address(self.tables.0 + offset)),
            Planned::Value(bytes) => Argument::Value(bytes.into()),
            Planned::Local(bytes) => Argument::Local(bytes.into()),
            Planned::Image(index) => self.image(index, None)?,
            Planned::ImageRows { texel_bytes } => self.image(0, Some(texel_bytes))?,
        })
    }

    fn image(&self, index: usize, texel_bytes: Option<u32>) -> Result<Argument> {
        let image = self.images.get(index);
        let image = image.ok_or_else(|| invalid!("the builtin was given no image {index}"))?;
        let texel_bytes = texel_bytes.unwrap_or(image.shape().format.texel_bytes);
        Ok(Argument::Image(image.raw_view(texel_bytes)))
    }
}

fn range_of(launch: &Launch) -> Range {
    Range {
        group_size: launch.group_size,
        group_count: launch.group_count,
        global_offset: [0; 3],
    }
}

impl List {
    /// Appends all launches of `plan` as one command. `images` are those that its arguments name.
    ///
    /// # Safety
    /// See the module. The plan comes from a planner that was given this device's traits.
    pub unsafe fn append_plan(
        &mut self,
        plan: Plan,
        images: &[&Image],
        dependencies: Dependencies<'_>,
    ) -> Result<()> {
        let kind = plan
            .launches
            .first()
            .map_or("builtin", |l| l.variant.operation);
        self.append(kind, dependencies, |list, command| {
            list.add_plan(command, plan, images)
        })
    }

    pub(super) fn add_plan(
        &mut self,
        command: &mut Command,
        mut plan: Plan,
        images: &[&Image],
    ) -> Result<()> {
        let device = &self.device;
        let spans = plan.reads.iter().chain(&plan.writes);
        for start in spans.filter(|span| span.bytes > 0).map(|span| span.start) {
            self.reach(start)?.ok_or_else(|| {
                let id = device.id();
                invalid!("{start:?} is plain host memory, which the kernels of {id} cannot reach")
            })?;
            command.keep_memory(&self.context, start);
        }
        command.images.extend(images.iter().copied().cloned());
        let table_bytes = plan.tables.len();
        let (tables, mut table_writes) = match self.workspace.take_tables(&plan.tables) {
            Some(known) => (Some(known), Vec::new()),
            None if table_bytes == 0 => (None, Vec::new()),
            None => place_tables(device, &mut plan).map(|(new, writes)| (Some(new), writes))?,
        };
        let bindings = Bindings {
            scratch: self
                .workspace
                .scratch(device, plan.scratch_bytes, command)?,
            tables: tables.as_ref().map_or(Address(0), |it| it.span().start),
            images,
        };
        let prepare = |launch: &mut Launch| -> Result<_> {
            let kernel = device.builtin_kernels().kernel(device, launch)?;
            let (range, arguments) = (range_of(launch), bindings.arguments(launch)?);
            let work = kernel.prepare(&range, &arguments, &self.context)?;
            Ok((kernel, work))
        };
        // These launches only upload the tables, so they get no label and stay out of profiles.
        for launch in &mut table_writes {
            let (action, label) = (Action::Ready(prepare(launch)?.1), None);
            command.tasks.push(Task { action, label });
        }
        command.tasks.reserve(plan.launches.len());
        for mut launch in plan.launches {
            let (kernel, work) = prepare(&mut launch)?;
            let label = Label {
                variant: Some(launch.variant),
                reason: launch.reason.into(),
                traffic_bytes: launch.traffic_bytes,
                ..Label::plain(kernel.name())
            };
            command.push(Action::Ready(work), label);
        }
        // Kept only now: had an earlier step failed, nothing would ever have written the tables.
        if let Some(tables) = tables {
            command.allocations.push(tables.clone());
            plan.tables.truncate(table_bytes);
            self.workspace.keep_tables(plan.tables, tables);
        }
        Ok(())
    }
}
