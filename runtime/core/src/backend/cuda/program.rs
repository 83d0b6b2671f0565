//! Modules and launches on an NVIDIA GPU.

use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use zerun_spirv::{ENTRY_POINT, Interface, StreamMemory, Target};
use zerun_types::{Address, Range};

use super::context::{Context, Handle, call};
use super::{Gpu, api as cu};
use crate::backend::jit::{JitModule, Variant};
use crate::backend::{Argument, KernelResources, Opaque, Preparation, Program};
use crate::compile::{Artifact, ProgramSource};
use crate::error::{Error, Result, invalid};

const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
/// Enough for the longest range along any one axis.
const MAX_GRIDS: u64 = 1 << 17;
/// About as many as a GPU runs at once.
const MOST_BRIEF_GROUPS: u64 = 1024;
const REGISTERS_PER_GROUP: u32 = 64 << 10;
/// A launch that needs more must opt in.
const PLAIN_LOCAL_BYTES: u64 = 48 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
struct PtxVariant {
    target: Target,
    /// The most that a work-item may have, if groups of some size need a limit.
    registers: Option<u32>,
}

impl Variant for PtxVariant {
    fn target(self) -> Target {
        self.target
    }
}

pub(super) struct PtxProgram {
    gpu: Gpu,
    module: Arc<JitModule<PtxVariant, Code>>,
}

struct Code {
    interface: Interface,
    context: &'static Context,
    module: Handle<cu::CUmod_st>,
    function: Handle<cu::CUfunc_st>,
    max_group_items: u32,
}

pub(super) struct PtxLaunch {
    code: Arc<Code>,
    group_size: [u32; 3],
    local_bytes: u32,
    grids: Vec<Grid>,
    /// Whether it has a barrier of all its groups, and they all run together.
    is_cooperative: bool,
    kernel: usize,
    /// Holds the program-scope variables.
    module: Arc<JitModule<PtxVariant, Code>>,
}

struct Grid {
    group_count: [u32; 3],
    /// Padded to whole words, as the kernel's parameter may be.
    arguments: Vec<u128>,
}

impl AsRef<Interface> for Code {
    fn as_ref(&self) -> &Interface {
        &self.interface
    }
}

impl PtxProgram {
    pub fn new(gpu: &Gpu, source: ProgramSource) -> Result<Self> {
        let module = Arc::new(JitModule::new(gpu, &gpu.0.compiler, source)?);
        let gpu = gpu.clone();
        Ok(Self { gpu, module })
    }

    /// Without a size, for the groups that it requires, or else for those of whole warps.
    fn variant(&self, kernel: usize, group_size: Option<[u32; 3]>) -> PtxVariant {
        let warp = self.gpu.0.properties.limits.preferred_sub_group_size;
        let signature = self.module.signature(kernel);
        let lanes = self.module.sub_group_size(kernel, None).unwrap_or(warp);
        let group_size = group_size.or(signature.required_group_size);
        PtxVariant {
            target: Target::ptx(lanes, group_size.unwrap_or([warp, 1, 1])),
            registers: None,
        }
    }

    fn code(&self, kernel: usize, variant: PtxVariant) -> Result<Arc<Code>> {
        let load = |built| Code::load(self.gpu.context()?, built, variant.registers);
        self.module.code(kernel, variant, load)
    }

    /// Level Zero lets any kernel run the largest groups, so a kernel that needs too many registers
    /// for that is built again with a limit. The GPU rounds a work-item's registers up to a multiple
    /// of 8, and a group up to a multiple of four warps (128 work-items).
    fn code_for_group(&self, kernel: usize, group_size: [u32; 3]) -> Result<Arc<Code>> {
        let items: u32 = group_size.iter().product();
        let mut variant = self.variant(kernel, None);
        if self
            .module
            .interface(kernel, variant, |it| it.counts_lanes)?
        {
            variant = self.variant(kernel, Some(group_size));
        }
        let code = self.code(kernel, variant)?;
        if items <= code.max_group_items {
            return Ok(code);
        }
        variant.registers = Some(REGISTERS_PER_GROUP / items.next_multiple_of(128) / 8 * 8);
        self.code(kernel, variant)
    }
}

impl Program for PtxProgram {
    fn variables_at(&self, module: usize) -> Option<Address> {
        self.module.variables_at(module)
    }

    fn begin(&self, kernel: usize, how_far: Preparation) -> Result<()> {
        self.module
            .begin(kernel, self.variant(kernel, None), how_far)
    }

    fn concurrent_groups(&self, kernel: usize, size: [u32; 3], local_bytes: u64) -> Result<u32> {
        let code = self.code_for_group(kernel, size)?;
        let local_bytes = code.interface.local_bytes.saturating_add(local_bytes);
        code.concurrent_groups(&self.gpu, size, local_bytes)
    }

    fn resources(&self, kernel: usize) -> Result<KernelResources> {
        let variant = self.variant(kernel, None);
        let most = self.code(kernel, variant)?.max_group_items;
        self.module.resources(kernel, variant, most)
    }

    fn prepare(&self, kernel: usize, range: &Range, arguments: &[Argument]) -> Result<Opaque> {
        let (gpu, module) = (&self.gpu, &self.module);
        let code = self.code_for_group(kernel, range.group_size)?;
        let mut shape = module.shape(gpu, kernel, &code.interface, range)?;
        let (mut grids, mut local_bytes) = (Vec::new(), 0);
        for (first_group, group_count) in split(range.group_count)? {
            shape.first_group = first_group;
            let packed = module.pack(gpu, kernel, &code.interface, &shape, arguments)?;
            grids.push(Grid {
                group_count,
                arguments: packed.arguments,
            });
            local_bytes = packed.local_bytes as u32;
        }
        code.allow_local_bytes(gpu, local_bytes.into())?;
        let groups = range.group_count.map(u128::from).iter().product::<u128>();
        let is_cooperative = code.interface.joins_groups
            && groups
                <= code
                    .concurrent_groups(gpu, range.group_size, local_bytes.into())?
                    .into();
        Ok(Box::new(PtxLaunch {
            code,
            group_size: range.group_size,
            local_bytes,
            grids,
            is_cooperative,
            kernel,
            module: Arc::clone(module),
        }))
    }
}

/// The first group and the group count of each grid that a range takes.
fn split(count: [u32; 3]) -> Result<impl Iterator<Item = ([u32; 3], [u32; 3])>> {
    let [x, y, z] = [0, 1, 2].map(|axis| u64::from(count[axis].div_ceil(MAX_GRID[axis])));
    if x * y * z > MAX_GRIDS {
        return Err(invalid!(
            "{count:?} groups are more than a GPU could ever run"
        ));
    }
    Ok((0..x * y * z).map(move |grid| {
        let place = [grid % x, grid / x % y, grid / x / y];
        let first = [0, 1, 2].map(|axis| place[axis] as u32 * MAX_GRID[axis]);
        (
            first,
            [0, 1, 2].map(|axis| MAX_GRID[axis].min(count[axis] - first[axis])),
        )
    }))
}

impl Code {
    fn load(context: &'static Context, built: Artifact, registers: Option<u32>) -> Result<Self> {
        let text = |bytes: Vec<u8>| CString::new(bytes).map_err(|e| Error::Build(e.to_string()));
        let (ptx, name) = (text(built.code)?, text(ENTRY_POINT.into())?);
        let _entered = context.enter()?;
        let mut code = Self {
            interface: built.interface,
            context,
            module: load_ptx(&ptx, registers)?,
            function: Handle(null_mut()),
            max_group_items: 0,
        };
        let mut items = 0;
        // SAFETY: the results, the module and the name are live.
        unsafe {
            call!(cuModuleGetFunction(
                &mut code.function.0,
                code.module.0,
                name.as_ptr()
            ))?;
            let attribute = cu::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
            call!(cuFuncGetAttribute(&mut items, attribute, code.function.0))?;
        }
        code.max_group_items = items as u32;
        Ok(code)
    }

    fn concurrent_groups(&self, gpu: &Gpu, size: [u32; 3], local_bytes: u64) -> Result<u32> {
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

    fn allow_local_bytes(&self, gpu: &Gpu, bytes: u64) -> Result<()> {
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

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: every launch of the module has ended, since each held it.
        self.context
            .release(|| unsafe { call!(cuModuleUnload(self.module.0)) });
    }
}

impl PtxLaunch {
    /// Once it has ended, the error if it trapped or failed an assertion.
    pub fn outcome(&self) -> Result<()> {
        self.module.outcome(self.kernel)
    }

    pub fn is_brief(&self) -> bool {
        let groups = |grid: &Grid| grid.group_count.map(u64::from).iter().product::<u64>();
        let is_small = |grid| groups(grid) <= MOST_BRIEF_GROUPS;
        !self.code.interface.loops && !self.prints() && self.grids.iter().all(is_small)
    }

    pub fn prints(&self) -> bool {
        self.code.interface.prints
    }

    pub fn is_cooperative(&self) -> bool {
        self.is_cooperative
    }

    /// # Safety
    /// The context is current, and the kernel is sound with these arguments and this memory.
    pub unsafe fn start(&self, stream: cu::CUstream, memory: StreamMemory) -> Result<()> {
        let (function, [width, height, depth]) = (self.code.function.0, self.group_size);
        self.grids.iter().try_for_each(|grid| {
            let ([x, y, z], arguments) = (grid.group_count, memory.lent_to(&grid.arguments));
            let (mut block, local) = (arguments.as_ptr() as *mut c_void, self.local_bytes);
            // SAFETY: the block is the kernel's one parameter, which the driver only copies.
            unsafe {
                match self.is_cooperative {
                    true => call!(cuLaunchCooperativeKernel(
                        function, x, y, z, width, height, depth, local, stream, &mut block
                    )),
                    false => call!(cuLaunchKernel(
                        function,
                        x,
                        y,
                        z,
                        width,
                        height,
                        depth,
                        local,
                        stream,
                        &mut block,
                        null_mut()
                    )),
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grids_cover_the_range_once() {
        assert!(
            split([7, 65_535, 1])
                .unwrap()
                .eq([([0; 3], [7, 65_535, 1])])
        );
        let grids: Vec<_> = split([1, 65_536, 70_000]).unwrap().collect();
        let expected = [
            ([0, 0, 0], [1, 65_535, 65_535]),
            ([0, 65_535, 0], [1, 1, 65_535]),
            ([0, 0, 65_535], [1, 65_535, 4465]),
            ([0, 65_535, 65_535], [1, 1, 4465]),
        ];
        assert_eq!(grids, expected);
        let longest = split([u32::MAX, 1, 1]).unwrap();
        assert_eq!(longest.map(|(_, count)| count[0]).sum::<u32>(), u32::MAX);
        assert!(split([u32::MAX; 3]).is_err());
    }
}
