//! Kernels, and their launches on any list.

use std::ffi::{CString, c_void};
use std::ptr::{from_ref, null};
use std::sync::Arc;

use level_zero_sys::*;
use parking_lot::Mutex;

use crate::list::wait_list;
use crate::{Handle, Module, Result, call, tagged};

/// An entry point of a module, which threads can share.
pub struct Kernel {
    /// A driver's kernel holds its arguments, so it serves one append at a time. An append to a
    /// synchronous list can take for ever, so another thread makes a second one instead of waiting.
    idle: Mutex<Vec<Instance>>,
    name: CString,
    indirect_access: ze_kernel_indirect_access_flags_t,
    module: Arc<Module>,
}

struct Instance {
    handle: Handle<_ze_kernel_handle_t>,
    global_offset: [u32; 3],
}

/// The value of one kernel parameter.
pub enum Argument {
    Bytes(Vec<u8>),
    /// A pointer or an image's handle.
    Word(u64),
    /// Local memory of this many bytes.
    Local(u64),
    Sampler(Handle<_ze_sampler_handle_t>),
}

#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub group_size: [u32; 3],
    pub group_count: [u32; 3],
    pub global_offset: [u32; 3],
}

/// A kernel with its range and arguments, which can be appended any number of times.
pub struct Launch {
    arguments: Vec<Argument>,
    range: Range,
    kernel: Arc<Kernel>,
}

impl Kernel {
    /// A kernel that `follows_stored_pointers` may reach any allocation. On each launch, the driver
    /// then makes them all resident and takes all shared ones from the host.
    pub fn new(
        module: &Arc<Module>,
        name: &str,
        follows_stored_pointers: bool,
    ) -> Result<Arc<Self>> {
        let any_memory = ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST
            | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE
            | ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED;
        let kernel = Self {
            idle: Mutex::default(),
            // No kernel has a zero in its name, and the driver refuses the empty one.
            name: CString::new(name).unwrap_or_default(),
            indirect_access: if follows_stored_pointers {
                any_memory
            } else {
                0
            },
            module: Arc::clone(module),
        };
        kernel.with_instance(|_| Ok(()))?;
        Ok(Arc::new(kernel))
    }

    pub fn properties(&self) -> Result<ze_kernel_properties_t> {
        let mut found = tagged!(ze_kernel_properties_t, ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES);
        // SAFETY: the kernel and the result are live.
        self.with_instance(|it| unsafe {
            call!(zeKernelGetProperties(it.handle.raw(), &mut found))
        })?;
        Ok(found)
    }

    fn with_instance(&self, body: impl FnOnce(&mut Instance) -> Result<()>) -> Result<()> {
        let idle = self.idle.lock().pop();
        let mut instance = idle.map_or_else(|| self.new_instance(), Ok)?;
        let result = body(&mut instance);
        self.idle.lock().push(instance);
        result
    }

    fn new_instance(&self) -> Result<Instance> {
        let name = self.name.as_ptr();
        let wanted = tagged!(ze_kernel_desc_t, ZE_STRUCTURE_TYPE_KERNEL_DESC, pKernelName: name);
        // SAFETY: the module, the descriptor and the result are live.
        unsafe {
            let handle = Handle::create(Loader::zeKernelDestroy, |kernel| {
                call!(zeKernelCreate(self.module.raw(), &wanted, kernel))
            })?;
            if self.indirect_access != 0 {
                call!(zeKernelSetIndirectAccess(
                    handle.raw(),
                    self.indirect_access
                ))?;
            }
            Ok(Instance {
                handle,
                global_offset: [0; 3],
            })
        }
    }
}

impl Instance {
    fn set_range(&mut self, range: &Range) -> Result<()> {
        let (kernel, [width, height, depth]) = (self.handle.raw(), range.group_size);
        // SAFETY: the kernel is live, and no other thread has it.
        unsafe {
            call!(zeKernelSetGroupSize(kernel, width, height, depth))?;
            // Offsets are an extension, which most launches do not need.
            if self.global_offset != range.global_offset {
                let [x, y, z] = range.global_offset;
                call!(zeKernelSetGlobalOffsetExp(kernel, x, y, z))?;
                self.global_offset = range.global_offset;
            }
        }
        Ok(())
    }

    /// # Safety
    /// An argument that is an image's handle is live.
    unsafe fn set_argument(&mut self, index: u32, argument: &Argument) -> Result<()> {
        let sampler;
        let (size, value): (usize, *const c_void) = match argument {
            Argument::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Argument::Word(word) => (size_of::<u64>(), from_ref(word).cast()),
            Argument::Local(bytes) => (*bytes as usize, null()),
            Argument::Sampler(handle) => {
                sampler = handle.raw();
                (size_of_val(&sampler), from_ref(&sampler).cast())
            }
        };
        // SAFETY: no other thread has the kernel, and the value is live.
        unsafe {
            call!(zeKernelSetArgumentValue(
                self.handle.raw(),
                index,
                size,
                value
            ))
        }
    }
}

impl Launch {
    /// Fails if the kernel cannot run such groups. That limit is each kernel's own.
    pub fn new(kernel: Arc<Kernel>, range: Range, arguments: Vec<Argument>) -> Result<Self> {
        kernel.with_instance(|instance| instance.set_range(&range))?;
        Ok(Self {
            arguments,
            range,
            kernel,
        })
    }

    /// # Safety
    /// The handles are live and of the kernel's context, no other thread uses the list, and the
    /// kernel is sound with these arguments. `signal` may be null.
    pub unsafe fn append(
        &self,
        list: ze_command_list_handle_t,
        signal: ze_event_handle_t,
        waits: &[ze_event_handle_t],
    ) -> Result<()> {
        let [x, y, z] = self.range.group_count;
        let groups = ze_group_count_t {
            groupCountX: x,
            groupCountY: y,
            groupCountZ: z,
        };
        let (wait_count, waits) = wait_list(waits);
        // SAFETY: no other thread has the kernel, and the caller vouches for the rest.
        self.kernel.with_instance(|instance| unsafe {
            instance.set_range(&self.range)?;
            for (index, argument) in (0..).zip(&self.arguments) {
                instance.set_argument(index, argument)?;
            }
            let kernel = instance.handle.raw();
            call!(zeCommandListAppendLaunchKernel(
                list, kernel, &groups, signal, wait_count, waits
            ))
        })
    }
}
