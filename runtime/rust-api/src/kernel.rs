//! Your own SPIR-V modules and kernels.

use bytemuck::Pod;
use zerun_core::{Address, Argument, Range, Specialization};

use crate::error::{Result, invalid};
use crate::list::Resource;
use crate::{Buffer, CommandList, Device, Image, Sampler};

/// SPIR-V in the OpenCL flavour, loaded on a device. Each kernel is compiled on first use.
#[derive(Clone, Debug)]
pub struct Module(zerun_core::Module);

/// Links several modules, and sets their specialization constants.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ModuleBuilder<'a> {
    parts: Vec<(&'a [u8], Specialization)>,
    /// For every part that does not set the id itself.
    constants: Specialization,
}

/// An entry point of a [`Module`].
#[derive(Clone, Debug)]
pub struct Kernel(zerun_core::Kernel);

impl Device {
    /// Loads one module, with its specialization constants at their defaults.
    ///
    /// As with [`ModuleBuilder::build`], give a `ze` device only modules that you trust.
    pub fn module(&self, spirv: &[u8]) -> Result<Module> {
        Module::builder().spirv(spirv).build(self)
    }
}

impl<'a> ModuleBuilder<'a> {
    /// Adds a module. Imports are looked up among the others' exports.
    pub fn spirv(self, spirv: &'a [u8]) -> Self {
        self.spirv_with_constants(spirv, [])
    }

    /// Adds a module with specialization constants that only it gets, as ids and bits. Modules that
    /// were compiled apart number theirs alike.
    pub fn spirv_with_constants(
        mut self,
        spirv: &'a [u8],
        constants: impl IntoIterator<Item = (u32, u64)>,
    ) -> Self {
        self.parts.push((spirv, constants.into_iter().collect()));
        self
    }

    /// Sets a specialization constant to these bits, in each module that was given no value of its
    /// own for it: for an `f32`, `value.to_bits()`.
    pub fn constant(mut self, id: u32, bits: impl Into<u64>) -> Self {
        self.constants.insert(id, bits.into());
        self
    }

    /// Links the modules and loads them on `device`.
    ///
    /// On `ze` the bytes go on to the GPU driver's own compiler, which may crash on a module that
    /// is invalid in a way that zerun does not see. So give it only modules that you trust.
    pub fn build(mut self, device: &Device) -> Result<Module> {
        for (_, own) in &mut self.parts {
            for (&id, &bits) in &self.constants {
                own.entry(id).or_insert(bits);
            }
        }
        Ok(Module(zerun_core::Module::new(&device.core, self.parts)?))
    }
}

impl Module {
    /// Starts with no modules and no constants.
    pub fn builder<'a>() -> ModuleBuilder<'a> {
        ModuleBuilder::default()
    }

    /// The names of its entry points.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.0.kernels().map(|kernel| &*kernel.name)
    }

    /// The entry point of this name.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        Ok(Kernel(self.0.kernel(name)?))
    }
}

impl Kernel {
    /// Its name in the module.
    pub fn name(&self) -> &str {
        &self.0.signature().name
    }

    /// Starts to describe a launch over `global_size` work-items in x, y and z.
    pub fn over(&self, global_size: [u64; 3]) -> Launch<'_> {
        Launch {
            kernel: self,
            global_size,
            global_offset: [0; 3],
            group_size: None,
            arguments: Vec::new(),
            reads: Vec::new(),
            writes: Vec::new(),
        }
    }
}

/// A kernel with its range and its arguments, which are given in the order of its parameters.
#[derive(Clone, Debug)]
#[must_use]
pub struct Launch<'a> {
    kernel: &'a Kernel,
    global_size: [u64; 3],
    global_offset: [u64; 3],
    group_size: Option<[u32; 3]>,
    arguments: Vec<Argument>,
    reads: Vec<Resource<'a>>,
    writes: Vec<Resource<'a>>,
}

impl<'a> Launch<'a> {
    /// Sets the size of a group, which must divide the global size. Otherwise zerun chooses one.
    pub fn group_size(mut self, size: [u32; 3]) -> Self {
        self.group_size = Some(size);
        self
    }

    /// Sets the global id of the first work-item.
    pub fn global_offset(mut self, offset: [u64; 3]) -> Self {
        self.global_offset = offset;
        self
    }

    /// Passes a pointer to a buffer that the kernel only reads.
    pub fn input(mut self, buffer: &'a Buffer) -> Self {
        self.reads.push(Resource::Buffer(buffer));
        self.pass(Argument::Pointer(Address(buffer.address())))
    }

    /// Passes a pointer to a buffer that the kernel writes, and may read.
    pub fn output(mut self, buffer: &'a Buffer) -> Self {
        self.writes.push(Resource::Buffer(buffer));
        self.pass(Argument::Pointer(Address(buffer.address())))
    }

    /// Passes an image that the kernel only reads.
    pub fn input_image(mut self, image: &'a Image) -> Self {
        self.reads.push(Resource::Image(image));
        self.pass(Argument::Image(image.core.clone()))
    }

    /// Passes an image that the kernel writes.
    pub fn output_image(mut self, image: &'a Image) -> Self {
        self.writes.push(Resource::Image(image));
        self.pass(Argument::Image(image.core.clone()))
    }

    /// Passes a scalar, a vector or a struct by value.
    pub fn value<T: Pod>(self, value: T) -> Self {
        self.value_bytes(bytemuck::bytes_of(&value))
    }

    /// Passes a value whose type is known only at run time, as its bytes.
    pub fn value_bytes(self, bytes: &[u8]) -> Self {
        self.pass(Argument::Value(bytes.into()))
    }

    /// Passes a pointer to this much local memory for each group.
    pub fn local(self, bytes: usize) -> Self {
        self.pass(Argument::Local(bytes as u64))
    }

    /// Passes a sampler.
    pub fn sampler(self, sampler: Sampler) -> Self {
        self.pass(Argument::Sampler(sampler.to_core()))
    }

    /// Passes nothing, but declares a buffer that the kernel reaches through a stored
    /// [address](Buffer::address).
    pub fn reaching(mut self, buffer: &'a Buffer) -> Self {
        self.writes.push(Resource::Buffer(buffer));
        self
    }

    fn pass(mut self, argument: Argument) -> Self {
        self.arguments.push(argument);
        self
    }

    fn range(&self) -> Result<Range> {
        let (kernel, global) = (&self.kernel.0, self.global_size);
        let group_size = self
            .group_size
            .unwrap_or_else(|| kernel.suggest_group_size(global));
        kernel.check_group_size(group_size)?;
        let mut group_count = [0; 3];
        for (axis, size) in group_size.map(u64::from).into_iter().enumerate() {
            let count = u32::try_from(global[axis] / size).ok();
            let count = count.filter(|_| global[axis].is_multiple_of(size));
            group_count[axis] = count.ok_or_else(|| {
                invalid!(
                    "the global size is {global:?}, but must be whole groups of {group_size:?}, \
                     fewer than 2^32 on each axis"
                )
            })?;
        }
        Ok(Range {
            group_size,
            group_count,
            global_offset: self.global_offset,
        })
    }
}

impl CommandList {
    /// Launches your own kernel. The kinds and sizes of the arguments are checked.
    ///
    /// # Safety
    /// zerun cannot see what a kernel does. Each time it runs, it must stay within the buffers and
    /// images that the launch names, write only those given as outputs, and be free of what SPIR-V
    /// leaves undefined, such as data races and barriers that only part of a group reaches.
    pub unsafe fn launch(&mut self, launch: &Launch<'_>) -> Result<()> {
        let range = launch.range()?;
        let (reads, writes) = (launch.reads.iter().copied(), launch.writes.iter().copied());
        self.append(reads, writes, |list, dependencies| {
            // SAFETY: the resources are tracked, and the caller vouches for the kernel.
            unsafe { list.append_launch(&launch.kernel.0, &range, &launch.arguments, dependencies) }
        })
    }
}
