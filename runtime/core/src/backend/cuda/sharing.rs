//! Device memory that several processes use. The shared file holds the driver's handle for it.

use std::os::unix::fs::FileExt;

use zerun_types::{Address, MemoryKind};

use super::api as cu;
use super::context::{Context, call, check};
use super::memory::Undo;
use crate::backend::{Memory, SharedMemory};
use crate::error::{Error, Result, invalid, unsupported};
use crate::process::anonymous_file;

pub(super) fn share(context: &Context, start: Address, kind: MemoryKind) -> Result<SharedMemory> {
    if kind != MemoryKind::Device {
        return Err(unsupported!(
            "an NVIDIA GPU shares only device memory with other processes"
        ));
    }
    let _entered = context.enter()?;
    let (mut handle, mut base, mut bytes) = (cu::CUipcMemHandle([0; _]), 0, 0);
    // SAFETY: the results are live, and the driver checks the address.
    unsafe {
        call!(cuMemGetAddressRange_v2(&mut base, &mut bytes, start.0))?;
        call!(cuIpcGetMemHandle(&mut handle, base))?;
    }
    let failed = Error::system("sharing memory");
    let file = anonymous_file(handle.0.len() as u64).map_err(failed)?;
    file.write_all_at(&handle.0, 0).map_err(failed)?;
    let offset = start.0 - base;
    Ok(SharedMemory { file, offset })
}

pub(super) fn open(context: &'static Context, shared: &SharedMemory) -> Result<Memory> {
    let (mut handle, mut base) = (cu::CUipcMemHandle([0; _]), 0);
    let read = shared.file.read_exact_at(&mut handle.0, 0);
    read.map_err(Error::system("opening shared memory"))?;
    let _entered = context.enter()?;
    // SAFETY: the result is live, and is closed once, when nothing uses it.
    unsafe {
        match cu::cuIpcOpenMemHandle_v2(&mut base, handle, cu::CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS) {
            cu::CUDA_ERROR_INVALID_CONTEXT => {
                Err(invalid!("the handle is damaged or this process's own"))
            }
            status => check("cuIpcOpenMemHandle_v2", status),
        }?;
        let owner = Undo(context, move || call!(cuIpcCloseMemHandle(base)));
        Ok(Memory::new(
            Address(base.wrapping_add(shared.offset)),
            owner,
        ))
    }
}
