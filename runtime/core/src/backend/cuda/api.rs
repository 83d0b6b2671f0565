//! The part of CUDA's driver API that zerun calls, opened at run time. CUDA 11.0 has all of it
//! but `cuLaunchKernelEx`, which came with the first GPUs that it is used for.
//!
//! Results and enumerations are integers, since a newer driver returns values that no header of
//! today lists.

#![expect(non_snake_case, non_camel_case_types)]

use std::ffi::{c_char, c_void};
use std::sync::LazyLock;

use libloading::Library;

use crate::compile::llvm::describe;

/// The driver's own name. A toolkit's `libcuda.so` may be a stub that is only for linking.
pub const LIBRARY: &str = "libcuda.so.1";

pub type CUresult = u32;
pub type CUdevice = i32;
pub type CUdeviceptr = u64;
pub type CUcontext = *mut CUctx_st;
pub type CUevent = *mut CUevent_st;
pub type CUfunction = *mut CUfunc_st;
pub type CUmodule = *mut CUmod_st;
pub type CUstream = *mut CUstream_st;

pub enum CUctx_st {}
pub enum CUevent_st {}
pub enum CUfunc_st {}
pub enum CUmod_st {}
pub enum CUstream_st {}

macro_rules! constants {
    ($($name:ident = $value:literal,)*) => { $(pub const $name: u32 = $value;)* };
}

constants! {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_DEINITIALIZED = 4,
    CUDA_ERROR_NO_DEVICE = 100,
    CUDA_ERROR_INVALID_CONTEXT = 201,
    CUDA_ERROR_NOT_FOUND = 500,
    CUDA_ERROR_NOT_READY = 600,
    CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED = 704,

    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y = 3,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z = 4,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
    CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_INTEGRATED = 18,
    CU_DEVICE_ATTRIBUTE_ECC_ENABLED = 32,
    CU_DEVICE_ATTRIBUTE_PCI_BUS_ID = 33,
    CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID = 34,
    CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE = 36,
    CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH = 37,
    CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE = 38,
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
    CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID = 50,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS = 89,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,

    CU_EVENT_DEFAULT = 0,
    CU_EVENT_DISABLE_TIMING = 2,
    CU_STREAM_NON_BLOCKING = 1,

    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    CU_JIT_MAX_REGISTERS = 0,
    CU_JIT_ERROR_LOG_BUFFER = 5,
    CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6,

    CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS = 1,
    CU_MEMHOSTALLOC_PORTABLE = 1,
    CU_MEMHOSTALLOC_DEVICEMAP = 2,
    CU_MEMORYTYPE_HOST = 1,
    CU_MEMORYTYPE_UNIFIED = 4,
    CU_MEM_ACCESS_FLAGS_PROT_READWRITE = 3,
    CU_MEM_ALLOCATION_TYPE_PINNED = 1,
    CU_MEM_ALLOC_GRANULARITY_MINIMUM = 0,
    CU_MEM_ATTACH_GLOBAL = 1,
    CU_MEM_LOCATION_TYPE_DEVICE = 1,
    CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    CU_POINTER_ATTRIBUTE_DEVICE_POINTER = 3,
    CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
}

#[repr(C)]
pub struct CUlaunchAttribute {
    pub id: u32,
    /// A union.
    pub value: [u64; 8],
}

#[repr(C)]
pub struct CUlaunchConfig {
    pub gridDim: [u32; 3],
    pub blockDim: [u32; 3],
    pub sharedMemBytes: u32,
    pub hStream: CUstream,
    pub attrs: *const CUlaunchAttribute,
    pub numAttrs: u32,
}

#[repr(C)]
pub struct CUipcMemHandle(pub [u8; 64]);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct CUmemLocation {
    pub type_: u32,
    pub id: i32,
}

#[repr(C)]
pub struct CUmemAllocationProp {
    pub type_: u32,
    pub requestedHandleTypes: u32,
    pub location: CUmemLocation,
    pub win32HandleMetaData: *mut c_void,
    pub allocFlags: [u8; 8],
}

#[repr(C)]
pub struct CUmemAccessDesc {
    pub location: CUmemLocation,
    pub flags: u32,
}

#[repr(C)]
pub struct CUDA_MEMCPY2D {
    pub srcXInBytes: usize,
    pub srcY: usize,
    pub srcMemoryType: u32,
    pub srcHost: *const c_void,
    pub srcDevice: CUdeviceptr,
    pub srcArray: *mut c_void,
    pub srcPitch: usize,
    pub dstXInBytes: usize,
    pub dstY: usize,
    pub dstMemoryType: u32,
    pub dstHost: *mut c_void,
    pub dstDevice: CUdeviceptr,
    pub dstArray: *mut c_void,
    pub dstPitch: usize,
    pub WidthInBytes: usize,
    pub Height: usize,
}

static FUNCTIONS: LazyLock<Result<Functions, String>> = LazyLock::new(|| {
    // SAFETY: opening runs the library's initialisers, and it is the driver by its name.
    let library = unsafe { Library::new(LIBRARY) }.map_err(describe)?;
    Ok(Functions::find_in(Box::leak(Box::new(library))))
});

/// Opens the library, or gives what the dynamic linker said.
pub fn open() -> Result<(), &'static str> {
    FUNCTIONS.as_ref().map(drop).map_err(String::as_str)
}

/// A function that the driver lacks returns `CUDA_ERROR_NOT_FOUND`.
macro_rules! functions {
    ($(fn $name:ident($($parameter:ident: $type:ty),*);)*) => {
        struct Functions {
            $($name: Option<unsafe extern "C" fn($($type),*) -> CUresult>,)*
        }

        impl Functions {
            fn find_in(library: &'static Library) -> Self {
                // SAFETY: each type is the one that `cuda.h` declares.
                unsafe { Self { $($name: library.get(stringify!($name)).ok().map(|f| *f),)* } }
            }
        }

        $(
            #[allow(clippy::too_many_arguments, reason = "the signatures are CUDA's")]
            pub unsafe fn $name($($parameter: $type),*) -> CUresult {
                match FUNCTIONS.as_ref().ok().and_then(|functions| functions.$name) {
                    // SAFETY: the caller keeps to the function's documentation.
                    Some(function) => unsafe { function($($parameter),*) },
                    None => CUDA_ERROR_NOT_FOUND,
                }
            }
        )*
    };
}

functions! {
    fn cuInit(flags: u32);
    fn cuDriverGetVersion(version: *mut i32);
    fn cuGetErrorString(error: CUresult, text: *mut *const c_char);

    fn cuDeviceGet(device: *mut CUdevice, ordinal: i32);
    fn cuDeviceGetAttribute(value: *mut i32, attribute: u32, device: CUdevice);
    fn cuDeviceGetCount(count: *mut i32);
    fn cuDeviceGetName(name: *mut c_char, length: i32, device: CUdevice);
    fn cuDeviceGetUuid(uuid: *mut [u8; 16], device: CUdevice);
    fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
    fn cuDeviceCanAccessPeer(can: *mut i32, device: CUdevice, peer: CUdevice);
    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);

    fn cuCtxEnablePeerAccess(peer: CUcontext, flags: u32);
    fn cuCtxGetCurrent(context: *mut CUcontext);
    fn cuCtxSetCurrent(context: CUcontext);
    fn cuCtxPushCurrent_v2(context: CUcontext);
    fn cuCtxPopCurrent_v2(context: *mut CUcontext);

    fn cuStreamCreate(stream: *mut CUstream, flags: u32);
    fn cuStreamDestroy_v2(stream: CUstream);
    fn cuStreamQuery(stream: CUstream);
    fn cuStreamSynchronize(stream: CUstream);
    fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: u32);

    fn cuEventCreate(event: *mut CUevent, flags: u32);
    fn cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);
    fn cuEventQuery(event: CUevent);
    fn cuEventRecord(event: CUevent, stream: CUstream);
    fn cuEventSynchronize(event: CUevent);

    fn cuModuleLoadDataEx(
        module: *mut CUmodule, image: *const c_void,
        count: u32, options: *mut u32, values: *mut *mut c_void
    );
    fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    fn cuModuleUnload(module: CUmodule);
    fn cuFuncGetAttribute(value: *mut i32, attribute: u32, function: CUfunction);
    fn cuFuncSetAttribute(function: CUfunction, attribute: u32, value: i32);
    fn cuLaunchKernel(
        function: CUfunction, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32,
        shared_bytes: u32, stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void
    );
    fn cuLaunchKernelEx(
        config: *const CUlaunchConfig, function: CUfunction,
        parameters: *mut *mut c_void, extra: *mut *mut c_void
    );
    fn cuLaunchCooperativeKernel(
        function: CUfunction, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32,
        shared_bytes: u32, stream: CUstream, parameters: *mut *mut c_void
    );
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut i32, function: CUfunction, threads: i32, shared_bytes: usize
    );

    fn cuMemAlloc_v2(start: *mut CUdeviceptr, bytes: usize);
    fn cuMemAllocManaged(start: *mut CUdeviceptr, bytes: usize, flags: u32);
    fn cuMemFree_v2(start: CUdeviceptr);
    fn cuMemHostAlloc(start: *mut *mut c_void, bytes: usize, flags: u32);
    fn cuMemFreeHost(start: *mut c_void);
    fn cuMemGetAddressRange_v2(start: *mut CUdeviceptr, bytes: *mut usize, address: CUdeviceptr);
    fn cuIpcGetMemHandle(handle: *mut CUipcMemHandle, start: CUdeviceptr);
    fn cuIpcOpenMemHandle_v2(start: *mut CUdeviceptr, handle: CUipcMemHandle, flags: u32);
    fn cuIpcCloseMemHandle(start: CUdeviceptr);
    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    fn cuPointerGetAttributes(
        count: u32, attributes: *mut u32, values: *mut *mut c_void, address: CUdeviceptr
    );

    fn cuMemGetAllocationGranularity(
        bytes: *mut usize, kind: *const CUmemAllocationProp, option: u32
    );
    fn cuMemAddressReserve(
        start: *mut CUdeviceptr, bytes: usize, alignment: usize, hint: CUdeviceptr, flags: u64
    );
    fn cuMemAddressFree(start: CUdeviceptr, bytes: usize);
    fn cuMemCreate(pages: *mut u64, bytes: usize, kind: *const CUmemAllocationProp, flags: u64);
    fn cuMemRelease(pages: u64);
    fn cuMemMap(start: CUdeviceptr, bytes: usize, offset: usize, pages: u64, flags: u64);
    fn cuMemUnmap(start: CUdeviceptr, bytes: usize);
    fn cuMemSetAccess(
        start: CUdeviceptr, bytes: usize, access: *const CUmemAccessDesc, count: usize
    );

    fn cuMemcpyAsync(destination: CUdeviceptr, source: CUdeviceptr, bytes: usize, stream: CUstream);
    fn cuMemcpy2DAsync_v2(copy: *const CUDA_MEMCPY2D, stream: CUstream);
    fn cuMemsetD8Async(start: CUdeviceptr, value: u8, bytes: usize, stream: CUstream);
}
