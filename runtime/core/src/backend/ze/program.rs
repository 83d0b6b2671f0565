//! Native kernels, and their launches on any native list.

use std::ffi::{CString, c_void};
use std::ptr::{from_ref, null, null_mut};
use std::sync::{Arc, OnceLock};

use level_zero_sys::*;
use parking_lot::Mutex;
use zerun_builtins::{Address, Span};

use super::api::{Handle, call, tagged};
use super::image::{NativeImage, create_sampler};
use super::stream::wait_list;
use super::{Session, module};
use crate::backend::{Opaque, Program, Source, recover};
use crate::error::{Error, Result, invalid};
use crate::{Argument, KernelResources, Range};

pub(super) struct NativeProgram {
    kernels: Vec<OnceLock<Result<Arc<NativeKernel>>>>,
    reflection: Arc<zerun_spirv::Module>,
    module: Arc<NativeModule>,
}

struct NativeModule {
    handle: Handle<_ze_module_handle_t>,
    session: Arc<Session>,
}

struct NativeKernel {
    /// A native kernel holds its arguments, so setting them and appending is one step.
    state: Mutex<KernelState>,
    resources: KernelResources,
    _module: Arc<NativeModule>,
}

struct KernelState {
    handle: Handle<_ze_kernel_handle_t>,
    global_offset: [u32; 3],
}

pub(super) struct Launch {
    arguments: Vec<NativeArgument>,
    group_size: [u32; 3],
    group_count: [u32; 3],
    global_offset: [u32; 3],
    kernel: Arc<NativeKernel>,
}

enum NativeArgument {
    Bytes(Vec<u8>),
    /// A pointer or an image's handle.
    Word(u64),
    Local(u64),
    Sampler(Handle<_ze_sampler_handle_t>),
}

impl NativeProgram {
    pub fn new(session: &Arc<Session>, source: Source) -> Result<Self> {
        let module = NativeModule {
            handle: module::build(session, &source)?,
            session: Arc::clone(session),
        };
        Ok(Self {
            kernels: source
                .module
                .kernels()
                .iter()
                .map(|_| OnceLock::new())
                .collect(),
            reflection: source.module,
            module: Arc::new(module),
        })
    }

    fn kernel(&self, index: usize) -> Result<Arc<NativeKernel>> {
        let name = &self.reflection.kernels()[index].name;
        let create = || NativeKernel::new(&self.module, name).map(Arc::new);
        self.kernels[index].get_or_init(create).clone()
    }

    fn lower(&self, argument: &Argument) -> Result<NativeArgument> {
        Ok(match argument {
            Argument::Value(bytes) => NativeArgument::Bytes(bytes.clone()),
            Argument::Pointer(address) => NativeArgument::Word(address.0),
            Argument::Local(bytes) => NativeArgument::Local(*bytes),
            Argument::Sampler(sampler) => {
                NativeArgument::Sampler(create_sampler(&self.module.session, *sampler)?)
            }
            Argument::Image(image) => {
                let native = image
                    .native()
                    .ok_or_else(|| invalid!("the image is another device's"))?;
                NativeArgument::Word(recover::<NativeImage>(native)?.view(image.shape())? as u64)
            }
        })
    }
}

impl Program for NativeProgram {
    fn variable(&self, name: &str) -> Option<Span> {
        let (name, module) = (CString::new(name).ok()?, self.module.handle.raw());
        let (mut bytes, mut start) = (0, null_mut());
        // SAFETY: the module, the name and the results are live.
        unsafe {
            call!(zeModuleGetGlobalPointer(
                module,
                name.as_ptr(),
                &mut bytes,
                &mut start
            ))
        }
        .ok()?;
        let (start, bytes) = (Address(start as u64), bytes as u64);
        Some(Span { start, bytes })
    }

    fn resources(&self, kernel: usize) -> Result<KernelResources> {
        Ok(self.kernel(kernel)?.resources)
    }

    fn prepare(&self, index: usize, range: &Range, arguments: &[Argument]) -> Result<Opaque> {
        let offset = range.global_offset;
        if offset.iter().any(|&first| first > u32::MAX.into()) {
            return Err(invalid!(
                "the global offset is {offset:?}, but Level Zero takes 32 bits"
            ));
        }
        let launch = Launch {
            arguments: arguments
                .iter()
                .map(|a| self.lower(a))
                .collect::<Result<_>>()?,
            group_size: range.group_size,
            group_count: range.group_count,
            global_offset: offset.map(|first| first as u32),
            kernel: self.kernel(index)?,
        };
        // The limit on groups is each kernel's own, so only the driver can tell.
        launch
            .set_range(&mut launch.kernel.state.lock())
            .map_err(|error| match error {
                Error::System { .. } => Error::GroupSize {
                    kernel: self.reflection.kernels()[index].name.clone(),
                    size: range.group_size,
                    rule: error.to_string(),
                },
                error => error,
            })?;
        Ok(Box::new(launch))
    }
}

impl NativeKernel {
    fn new(module: &Arc<NativeModule>, name: &str) -> Result<Self> {
        let name = CString::new(name).map_err(|error| Error::Build(error.to_string()))?;
        let wanted =
            tagged!(ze_kernel_desc_t, ZE_STRUCTURE_TYPE_KERNEL_DESC, pKernelName: name.as_ptr());
        let mut found = tagged!(ze_kernel_properties_t, ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES);
        // Memory that a kernel reaches through stored pointers is resident only if it says so.
        let any_memory = ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST
            | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE
            | ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED;
        // SAFETY: the module, the descriptor and the results are live.
        let handle = unsafe {
            let handle = Handle::create(Loader::zeKernelDestroy, |kernel| {
                call!(zeKernelCreate(module.handle.raw(), &wanted, kernel))
            })?;
            call!(zeKernelSetIndirectAccess(handle.raw(), any_memory))?;
            call!(zeKernelGetProperties(handle.raw(), &mut found))?;
            handle
        };
        let global_offset = [0; 3];
        Ok(Self {
            state: Mutex::new(KernelState {
                handle,
                global_offset,
            }),
            resources: KernelResources {
                local_bytes: found.localMemSize.into(),
                private_bytes: u64::from(found.privateMemSize) + u64::from(found.spillMemSize),
                sub_group_size: found.maxSubgroupSize,
                max_group_items: found.maxSubgroupSize.saturating_mul(found.maxNumSubgroups),
            },
            _module: Arc::clone(module),
        })
    }
}

impl Launch {
    /// # Safety
    /// The handles are live and of the kernel's context, no other thread uses the list, and the
    /// kernel is sound with these arguments. `signal` may be null.
    pub unsafe fn append(
        &self,
        list: ze_command_list_handle_t,
        signal: ze_event_handle_t,
        waits: &[ze_event_handle_t],
    ) -> Result<()> {
        let mut state = self.kernel.state.lock();
        self.set_range(&mut state)?;
        let kernel = state.handle.raw();
        let [x, y, z] = self.group_count;
        let groups = ze_group_count_t {
            groupCountX: x,
            groupCountY: y,
            groupCountZ: z,
        };
        let (wait_count, waits) = wait_list(waits);
        // SAFETY: the kernel is locked, and the caller vouches for the rest.
        unsafe {
            for (index, argument) in (0..).zip(&self.arguments) {
                argument.set(kernel, index)?;
            }
            call!(zeCommandListAppendLaunchKernel(
                list, kernel, &groups, signal, wait_count, waits
            ))
        }
    }

    fn set_range(&self, state: &mut KernelState) -> Result<()> {
        let (kernel, [width, height, depth]) = (state.handle.raw(), self.group_size);
        // SAFETY: the kernel is locked.
        unsafe {
            call!(zeKernelSetGroupSize(kernel, width, height, depth))?;
            // Offsets are an extension, which most launches do not need.
            if state.global_offset != self.global_offset {
                let [x, y, z] = self.global_offset;
                call!(zeKernelSetGlobalOffsetExp(kernel, x, y, z))?;
                state.global_offset = self.global_offset;
            }
        }
        Ok(())
    }
}

impl NativeArgument {
    unsafe fn set(&self, kernel: ze_kernel_handle_t, index: u32) -> Result<()> {
        let sampler;
        let (size, value): (usize, *const c_void) = match self {
            Self::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Self::Word(word) => (size_of::<u64>(), from_ref(word).cast()),
            Self::Local(bytes) => (*bytes as usize, null()),
            Self::Sampler(handle) => {
                sampler = handle.raw();
                (size_of_val(&sampler), from_ref(&sampler).cast())
            }
        };
        // SAFETY: the caller has the kernel to itself, and the value is live.
        unsafe { call!(zeKernelSetArgumentValue(kernel, index, size, value)) }
    }
}
