//! Carries out plans on Intel's OpenCL CPU runtime, which shares no code with zerun's compiler.
//!
//! That runtime takes plain host addresses as kernel arguments, so nothing is copied.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

use libloading::Library;
use zerun_builtins::copy::ImageShape;
use zerun_builtins::{Argument, Launch, Plan};
use zerun_types::{Address, Span};

type Handle = *mut c_void;
/// A module's name and its specialization constants.
type ProgramKey = (&'static str, Vec<(u32, u64)>);

const DEVICE_TYPE_CPU: u64 = 1 << 1;
const MEM_USE_HOST_PTR: u64 = 1 << 3;
const MEM_OBJECT_IMAGE3D: u32 = 0x10F2;
const ORDER_R: u32 = 0x10B0;
const ORDER_RG: u32 = 0x10B2;
const ORDER_RGBA: u32 = 0x10B5;
const UNSIGNED_INT8: u32 = 0x10DA;
const UNSIGNED_INT16: u32 = 0x10DB;
const UNSIGNED_INT32: u32 = 0x10DC;
const NONE: *const c_void = null();

/// Calls a function that returns a status. The arguments must have the types of its parameters.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr),*)) => {{
        let status: i32 = call!(@raw $library, $name($($argument),*));
        assert_eq!(status, 0, stringify!($name));
    }};
    (@raw $library:expr, $name:ident($($argument:expr),*)) => {{
        let function: unsafe extern "C" fn($(call!(@infer $argument)),*) -> _ =
            *$library.get(stringify!($name)).unwrap();
        function($($argument),*)
    }};
    (@infer $argument:expr) => { _ };
}

/// Calls a function that returns a handle, and takes a status last.
macro_rules! create {
    ($library:expr, $name:ident($($argument:expr),*)) => {{
        let mut status = 0i32;
        let handle: Handle = call!(@raw $library, $name($($argument,)* &raw mut status));
        assert_eq!(status, 0, stringify!($name));
        handle
    }};
}

/// Host memory that starts at a multiple of 256 bytes.
pub struct Memory {
    blocks: Vec<Block>,
    bytes: usize,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(256))]
struct Block([u8; 256]);

impl Memory {
    pub fn new<T: bytemuck::Pod>(contents: &[T]) -> Self {
        let contents: &[u8] = bytemuck::cast_slice(contents);
        let bytes = contents.len();
        let mut blocks = vec![Block([0; 256]); bytes.div_ceil(256)];
        bytemuck::cast_slice_mut(&mut blocks)[..bytes].copy_from_slice(contents);
        Self { blocks, bytes }
    }

    pub fn span(&mut self) -> Span {
        Span {
            start: Address(self.blocks.as_mut_ptr() as u64),
            bytes: self.bytes as u64,
        }
    }

    pub fn contents<T: bytemuck::Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&bytemuck::cast_slice::<_, u8>(&self.blocks)[..self.bytes])
    }
}

/// An image over the caller's memory, whose slices follow on from each other.
#[derive(Clone, Copy)]
pub struct Image {
    pub shape: ImageShape,
    pub start: Address,
    pub row_pitch: usize,
}

impl Image {
    fn stored_texel_bytes(&self) -> u32 {
        self.shape.texel_bytes.next_power_of_two()
    }
}

#[repr(C)]
struct ImageDescription {
    kind: u32,
    extent: [usize; 3],
    array_size: usize,
    pitches: [usize; 2],
    unused: [usize; 2],
}

/// The runtime, which stays loaded until the process ends.
pub struct OpenCl {
    library: &'static Library,
    context: Handle,
    queue: Handle,
    programs: RefCell<HashMap<ProgramKey, Handle>>,
}

impl OpenCl {
    pub fn open() -> Option<Self> {
        let path = zerun_test_support::oneapi()?.join("lib/intel-ocl-cpu/libintelocl.so");
        let (mut platform, mut device): (Handle, Handle) = (null_mut(), null_mut());
        // SAFETY: the library is an OpenCL runtime, and each call follows OpenCL's header.
        unsafe {
            let library = &*Box::leak(Box::new(Library::new(path).unwrap()));
            call!(library, clGetPlatformIDs(1u32, &raw mut platform, NONE));
            let found = &raw mut device;
            call!(
                library,
                clGetDeviceIDs(platform, DEVICE_TYPE_CPU, 1u32, found, NONE)
            );
            let context = create!(library, clCreateContext(NONE, 1u32, found, NONE, NONE));
            let queue = create!(library, clCreateCommandQueue(context, device, 0u64));
            Some(Self {
                library,
                context,
                queue,
                programs: RefCell::default(),
            })
        }
    }

    /// Runs `plan` to its end.
    ///
    /// # Safety
    /// The memory that the plan and the images name must be alive and otherwise unused.
    pub unsafe fn run(&self, plan: &Plan, images: &[Image]) {
        let mut scratch = Memory::new(&vec![0xA5u8; plan.scratch_bytes as usize]);
        let mut tables = Memory::new(&plan.tables);
        let bases = [scratch.span().start.0, tables.span().start.0];
        for launch in &plan.launches {
            let name = CString::new(launch.variant.entry_point).unwrap();
            let local = launch.group_size.map(|size| size as usize);
            let global = [0, 1, 2].map(|axis| local[axis] * launch.group_count[axis] as usize);
            let (library, queue) = (self.library, self.queue);
            // SAFETY: each call follows OpenCL's header, and the caller answers for the memory.
            unsafe {
                let kernel = create!(library, clCreateKernel(self.program(launch), name.as_ptr()));
                for (index, argument) in (0..).zip(&launch.arguments) {
                    self.set_argument(kernel, index, argument, bases, images);
                }
                let (global, local) = (global.as_ptr(), local.as_ptr());
                call!(
                    library,
                    clEnqueueNDRangeKernel(
                        queue, kernel, 3u32, NONE, global, local, 0u32, NONE, NONE
                    )
                );
                call!(library, clFinish(queue));
                call!(library, clReleaseKernel(kernel));
            }
        }
    }

    fn program(&self, launch: &Launch) -> Handle {
        let module = launch.variant.module;
        let mut programs = self.programs.borrow_mut();
        let key = (module.name, launch.constants.clone());
        *programs.entry(key).or_insert_with(|| {
            let (library, spirv) = (self.library, module.spirv);
            let parsed = zerun_spirv::Module::parse(spirv).unwrap();
            // SAFETY: each call follows OpenCL's header, and no constant is wider than its bits.
            unsafe {
                let (start, bytes) = (spirv.as_ptr(), spirv.len());
                let program = create!(library, clCreateProgramWithIL(self.context, start, bytes));
                for (id, bits) in &launch.constants {
                    if let Some(&bytes) = parsed.constant_sizes(0).get(id) {
                        let (bytes, bits) = (bytes as usize, &raw const *bits);
                        call!(
                            library,
                            clSetProgramSpecializationConstant(program, *id, bytes, bits)
                        );
                    }
                }
                let options = c"-cl-std=CL2.0".as_ptr();
                call!(
                    library,
                    clBuildProgram(program, 0u32, NONE, options, NONE, NONE)
                );
                program
            }
        })
    }

    unsafe fn set_argument(
        &self,
        kernel: Handle,
        index: u32,
        argument: &Argument,
        [scratch, tables]: [u64; 2],
        images: &[Image],
    ) {
        let library = self.library;
        // SAFETY: the call follows OpenCL's header, and only stores the address.
        let pointer = |address: u64| unsafe {
            call!(library, clSetKernelArgSVMPointer(kernel, index, address));
        };
        // SAFETY: the call follows OpenCL's header, and `start` is null or holds `bytes`.
        let value = |bytes: usize, start: *const u8| unsafe {
            call!(library, clSetKernelArg(kernel, index, bytes, start));
        };
        let image = |image: &Image, texel_bytes| {
            let view = self.view(image, texel_bytes);
            value(size_of::<Handle>(), (&raw const view).cast());
        };
        match *argument {
            Argument::Pointer(address) => pointer(address.0),
            Argument::Scratch(offset) => pointer(scratch + offset),
            Argument::Table(offset) => pointer(tables + offset),
            Argument::Value(ref bytes) => value(bytes.len(), bytes.as_ptr()),
            Argument::Local(bytes) => value(bytes as usize, null()),
            Argument::Image(which) => image(&images[which], images[which].stored_texel_bytes()),
            Argument::ImageRows { texel_bytes } => image(&images[0], texel_bytes),
        }
    }

    /// The memory of `image` as unsigned texels of `texel_bytes`.
    fn view(&self, image: &Image, texel_bytes: u32) -> Handle {
        let format = match texel_bytes {
            1 => [ORDER_R, UNSIGNED_INT8],
            2 => [ORDER_R, UNSIGNED_INT16],
            4 => [ORDER_R, UNSIGNED_INT32],
            8 => [ORDER_RG, UNSIGNED_INT32],
            _ => [ORDER_RGBA, UNSIGNED_INT32],
        };
        let [width, height, depth] = image.shape.extent;
        let width = (width * image.stored_texel_bytes()).div_ceil(texel_bytes);
        let description = ImageDescription {
            kind: MEM_OBJECT_IMAGE3D,
            extent: [width, height, depth].map(|side| side as usize),
            array_size: 0,
            pitches: [image.row_pitch, image.row_pitch * height as usize],
            unused: [0; 2],
        };
        let (format, description) = (format.as_ptr(), &raw const description);
        // SAFETY: the call follows OpenCL's header, and only a launch touches the memory.
        unsafe {
            create!(
                self.library,
                clCreateImage(
                    self.context,
                    MEM_USE_HOST_PTR,
                    format,
                    description,
                    image.start.0
                )
            )
        }
    }
}
