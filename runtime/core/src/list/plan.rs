//! Appends a builtin's plan, with the scratch memory and the tables that it needs.

use zerun_builtins::{Address, Launch, Plan};

use super::List;
use crate::command::{Action, Command};
use crate::error::{Result, invalid};
use crate::{
    Access, Allocation, AllocationRequest, Argument, Dependencies, Device, Image, Label,
    MemoryKind, Range, Usage,
};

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

    fn tables(&mut self, device: &Device, data: &[u8], command: &mut Command) -> Result<Address> {
        if data.is_empty() {
            return Ok(Address(0));
        }
        let known = self.tables.iter().position(|(known, _)| known == data);
        let entry = match known {
            Some(index) => self.tables.remove(index),
            None => (data.to_vec(), upload(device, data)?),
        };
        let address = entry.1.span().start;
        command.allocations.push(entry.1.clone());
        self.tables.insert(0, entry);
        self.tables.truncate(TABLES_KEPT);
        Ok(address)
    }
}

fn upload(device: &Device, data: &[u8]) -> Result<Allocation> {
    let request = AllocationRequest::new(MemoryKind::Device, data.len() as u64);
    let allocation = device.allocate(request)?;
    // SAFETY: the allocation is new and as long as the data.
    unsafe { device.write(allocation.span().start, data) }?;
    Ok(allocation)
}

/// What the arguments of a plan refer to.
struct Bindings<'a> {
    scratch: Address,
    tables: Address,
    images: &'a [&'a Image],
}

impl Bindings<'_> {
    fn arguments(&self, launch: &Launch) -> Result<Vec<Argument>> {
        launch.arguments.iter().map(|a| self.bind(a)).collect()
    }

    fn bind(&self, argument: &zerun_builtins::Argument) -> Result<Argument> {
        use zerun_builtins::Argument as Planned;
        Ok(match argument {
            Planned::Pointer(address) => Argument::Pointer(*address),
            Planned::Scratch(offset) => Argument::Pointer(Address(self.scratch.0 + offset)),
            Planned::Table(offset) => Argument::Pointer(Address(self.tables.0 + offset)),
            Planned::Value(bytes) => Argument::Value(bytes.clone()),
            Planned::Local(bytes) => Argument::Local(u64::from(*bytes)),
            Planned::Image(index) => self.image(*index, None)?,
            Planned::ImageRows { texel_bytes } => self.image(0, Some(*texel_bytes))?,
        })
    }

    fn image(&self, index: usize, texel_bytes: Option<u32>) -> Result<Argument> {
        let image = self.images.get(index);
        let image = image.ok_or_else(|| invalid!("the builtin was given no image {index}"))?;
        let texel_bytes = texel_bytes.unwrap_or(image.shape().format.texel_bytes);
        Ok(Argument::Image(image.raw_view(texel_bytes)))
    }
}

impl From<&Launch> for Range {
    fn from(launch: &Launch) -> Self {
        Self {
            group_size: launch.group_size,
            group_count: launch.group_count,
            global_offset: [0; 3],
        }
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

    pub(crate) fn add_plan(
        &mut self,
        command: &mut Command,
        plan: Plan,
        images: &[&Image],
    ) -> Result<()> {
        let device = &self.device;
        let spans = plan.reads.iter().chain(&plan.writes);
        for start in spans.filter(|span| span.bytes > 0).map(|span| span.start) {
            device.reach(start)?.ok_or_else(|| {
                let id = device.id();
                invalid!("{start:?} is plain host memory, which the kernels of {id} cannot reach")
            })?;
            command.allocations.extend(Allocation::find(start));
        }
        command.images.extend(images.iter().copied().cloned());
        let bindings = Bindings {
            scratch: self
                .workspace
                .scratch(device, plan.scratch_bytes, command)?,
            tables: self.workspace.tables(device, &plan.tables, command)?,
            images,
        };
        for launch in plan.launches {
            let kernel = device.builtin_kernels().kernel(device, &launch)?;
            let work = kernel.prepare(&Range::from(&launch), &bindings.arguments(&launch)?)?;
            let label = Label {
                variant: Some(launch.variant),
                reason: launch.reason,
                traffic_bytes: launch.traffic_bytes,
                ..Label::plain(kernel.name())
            };
            command.push(Action::Ready(work), label);
        }
        Ok(())
    }
}
