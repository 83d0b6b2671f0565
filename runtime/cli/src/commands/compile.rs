//! `zerun compile`

use std::path::PathBuf;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use zerun_core::{Family, Output};
use zerun_spirv::{
    CpuTarget, Kernel, MAX_GROUP_SIZE, Module, Part, Specialization, Target, WARP_SIZE,
};

use crate::options::{Options, WrongCall};
use crate::terminal;

/// The group that a kernel is compiled for, unless it or the user names another.
const GROUP_SIZE: [u32; 3] = [64, 1, 1];

/// Show what the compiler makes of a module, and which accesses stayed scalar or became gathers
#[derive(clap::Args)]
pub struct Compile {
    /// A SPIR-V module, and any that it imports from
    #[arg(required = true, value_name = "K.spv")]
    modules: Vec<PathBuf>,

    /// Print the code after the remarks. No GPU is needed for any of these
    #[arg(long)]
    emit: Option<Emit>,

    /// Compile only the kernels of this name, or else those whose names contain it
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,

    /// Set a specialization constant to an integer, a real, true or false
    #[arg(long = "constant", value_name = "ID=VALUE")]
    constants: Vec<String>,

    /// Work-items to a vector, or to a sub-group on NVIDIA [default: as many as in a launch]
    #[arg(long, value_parser = lanes())]
    lanes: Option<u32>,

    /// The shape of the groups, which decides how work-items fill a CPU's vectors [default: 64]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_group_size)]
    group_size: Option<[u32; 3]>,
}

fn parse_group_size(text: &str) -> Result<[u32; 3]> {
    let sides = text.split([',', 'x']).map(|side| side.trim().parse());
    let sides: Vec<u32> = sides.collect::<Result<_, _>>()?;
    ensure!(sides.len() <= 3, "a group has at most three dimensions");
    let items = sides
        .iter()
        .fold(1, |items: u32, &side| items.saturating_mul(side));
    ensure!(
        (1..=MAX_GROUP_SIZE).contains(&items),
        "a group has from 1 to {MAX_GROUP_SIZE} work-items"
    );
    Ok(std::array::from_fn(|axis| {
        sides.get(axis).copied().unwrap_or(1)
    }))
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// The LLVM IR that zerun writes; with --device cuda, the one for NVIDIA
    Ir,
    /// That IR after LLVM's passes
    OptimisedIr,
    /// The CPU's assembly
    Asm,
    /// NVIDIA's PTX
    Ptx,
}

#[derive(Serialize)]
struct Report(Vec<Entry>);

#[derive(Serialize)]
struct Entry {
    kernel: String,
    sub_group_size: u32,
    local_bytes: u64,
    private_bytes: u64,
    remarks: Vec<String>,
    code: Option<String>,
    /// What starts a comment in the code.
    #[serde(skip)]
    comment: &'static str,
}

impl Compile {
    pub fn run(self, options: &Options) -> Result<()> {
        let for_nvidia = match options.device.map(|id| id.family) {
            Some(Family::Ze) => {
                return Err(WrongCall(
                    "a ze device compiles SPIR-V itself; use cpu or cuda".into(),
                )
                .into());
            }
            family => family == Some(Family::Cuda) || self.emit == Some(Emit::Ptx),
        };
        let read = |path: &PathBuf| fs::read(path).with_context(|| path.display().to_string());
        let binaries: Vec<Vec<u8>> = self.modules.iter().map(read).collect::<Result<_>>()?;
        let binaries: Vec<&[u8]> = binaries.iter().map(Vec::as_slice).collect();
        let names: Vec<_> = self
            .modules
            .iter()
            .map(|path| path.to_string_lossy())
            .collect();
        let module = Module::link(&binaries).with_context(|| names.join(", "))?;

        let constant = |text: &String| constant(&module, text);
        let constants = self
            .constants
            .iter()
            .map(constant)
            .collect::<Result<_, _>>()?;
        let mut parts: Vec<Part<'_>> = binaries.iter().map(|&spirv| spirv.into()).collect();
        parts[0].constants = Some(&constants);
        // The constants may set the lengths of arrays.
        let module = Module::link_parts(&parts).with_context(|| names.join(", "))?;
        let kernels = self
            .chosen(module.kernels())
            .with_context(|| names.join(", "))?;
        let entries = kernels.into_iter().map(|kernel| {
            terminal::progress(format_args!("Compiling {:?}", kernel.name));
            let target = if for_nvidia {
                let lanes = self.lanes.or(kernel.required_sub_group_size);
                Target::ptx(lanes.unwrap_or(WARP_SIZE), self.group_size(kernel)?)
            } else {
                self.cpu_target(kernel)?
            };
            let entry = self.compile(&module, kernel, &constants, target);
            entry.with_context(|| format!("kernel {:?}", kernel.name))
        });
        options.print(&Report(entries.collect::<Result<_>>()?))
    }

    fn chosen<'a>(&self, kernels: &'a [Kernel]) -> Result<Vec<&'a Kernel>> {
        ensure!(!kernels.is_empty(), "there is no kernel");
        let wanted = self.kernel.as_deref().unwrap_or_default();
        if let Some(exact) = kernels.iter().find(|kernel| *kernel.name == *wanted) {
            return Ok(vec![exact]);
        }
        let chosen: Vec<_> = kernels
            .iter()
            .filter(|kernel| kernel.name.contains(wanted))
            .collect();
        let names: Vec<_> = kernels.iter().map(|kernel| &kernel.name).collect();
        ensure!(
            !chosen.is_empty(),
            "no kernel's name contains {wanted:?}; there are {names:?}"
        );
        Ok(chosen)
    }

    fn cpu_target(&self, kernel: &Kernel) -> Result<Target> {
        let isa = zerun_core::host_isa()?;
        let group_size = self.group_size(kernel)?;
        Ok(Target::Cpu(
            match self.lanes.or(kernel.sub_group_size(None)) {
                Some(lanes) => CpuTarget::new(isa, lanes, group_size),
                None => CpuTarget::with_free_lanes(isa, group_size),
            },
        ))
    }

    fn group_size(&self, kernel: &Kernel) -> Result<[u32; 3]> {
        if let Some((asked, required)) = self.group_size.zip(kernel.required_group_size) {
            ensure!(
                asked == required,
                "kernel {:?} requires groups of {required:?}, not {asked:?}",
                kernel.name
            );
        }
        let named = self.group_size.or(kernel.required_group_size);
        Ok(named.unwrap_or(GROUP_SIZE))
    }

    fn compile(
        &self,
        module: &Module,
        kernel: &Kernel,
        constants: &Specialization,
        target: Target,
    ) -> Result<Entry> {
        let compiled = module.compile(&kernel.name, std::slice::from_ref(constants), target)?;
        let through_llvm = |output| -> Result<String> {
            Ok(String::from_utf8(zerun_core::inspect(
                &compiled, target, output,
            )?)?)
        };
        let (code, comment) = match self.emit {
            None => (None, ""),
            Some(Emit::Ir) => (Some(compiled.llvm_ir.clone()), "; "),
            Some(Emit::OptimisedIr) => (Some(through_llvm(Output::OptimisedIr)?), "; "),
            Some(Emit::Asm | Emit::Ptx) => (Some(through_llvm(Output::Assembly)?), "// "),
        };
        Ok(Entry {
            kernel: kernel.name.to_string(),
            sub_group_size: compiled.interface.sub_group_size,
            local_bytes: compiled.interface.local_bytes,
            private_bytes: compiled.interface.private_bytes,
            remarks: compiled.remarks,
            code,
            comment,
        })
    }
}

fn lanes() -> impl TypedValueParser<Value = u32> {
    PossibleValuesParser::new(["1", "4", "8", "16", "32"]).try_map(|lanes| lanes.parse())
}

/// The id and the bits of `ID=VALUE`. A number with a point or an exponent is a real.
fn constant(module: &Module, text: &str) -> Result<(u32, u64), WrongCall> {
    let wrong = |fault: &str| WrongCall(format!("--constant {text}: {fault}"));
    let (id, value) = text
        .split_once('=')
        .ok_or_else(|| wrong("expected ID=VALUE"))?;
    let sizes = module.constant_sizes(0);
    let known = id.parse().ok().and_then(|id| sizes.get_key_value(&id));
    let (&id, &bytes) =
        known.ok_or_else(|| wrong(&format!("the module's ids are {:?}", sizes.keys())))?;
    let limit = 1_i128 << (8 * bytes);
    let bits = match (value.parse::<bool>(), value.parse::<i128>(), bytes) {
        (Ok(truth), ..) => Some(truth.into()),
        (_, Ok(whole), _) => (-limit / 2..limit)
            .contains(&whole)
            .then(|| whole.rem_euclid(limit) as u64),
        (.., 4) => value.parse().ok().map(|real: f32| real.to_bits().into()),
        (.., 8) => value.parse().ok().map(f64::to_bits),
        _ => None,
    };
    Ok((
        id,
        bits.ok_or_else(|| wrong(&format!("this is no value of {bytes} bytes")))?,
    ))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for entry in &self.0 {
            let Entry {
                kernel,
                sub_group_size,
                local_bytes,
                private_bytes,
                comment,
                ..
            } = entry;
            writeln!(
                f,
                "{comment}kernel {kernel:?}: {sub_group_size} lanes, {local_bytes} bytes of local \
                 and {private_bytes} of private memory"
            )?;
            for line in entry
                .remarks
                .iter()
                .flat_map(|remark| remark.split(['\n', '\r']))
            {
                writeln!(f, "{comment}  {line}")?;
            }
            writeln!(f, "{}", entry.code.as_deref().unwrap_or_default())?;
        }
        Ok(())
    }
}
