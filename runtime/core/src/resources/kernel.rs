//! Kernels, and the checks that a launch must pass.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;
use zerun_spirv::ParameterKind;
use zerun_types::{Address, Range, Sampler};

use super::module::Loaded;
use super::{Context, Device, Image};
use crate::backend::{self, Arguments, KernelResources, Preparation, Work};
use crate::error::{Error, Result, invalid};
use crate::process::{fork, with_default_floats};

/// The value of one kernel parameter.
#[derive(Clone, Debug)]
pub enum Argument {
    /// A scalar, vector or struct passed by value.
    Value(SmallVec<[u8; 16]>),
    Pointer(Address),
    /// Local memory of this many bytes.
    Local(u64),
    Image(Image),
    Sampler(Sampler),
}

/// An entry point of a module. It holds no arguments, so threads can share it.
#[derive(Clone)]
pub struct Kernel {
    device: Device,
    module: Arc<Loaded>,
    index: usize,
}

impl Kernel {
    /// The kernel of this name in those of the module's `parts`.
    pub(crate) fn new(
        device: &Device,
        module: &Arc<Loaded>,
        name: &str,
        parts: &std::ops::Range<usize>,
    ) -> Result<Self> {
        let mut kernels = module.reflection.kernels().iter();
        let index =
            kernels.position(|kernel| *kernel.name == *name && parts.contains(&kernel.module));
        Ok(Self {
            device: device.clone(),
            module: Arc::clone(module),
            index: index.ok_or_else(|| zerun_spirv::Error::NoSuchKernel(name.into()))?,
        })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn signature(&self) -> &zerun_spirv::Kernel {
        &self.module.reflection.kernels()[self.index]
    }

    pub(super) fn compile_ahead(&self) -> Result<()> {
        self.module
            .program
            .begin(self.index, Preparation::CompileAhead)
    }

    /// How many groups of this size run together, each with so much local memory for its arguments.
    pub fn concurrent_groups(&self, size: [u32; 3], local_bytes: u64) -> Result<u32> {
        fork::check()?;
        with_default_floats(|| {
            self.module
                .program
                .concurrent_groups(self.index, size, local_bytes)
        })
    }

    /// Compiles the kernel as far as this takes.
    pub fn resources(&self) -> Result<KernelResources> {
        fork::check()?;
        with_default_floats(|| self.module.program.resources(self.index))
    }

    /// A group size that divides `global_size`, with rows as long as it allows.
    pub fn suggest_group_size(&self, global_size: [u64; 3]) -> [u32; 3] {
        if let Some(required) = self.signature().required_group_size {
            return required;
        }
        let limits = &self.device.properties().limits;
        let mut room = limits.group_items.min(256);
        std::array::from_fn(|axis| {
            let most = room.min(limits.group_size[axis]);
            let most = most.min(global_size[axis].try_into().unwrap_or(u32::MAX));
            let largest_divisor = |step: u32| {
                let mut sizes = (1..=most / step).rev().map(|steps| steps * step);
                sizes.find(|&size| global_size[axis].is_multiple_of(size.into()))
            };
            let vector = (axis == 0).then_some(limits.preferred_sub_group_size);
            let size = vector.and_then(largest_divisor);
            let size = size.or_else(|| largest_divisor(1)).unwrap_or(1);
            room /= size;
            size
        })
    }

    /// Requires the device and the kernel to take groups of this size.
    pub fn check_group_size(&self, size: [u32; 3]) -> Result<()> {
        let limits = &self.device.properties().limits;
        let required = self.signature().required_group_size;
        let rule = if (0..3).any(|axis| !(1..=limits.group_size[axis]).contains(&size[axis])) {
            format!("the sides must be from 1 to {:?}", limits.group_size)
        } else if size.map(u64::from).iter().product::<u64>() > u64::from(limits.group_items) {
            format!("a group holds at most {} work-items", limits.group_items)
        } else if let Some(required) = required.filter(|&required| required != size) {
            format!("it requires {required:?}")
        } else {
            return Ok(());
        };
        let kernel = self.name().to_string();
        Err(Error::GroupSize { kernel, size, rule })
    }

    pub(crate) fn name(&self) -> &Arc<str> {
        &self.signature().name
    }

    /// Checks a launch and compiles what it needs.
    pub(crate) fn prepare(
        &self,
        range: &Range,
        arguments: &[Argument],
        context: &Context,
    ) -> Result<Work> {
        self.check_group_size(range.group_size)?;
        self.check_arguments(arguments)?;
        let (count, most) = (
            range.group_count,
            self.device.properties().limits.group_count,
        );
        if (0..3).any(|axis| count[axis] > most[axis]) {
            return Err(invalid!(
                "the group count is {count:?}, but must be at most {most:?}"
            ));
        }
        if count.contains(&0) {
            return Ok(Work::Nothing);
        }
        let arguments: Arguments<_> = arguments.iter().map(Argument::lower).collect();
        let (program, allocations) = (&self.module.program, |address| {
            context.table().id_at(address)
        });
        let prepare = || program.prepare(self.index, range, &arguments, &allocations);
        with_default_floats(prepare).map(Work::Launch)
    }

    /// The arguments that must outlive a launch. SYCL passes a buffer for specialization constants
    /// that it has compiled in, and frees it early, which the checking mode must let pass.
    pub(crate) fn needed<'a>(
        &self,
        range: &Range,
        arguments: &'a [Argument],
    ) -> Result<impl Iterator<Item = &'a Argument>> {
        let unused = match self.device.checker() {
            Some(_) => self.module.program.unused_pointers(self.index, range)?,
            None => Vec::new(),
        };
        let arguments = arguments.iter().enumerate();
        Ok(arguments
            .filter_map(move |(index, argument)| (!unused.contains(&index)).then_some(argument)))
    }

    pub(crate) fn check_arguments(&self, arguments: &[Argument]) -> Result<()> {
        let parameters = &self.signature().parameters;
        let refuse = |problem| {
            let kernel = self.name().to_string();
            Err(zerun_spirv::Error::Argument { kernel, problem }.into())
        };
        if parameters.len() != arguments.len() {
            let (wanted, given) = (parameters.len(), arguments.len());
            return refuse(format!("it takes {wanted} arguments, but got {given}"));
        }
        for (index, (parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
            if parameter.kind != argument.kind() {
                let (wanted, given) = (describe(parameter.kind), describe(argument.kind()));
                return refuse(format!("argument {index} must be {wanted}, but is {given}"));
            }
            if let Argument::Image(image) = argument {
                self.device.check_reaches("the image", image.device())?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel `{}`", self.name())
    }
}

impl Argument {
    fn lower(&self) -> backend::Argument<'_> {
        use zerun_spirv::Argument as Plain;
        backend::Argument::Plain(match self {
            Self::Value(bytes) => Plain::Value(bytes),
            Self::Pointer(address) => Plain::Pointer(address.0),
            Self::Local(bytes) => Plain::Local(*bytes),
            Self::Sampler(sampler) => Plain::Sampler(*sampler),
            Self::Image(image) => return image.as_argument(),
        })
    }

    fn kind(&self) -> ParameterKind {
        match self {
            Self::Value(bytes) => ParameterKind::Value(bytes.len().try_into().unwrap_or(u32::MAX)),
            Self::Pointer(_) => ParameterKind::Pointer,
            Self::Local(_) => ParameterKind::Local,
            Self::Image(_) => ParameterKind::Image,
            Self::Sampler(_) => ParameterKind::Sampler,
        }
    }
}

fn describe(kind: ParameterKind) -> String {
    match kind {
        ParameterKind::Value(bytes) => format!("a value of {bytes} bytes"),
        ParameterKind::Pointer => "a pointer".into(),
        ParameterKind::Local => "a size of local memory".into(),
        ParameterKind::Image => "an image".into(),
        ParameterKind::Sampler => "a sampler".into(),
    }
}
