//! A kernel's machine code, assembled from PTX and loaded onto the GPU.

use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;

use zerun_spirv::{ENTRY_POINT, Interface};

use super::context::{Context, Handle, call};
use super::{Gpu, api as cu};
use crate::compile::Artifact;
use crate::error::{Error, Result};

/// A launch that needs more must opt in.
const PLAIN_LOCAL_BYTES: u64 = 48 << 10;

pub(super) struct Code {
    pub interface: Interface,
    pub function: Handle<cu::CUfunc_st>,
    pub max_group_items: u32,
    context: &'static Context,
    module: Handle<cu::CUmod_st>,
}

impl AsRef<Interface> for Code {
    fn as_ref(&self) -> &Interface {
        &self.interface
    }
}

impl Code {
    /// `registers` is the most that a work-item may have.
    pub fn load(gpu: &Gpu, built: Artifact, registers: Option<u32>) -> Result<Self> {
        let text = |bytes: Vec<u8>| CString::new(bytes).map_err(|e| Error::Build(e.to_string()));
        let (ptx, name) = (text(built.code)?, text(ENTRY_POINT.into())?);
        let context = gpu.context()?;
        let _entered = context.enter()?;
        let (module, mut items) = (load_ptx(&ptx, registers)?.0, 0);
        let mut code = Self {
            interface: built.interface,
            function: Handle(null_mut()),
            max_group_items: 0,
            context,
            module: Handle(module),
        };
        // SAFETY: the results, the module and the name are live.
        unsafe {
            call!(cuModuleGetFunction(
                &mut code.function.0,
                module,
                name.as_ptr()
            ))?;
            let attribute = cu::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
            call!(cuFuncGetAttribute(&mut items, attribute, code.function.0))?;
        }
        code.max_group_items = items as u32;
        Ok(code)
    }

    pub fn concurrent_groups(&self, gpu: &Gpu, size: [u32; 3], local_bytes: u64) -> Result<u32> {
        self.allow_local_bytes(gpu, local_bytes)?;
        let _entered = self.context.enter()?;
        let (mut each, items) = (0, size.iter().product::<u32>() as i32);
        // SAFETY: the result and the function are live.
        unsafe {
            call!(cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut each,
                self.function.0,
                items,
                local_bytes as usize
            ))
        }?;
        Ok(each as u32 * gpu.0.properties.compute_units)
    }

    pub fn allow_local_bytes(&self, gpu: &Gpu, bytes: u64) -> Result<()> {
        if bytes <= PLAIN_LOCAL_BYTES {
            return Ok(());
        }
        let limit = gpu.0.properties.limits.local_bytes as i32;
        let _entered = self.context.enter()?;
        let (function, mut fixed) = (self.function.0, 0);
        // SAFETY: the result and the function are live.
        unsafe {
            call!(cuFuncGetAttribute(
                &mut fixed,
                cu::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                function
            ))?;
            let attribute = cu::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            call!(cuFuncSetAttribute(function, attribute, limit - fixed))
        }
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: every launch of the module has ended, since each held it.
        self.context
            .release(|| unsafe { call!(cuModuleUnload(self.module.0)) });
    }
}

/// The driver caches what it makes of PTX. Its linker would give us a cubin to keep, which loads 0.3 ms
/// sooner, but runs kernels that divide up to a fifth slower.
fn load_ptx(ptx: &CStr, registers: Option<u32>) -> Result<Handle<cu::CUmod_st>> {
    let mut log = vec![0u8; 16 << 10];
    let mut options = [
        cu::CU_JIT_ERROR_LOG_BUFFER,
        cu::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        cu::CU_JIT_MAX_REGISTERS,
    ];
    let values = [
        log.as_mut_ptr() as usize,
        log.len(),
        registers.unwrap_or(0) as usize,
    ];
    let mut values = values.map(|value| value as *mut c_void);
    let count = 2 + u32::from(registers.is_some());
    let mut module = null_mut();
    // SAFETY: the text, the log and the result are live, and there are `count` options.
    let loaded = unsafe {
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        call!(cuModuleLoadDataEx(
            &mut module,
            ptx.as_ptr().cast(),
            count,
            options,
            values
        ))
    };
    let log = CStr::from_bytes_until_nul(&log).unwrap_or_default();
    match loaded {
        Err(error) if !log.is_empty() => {
            Err(Error::Build(format!("{error}\n{}", log.to_string_lossy())))
        }
        loaded => loaded.map(|()| Handle(module)),
    }
}
