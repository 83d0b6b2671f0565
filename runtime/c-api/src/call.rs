//! One call of an append function: from the caller's arguments to a plan, and on to the list.

use std::cell::RefCell;
use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use level_zero_sys::*;
use zerun_builtins::{Argument, DeviceTraits, Plan};
use zerun_types::{Address, Span, View};
use zerun_ze::{ImageHandle, Launch, Range, barrier, call, create_view};

use crate::descriptor::{Descriptor, non_null};
use crate::error::{Result, ThreadText, ensure, refusal, set_text, text_in};
use crate::handle::Builtins;
use crate::header::{PitchedDesc, ScratchDesc};
use crate::list::List;
use crate::workspace::SCRATCH_ALIGNMENT;

thread_local! {
    static LAST_CHOICES: ThreadText = RefCell::default();
}

#[unsafe(no_mangle)]
extern "C" fn zerunGetLastChoices() -> *const c_char {
    text_in(&LAST_CHOICES)
}

/// The caller's memory may start anywhere, so it must have room to be aligned.
pub(crate) fn callers_scratch_bytes(plan: &Plan) -> u64 {
    match plan.scratch_bytes {
        0 => 0,
        bytes => bytes + SCRATCH_ALIGNMENT,
    }
}

/// One of the caller's images, and the view through which the kernels must see it, if any.
pub(crate) struct Image {
    pub handle: ze_image_handle_t,
    pub view: Option<ze_image_desc_t>,
}

pub(crate) struct Call<'a> {
    builtins: &'a Builtins,
    scratch: Option<&'a ScratchDesc>,
    /// Those that the plan's arguments name.
    pub images: Vec<Image>,
}

impl<'a> Call<'a> {
    /// # Safety
    /// The handle is null, or live for as long as the call is.
    pub unsafe fn new(builtins: *const Builtins) -> Result<Self> {
        Ok(Self {
            // SAFETY: the caller's promise.
            builtins: unsafe { Builtins::at(builtins) }?,
            scratch: None,
            images: Vec::new(),
        })
    }

    /// # Safety
    /// As for [`List::new`].
    pub unsafe fn list(&self, list: ze_command_list_handle_t) -> Result<List> {
        // SAFETY: the caller's promise.
        unsafe { List::new(&self.builtins.session, list) }
    }

    /// Reads the call's first descriptor, which may bring scratch memory.
    ///
    /// # Safety
    /// As for [`Descriptor::at`].
    pub unsafe fn read<T: Descriptor>(
        &mut self,
        desc: *const T,
        name: &'static str,
    ) -> Result<&'a T> {
        // SAFETY: the caller's promise.
        let desc = unsafe { T::at(desc, name) }?;
        self.scratch = desc.extension();
        Ok(desc)
    }

    pub fn traits(&self) -> &DeviceTraits {
        &self.builtins.traits
    }

    /// The memory from `pointer` to the end of its allocation.
    pub fn span(&self, pointer: *const c_void, name: &'static str) -> Result<Span> {
        non_null(pointer, name)?;
        let (context, mut base, mut size) = (self.builtins.session.context(), null_mut(), 0);
        // SAFETY: the context is live, and the call takes any address.
        let found = unsafe { call!(zeMemGetAddressRange(context, pointer, &mut base, &mut size)) };
        let bytes = (base as u64 + size as u64).saturating_sub(pointer as u64);
        ensure!(
            found.is_ok() && bytes > 0,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "{name}, {pointer:?}, is not in memory that Level Zero allocated in this context"
        );
        let start = Address(pointer as u64);
        Ok(Span { start, bytes })
    }

    pub fn view(&self, pitched: PitchedDesc, name: &'static str) -> Result<View> {
        Ok(View {
            memory: self.span(pitched.ptr, name)?,
            offset: 0,
            row_pitch: pitched.row_pitch,
            slice_pitch: pitched.slice_pitch,
        })
    }

    /// All that can be refused is checked and built before the list gets its first command.
    ///
    /// # Safety
    /// The events are live. Whenever the list runs, the plan's memory and images are live.
    pub unsafe fn append(
        &self,
        mut plan: Plan,
        list: List,
        signal: ze_event_handle_t,
        waits: &[ze_event_handle_t],
    ) -> Result<()> {
        let table_writes = plan.move_tables_to_scratch();
        let callers = self
            .scratch
            .map(|it| self.check_scratch(it, &plan))
            .transpose()?;
        // SAFETY: the caller vouches for the images.
        let (images, views) = unsafe { self.view_images() }?;
        let our_bytes = callers.map_or(plan.scratch_bytes, |_| 0);
        let workspaces = &self.builtins.workspaces;
        let lease = (our_bytes > 0 || !views.is_empty())
            .then(|| workspaces.lease(list, our_bytes, !views.is_empty()))
            .transpose()?;

        let scratch = callers
            .or(lease.as_ref().map(|it| it.scratch()))
            .unwrap_or(0);
        let prepare = |launches: &[_]| -> Result<Vec<_>> {
            launches
                .iter()
                .map(|it| self.prepare(it, scratch, &images))
                .collect()
        };
        let commands = Commands {
            shares_workspace: lease.is_some(),
            table_writes: prepare(&table_writes)?,
            launches: prepare(&plan.launches)?,
            start: lease.as_ref().and_then(|it| it.start()),
            marker: lease.as_ref().and_then(|it| it.marker()),
        };
        // SAFETY: the caller's promise, and the lease keeps the rest alive.
        let appended = unsafe { commands.append(list.raw(), signal, waits) };
        if let Some(lease) = lease {
            lease.finish(views, appended.is_ok());
        }
        appended?;
        let choices = plan.launches.iter();
        let choices = choices.map(|it| format!("{}: {}\n", it.variant.name, it.reason));
        set_text(&LAST_CHOICES, &choices.collect::<String>());
        Ok(())
    }

    /// Gives the aligned start of the caller's scratch memory.
    fn check_scratch(&self, scratch: &ScratchDesc, plan: &Plan) -> Result<u64> {
        let (size, needed) = (scratch.size, callers_scratch_bytes(plan));
        if needed == 0 {
            return Ok(0);
        }
        let Span { start, bytes } = self.span(scratch.ptr, "the scratch memory")?;
        ensure!(
            needed <= size.min(bytes),
            ZE_RESULT_ERROR_INVALID_SIZE,
            "the builtin needs {needed} bytes of scratch memory, but is given {}",
            size.min(bytes)
        );
        let overlaps = |it: &Span| it.start.0 < start.0 + needed && start.0 < it.start.0 + it.bytes;
        ensure!(
            !plan.reads.iter().chain(&plan.writes).any(overlaps),
            ZE_RESULT_ERROR_OVERLAPPING_REGIONS,
            "the scratch memory overlaps an input or an output"
        );
        Ok(start.0.next_multiple_of(SCRATCH_ALIGNMENT))
    }

    /// Gives the handle that kernels take for each image, and the views among them.
    ///
    /// # Safety
    /// The images are live, and of the handle's context.
    unsafe fn view_images(&self) -> Result<(Vec<ze_image_handle_t>, Vec<ImageHandle>)> {
        let (mut handles, mut views) = (Vec::new(), Vec::new());
        for Image { handle, view } in &self.images {
            let Some(wanted) = view else {
                handles.push(*handle);
                continue;
            };
            // SAFETY: the caller's promise.
            let view = unsafe { create_view(&self.builtins.session, *handle, wanted) };
            let view = view.map_err(|error| {
                refusal!(
                    error.code,
                    "the driver cannot show the image as integers: {error}"
                )
            })?;
            handles.push(view.raw());
            views.push(view);
        }
        Ok((handles, views))
    }

    fn prepare(
        &self,
        launch: &zerun_builtins::Launch,
        scratch: u64,
        images: &[ze_image_handle_t],
    ) -> Result<Launch> {
        use zerun_ze::Argument::{Bytes, Local, Word};
        let bind = |argument: &Argument| match argument {
            Argument::Pointer(address) => Word(address.0),
            Argument::Scratch(offset) => Word(scratch + offset),
            Argument::Image(index) => Word(images[*index] as u64),
            Argument::Value(bytes) => Bytes(bytes.clone()),
            Argument::Local(bytes) => Local((*bytes).into()),
            Argument::Table(_) => unreachable!("the tables are in scratch memory"),
            Argument::ImageRows { .. } => unreachable!("the caller's images are not pitched"),
        };
        let Builtins {
            kernels, session, ..
        } = self.builtins;
        let range = Range {
            group_size: launch.group_size,
            group_count: launch.group_count,
            global_offset: [0; 3],
        };
        let arguments = launch.arguments.iter().map(bind).collect();
        Ok(Launch::new(
            kernels.get(session, launch)?,
            range,
            arguments,
        )?)
    }
}

/// What a builtin adds to a list.
struct Commands {
    /// It must not start before the builtins ahead of it have ended.
    shares_workspace: bool,
    table_writes: Vec<Launch>,
    launches: Vec<Launch>,
    start: Option<ze_event_handle_t>,
    marker: Option<ze_event_handle_t>,
}

impl Commands {
    /// # Safety
    /// As for [`Launch::append`].
    unsafe fn append(
        &self,
        list: ze_command_list_handle_t,
        signal: ze_event_handle_t,
        mut waits: &[ze_event_handle_t],
    ) -> zerun_ze::Result<()> {
        let no_event = null_mut();
        // SAFETY: the caller's promise.
        unsafe {
            if self.shares_workspace || !self.table_writes.is_empty() && !waits.is_empty() {
                let start = self.start.unwrap_or(no_event);
                barrier(list, start, std::mem::take(&mut waits))?;
            }
            for write in &self.table_writes {
                write.append(list, no_event, &[])?;
            }
            if !self.table_writes.is_empty() {
                barrier(list, no_event, &[])?;
            }
            let end = self.marker.unwrap_or(signal);
            match self.launches.split_last() {
                None => barrier(list, end, waits)?,
                Some((last, others)) => {
                    for launch in others {
                        launch.append(list, no_event, std::mem::take(&mut waits))?;
                        barrier(list, no_event, &[])?;
                    }
                    last.append(list, end, waits)?;
                }
            }
            // The caller's event comes last, since the caller may destroy ours once it is signalled.
            if self.marker.is_some() && !signal.is_null() {
                barrier(list, signal, &[])?;
            }
        }
        Ok(())
    }
}
