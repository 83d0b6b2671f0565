//! Small modules that front ends really write, run on each device that uses zerun's compiler.

mod atomics;
mod calls;
mod control_flow;
mod failures;
mod groups;
mod memory;
mod odd_integers;
mod sub_groups;

use bytemuck::Pod;
use zerun::{Device, DeviceKind, Module};

use crate::front_end::from_assembly;

fn devices() -> Vec<Device> {
    let mut devices = Device::all();
    devices.retain(|device| device.kind() != DeviceKind::Ze);
    devices
}

/// Runs a kernel whose one argument points to `data`, in groups of 32. Gives what it leaves there.
fn launch<T: Pod>(
    device: &Device,
    module: &Module,
    name: &str,
    items: u64,
    data: &[T],
) -> zerun::Result<Vec<T>> {
    let (kernel, buffer) = (module.kernel(name)?, device.buffer_from(data)?);
    let launch = kernel
        .over([items, 1, 1])
        .group_size([32, 1, 1])
        .output(&buffer);
    // SAFETY: each test's kernel stays within its data, and shares it only through atomics.
    unsafe { device.immediate_list()?.launch(&launch) }?;
    buffer.to_vec()
}

/// Checks what the kernel `k` makes of `data` on each device.
#[track_caller]
fn gives<T: Pod + PartialEq + std::fmt::Debug>(
    spirv: Option<Vec<u8>>,
    items: u64,
    data: &[T],
    expected: &[T],
) {
    let Some(spirv) = spirv else { return };
    for device in devices() {
        let found = launch(&device, &device.module(&spirv).unwrap(), "k", items, data);
        assert_eq!(found.unwrap(), expected, "{}", device.description());
    }
}

/// A module whose kernel `k` has this body. `%data` is its argument, `%id` the work-item's number
/// and `%own` the address of the word with that number.
fn kernel(annotations: &str, declarations: &str, body: &str) -> Option<Vec<u8>> {
    from_assembly(&format!(
        "OpCapability Kernel
        OpCapability Addresses
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k \"k\" %ids
        {annotations}
        OpDecorate %ids BuiltIn GlobalInvocationId
        %void = OpTypeVoid
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %ulong = OpTypeInt 64 0
        %triple = OpTypeVector %ulong 3
        %input = OpTypePointer Input %triple
        %words = OpTypePointer CrossWorkgroup %uint
        %signature = OpTypeFunction %void %words
        %ids = OpVariable %input Input
        %zero = OpConstant %uint 0
        %one = OpConstant %uint 1
        %two = OpConstant %uint 2
        {declarations}
        %k = OpFunction %void None %signature
        %data = OpFunctionParameter %words
        %start = OpLabel
        %all_ids = OpLoad %triple %ids
        %long_id = OpCompositeExtract %ulong %all_ids 0
        %id = OpUConvert %uint %long_id
        %own = OpPtrAccessChain %words %data %long_id
        {body}
        OpReturn
        OpFunctionEnd"
    ))
}
