//! Programs that the driver builds, and their launches.

use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use level_zero_sys::*;
use zerun_types::{Address, Range};
use zerun_ze::{Argument as NativeArgument, Binary, Kernel, Launch, Module, Session, call};

use super::image::{NativeImage, create_sampler};
use crate::backend::{AllocationIds, Argument, KernelResources, Opaque, Program, recover};
use crate::compile::ProgramSource;
use crate::error::{Error, Result, invalid};

pub(super) struct NativeProgram {
    kernels: Vec<OnceLock<Result<Arc<Kernel>>>>,
    reflection: Arc<zerun_spirv::Module>,
    module: Arc<Module>,
    follows_stored_pointers: bool,
}

impl NativeProgram {
    pub fn new(session: &Arc<Session>, source: ProgramSource) -> Result<Self> {
        let binaries = source.binaries.iter().zip(&source.constants);
        let binaries = binaries.map(|(spirv, constants)| Binary {
            spirv,
            constants: constants.iter().map(|(&id, &bits)| (id, bits)).collect(),
        });
        let module = Module::build(session, &binaries.collect::<Vec<_>>())?;
        Ok(Self {
            kernels: source
                .module
                .kernels()
                .iter()
                .map(|_| OnceLock::new())
                .collect(),
            reflection: source.module,
            module,
            follows_stored_pointers: source.follows_stored_pointers,
        })
    }

    fn kernel(&self, index: usize) -> Result<Arc<Kernel>> {
        let name = &self.reflection.kernels()[index].name;
        let create = || {
            Ok(Kernel::new(
                &self.module,
                name,
                self.follows_stored_pointers,
            )?)
        };
        self.kernels[index].get_or_init(create).clone()
    }

    fn lower(&self, argument: &Argument) -> Result<NativeArgument> {
        use zerun_spirv::Argument::{Image, Local, Pointer, Sampler, Value};
        Ok(match *argument {
            Argument::Plain(Value(bytes)) => NativeArgument::Bytes(bytes.to_vec()),
            Argument::Plain(Pointer(address)) => NativeArgument::Word(address),
            Argument::Plain(Local(bytes)) => NativeArgument::Local(bytes),
            Argument::Plain(Sampler(sampler)) => {
                NativeArgument::Sampler(create_sampler(self.module.session(), sampler)?)
            }
            Argument::Plain(Image(_)) => return Err(invalid!("the image is another device's")),
            Argument::NativeImage(image, shape) => {
                NativeArgument::Word(recover::<NativeImage>(image)?.view(shape)? as u64)
            }
        })
    }
}

impl Program for NativeProgram {
    fn variable(&self, variable: &zerun_spirv::GlobalVariable) -> Option<Address> {
        let (name, module) = (CString::new(&*variable.name).ok()?, self.module.raw());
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
        Some(Address(start as u64))
    }

    fn resources(&self, kernel: usize) -> Result<KernelResources> {
        let found = self.kernel(kernel)?.properties()?;
        Ok(KernelResources {
            local_bytes: found.localMemSize.into(),
            private_bytes: u64::from(found.privateMemSize) + u64::from(found.spillMemSize),
            sub_group_size: found.maxSubgroupSize,
            max_group_items: found.maxSubgroupSize.saturating_mul(found.maxNumSubgroups),
        })
    }

    fn prepare(
        &self,
        index: usize,
        range: &Range,
        arguments: &[Argument],
        _: AllocationIds<'_>,
    ) -> Result<Opaque> {
        let offset = range.global_offset;
        if offset.iter().any(|&first| first > u32::MAX.into()) {
            return Err(invalid!(
                "the global offset is {offset:?}, but Level Zero takes 32 bits"
            ));
        }
        let range = zerun_ze::Range {
            group_size: range.group_size,
            group_count: range.group_count,
            global_offset: offset.map(|first| first as u32),
        };
        let arguments = arguments.iter().map(|argument| self.lower(argument));
        match Launch::new(
            self.kernel(index)?,
            range,
            arguments.collect::<Result<_>>()?,
        ) {
            Ok(launch) => Ok(Box::new(launch)),
            Err(error) if error.code == ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION => {
                Err(Error::GroupSize {
                    kernel: self.reflection.kernels()[index].name.to_string(),
                    size: range.group_size,
                    rule: error.to_string(),
                })
            }
            Err(error) => Err(error.into()),
        }
    }
}
