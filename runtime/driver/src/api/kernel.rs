//! Kernels, with the arguments and the group size of their next launch.

use std::ffi::{CStr, c_char};

use level_zero_sys::*;
use parking_lot::Mutex;
use smallvec::{SmallVec, smallvec};
use zerun_core::{Address, Argument, Dependencies, Range};
use zerun_spirv::ParameterKind;

use super::{Image, Module, Sampler, answer, fingerprint};
use crate::abi::{ArgumentValue, FromC, OutBytes, Shared, Structure, copy_text, look_up};
use crate::diagnostics;
use crate::error::{Result, check_enumeration, ensure, refusal};

pub(crate) struct Kernel {
    pub core: zerun_core::Kernel,
    module: Shared<Module>,
    state: Mutex<State>,
}

struct State {
    arguments: Vec<Option<Argument>>,
    group_size: [u32; 3],
    global_offset: [u64; 3],
    /// Only a checker holds a kernel to this.
    indirect_access: ze_kernel_indirect_access_flags_t,
}

impl State {
    /// What the arguments that are set take of local memory.
    fn local_bytes(&self) -> u64 {
        let bytes = |argument: &Option<Argument>| match argument {
            Some(Argument::Local(bytes)) => *bytes,
            _ => 0,
        };
        self.arguments
            .iter()
            .map(bytes)
            .fold(0, u64::saturating_add)
    }
}

impl Kernel {
    /// How many groups run together, with the size and the arguments that are set now.
    pub fn concurrent_groups(&self) -> Result<u32> {
        let state = self.state.lock();
        Ok(self
            .core
            .concurrent_groups(state.group_size, state.local_bytes())?)
    }

    /// The dependencies of a launch, with the memory that the kernel is not declared to reach indirectly.
    pub fn declare<'a>(&self, mut dependencies: Dependencies<'a>) -> Dependencies<'a> {
        let kinds = [
            ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST,
            ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE,
            ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED,
        ];
        if self.core.device().checker().is_some() {
            let flags = self.state.lock().indirect_access;
            dependencies.declaration.is_direct = kinds.map(|kind| flags & kind == 0);
        }
        dependencies
    }

    /// What a launch of so many groups would run with now.
    pub fn launch(&self, group_count: [u32; 3]) -> Result<(Range, Vec<Argument>)> {
        let state = self.state.lock();
        let range = Range {
            group_size: state.group_size,
            group_count,
            global_offset: state.global_offset,
        };
        if let Some(index) = state.arguments.iter().position(Option::is_none) {
            let (code, kernel) = (ZE_RESULT_ERROR_INVALID_ARGUMENT, &self.core);
            return Err(refusal!(code, "argument {index} of {kernel:?} is not set"));
        }
        let mut arguments = Vec::with_capacity(state.arguments.len());
        arguments.extend(state.arguments.iter().flatten().cloned());
        Ok((range, arguments))
    }
}

pub(crate) fn create(
    module: Shared<Module>,
    desc: &ze_kernel_desc_t,
    handle: &mut ze_kernel_handle_t,
) -> Result<()> {
    check_enumeration("desc->flags", desc.flags, 0x3)?;
    let name = crate::abi::CArgument {
        value: desc.pKernelName,
        name: "desc->pKernelName",
    };
    // SAFETY: the name is null or a C string.
    let name = unsafe { <&CStr>::from_c(name) }?;
    let core = module.linked()?.kernel(&name.to_string_lossy());
    let core = core.inspect_err(|error| {
        // The call has no log, and SYCL and OpenMP show only its code.
        if !matches!(
            error,
            zerun_core::Error::Spirv(zerun_spirv::Error::NoSuchKernel(_))
        ) {
            diagnostics::complain(error);
        }
    })?;
    let signature = core.signature();
    let state = Mutex::new(State {
        arguments: vec![None; signature.parameters.len()],
        group_size: signature.required_group_size.unwrap_or([1; 3]),
        global_offset: [0; 3],
        indirect_access: 0,
    });
    answer(
        handle,
        Shared::new(Kernel {
            core,
            module,
            state,
        })
        .into_handle(),
    )
}

/// The size of a value for a parameter of this kind, or of the size of its local memory.
pub(super) fn value_bytes(kind: ParameterKind) -> usize {
    match kind {
        ParameterKind::Value(bytes) => bytes as usize,
        _ => size_of::<usize>(),
    }
}

pub(crate) fn set_argument(kernel: &Kernel, index: u32, value: ArgumentValue) -> Result<()> {
    let (core, ArgumentValue { size, bytes }) = (&kernel.core, value);
    let parameters = &core.signature().parameters;
    let parameter = parameters.get(index as usize).ok_or_else(|| {
        refusal!(
            ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
            "the index is {index}, but {core:?} has {} parameters",
            parameters.len()
        )
    })?;
    let argument = match (parameter.kind, bytes) {
        (ParameterKind::Local, _) => Argument::Local(size as u64),
        (ParameterKind::Pointer, None) => Argument::Pointer(Address(0)),
        // Intel's driver takes an `int` for a `size_t` and the reverse, and programs rely on that.
        (ParameterKind::Value(8), Some(low @ [_, _, _, _])) => {
            Argument::Value(low.iter().copied().chain([0; 4]).collect())
        }
        (ParameterKind::Value(4), Some(&[a, b, c, d, 0, 0, 0, 0])) => {
            Argument::Value(smallvec![a, b, c, d])
        }
        (ParameterKind::Value(bytes @ (4 | 8)), None) if matches!(size, 4 | 8) => {
            Argument::Value(smallvec![0; bytes as usize])
        }
        (kind, _) => {
            let expected = value_bytes(kind);
            ensure!(
                size == expected,
                ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE,
                "argument {index} of {core:?} takes {expected} bytes, not {size}"
            );
            match bytes {
                Some(bytes) => decode(kind, bytes)?,
                // SYCL passes a zero as null.
                None => decode(kind, &SmallVec::<[u8; 16]>::from_elem(0, size))?,
            }
        }
    };
    kernel.state.lock().arguments[index as usize] = Some(argument);
    Ok(())
}

fn decode(kind: ParameterKind, bytes: &[u8]) -> Result<Argument> {
    let pointer = || bytemuck::pod_read_unaligned::<u64>(bytes);
    Ok(match kind {
        ParameterKind::Pointer => Argument::Pointer(Address(pointer())),
        ParameterKind::Image => {
            // SAFETY: the value for an image is a handle.
            let image = unsafe { look_up::<Image>(pointer() as _, "the image") }?;
            Argument::Image(image.for_kernels()?)
        }
        ParameterKind::Sampler => {
            // SAFETY: the value for a sampler is a handle.
            Argument::Sampler(unsafe { look_up::<Sampler>(pointer() as _, "the sampler") }?.0)
        }
        _ => Argument::Value(SmallVec::from_slice(bytes)),
    })
}

pub(crate) fn set_group_size(kernel: &Kernel, x: u32, y: u32, z: u32) -> Result<()> {
    kernel.core.check_group_size([x, y, z])?;
    kernel.state.lock().group_size = [x, y, z];
    Ok(())
}

pub(crate) fn suggest_group_size(
    kernel: &Kernel,
    width: u32,
    height: u32,
    depth: u32,
    x: &mut u32,
    y: &mut u32,
    z: &mut u32,
) -> Result<()> {
    let global_size = [width, height, depth];
    ensure!(
        !global_size.contains(&0),
        ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION,
        "the global size is {global_size:?}, but must be at least 1 on each axis"
    );
    [*x, *y, *z] = kernel.core.suggest_group_size(global_size.map(u64::from));
    Ok(())
}

pub(crate) fn set_global_offset(kernel: &Kernel, x: u32, y: u32, z: u32) -> Result<()> {
    kernel.state.lock().global_offset = [x, y, z].map(u64::from);
    Ok(())
}

pub(crate) fn set_indirect_access(kernel: &Kernel, flags: u32) -> Result<()> {
    check_enumeration("flags", flags, 0x7)?;
    kernel.state.lock().indirect_access = flags;
    Ok(())
}

pub(crate) fn indirect_access(kernel: &Kernel, flags: &mut u32) -> Result<()> {
    answer(flags, kernel.state.lock().indirect_access)
}

/// A hint, which no device of ours has a use for.
pub(crate) fn set_cache_config(_: &Kernel, flags: u32) -> Result<()> {
    check_enumeration("flags", flags, 0x3)
}

/// Another such hint.
pub(crate) fn set_scheduling(_: &Kernel, hint: &mut ze_scheduling_hint_exp_desc_t) -> Result<()> {
    check_enumeration("pHint->flags", hint.flags, 0x7)
}

pub(crate) fn name(kernel: &Kernel, out: OutBytes) -> Result<()> {
    out.answer_text(&kernel.core.signature().name);
    Ok(())
}

pub(crate) fn source_attributes(
    kernel: &Kernel,
    size: &mut u32,
    buffer: Option<&mut *mut c_char>,
) -> Result<()> {
    let signature = kernel.core.signature();
    let (group, hint) = (signature.required_group_size, signature.group_size_hint);
    let sub_group = signature.required_sub_group_size;
    let attributes = [
        group.map(|[x, y, z]| format!("reqd_work_group_size({x},{y},{z})")),
        hint.map(|[x, y, z]| format!("work_group_size_hint({x},{y},{z})")),
        sub_group.map(|size| format!("intel_reqd_sub_group_size({size})")),
    ];
    let text = attributes
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ");
    match buffer.filter(|buffer| !buffer.is_null() && *size > 0) {
        Some(&mut buffer) => {
            // SAFETY: the buffer holds `size` bytes.
            copy_text(&text, unsafe {
                std::slice::from_raw_parts_mut(buffer, *size as usize)
            });
        }
        None => *size = text.len() as u32 + 1,
    }
    Ok(())
}

pub(crate) fn properties(kernel: &Kernel, out: &mut ze_kernel_properties_t) -> Result<()> {
    let (signature, resources) = (kernel.core.signature(), kernel.core.resources()?);
    let [x, y, z] = signature.required_group_size.unwrap_or_default();
    let set_local_bytes = kernel.state.lock().local_bytes();
    let narrow = |bytes: u64| u32::try_from(bytes).unwrap_or(u32::MAX);
    out.fill(ze_kernel_properties_t {
        numKernelArgs: signature.parameters.len() as u32,
        requiredGroupSizeX: x,
        requiredGroupSizeY: y,
        requiredGroupSizeZ: z,
        requiredSubgroupSize: signature.required_sub_group_size.unwrap_or(0),
        maxSubgroupSize: resources.sub_group_size,
        maxNumSubgroups: resources.max_group_items.div_ceil(resources.sub_group_size),
        localMemSize: narrow(resources.local_bytes.saturating_add(set_local_bytes)),
        privateMemSize: narrow(resources.private_bytes),
        uuid: ze_kernel_uuid_t {
            kid: fingerprint(signature.name.as_bytes()),
            mid: kernel.module.uuid(),
        },
        ..Default::default()
    });
    if let Some(preferred) = out.extension_mut::<ze_kernel_preferred_group_size_properties_t>() {
        preferred.preferredMultiple = resources.sub_group_size;
    }
    if let Some(largest) = out.extension_mut::<ze_kernel_max_group_size_properties_ext_t>() {
        largest.maxGroupSize = resources.max_group_items;
    }
    Ok(())
}
