//! The files of an imaging command: one input and one output, or many inputs and a folder.

mod batch;
mod task;

use std::collections::HashMap;
use std::ffi::OsString;
use std::fmt::Display;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use zerun::Device;
use zerun_formats::{AxisNames, Encoding, Format};

use crate::options::{Options, WrongCall};
use crate::repeat::Repeat;
pub use task::Task;

#[derive(clap::Args)]
pub struct FileArguments {
    /// IN and OUT, or any number of inputs and then a folder, as in out/. The extension of OUT
    /// chooses its format: png, jpg, tif, ome.tif, npy, nrrd, nii or nii.gz
    #[arg(value_name = "FILE", required = true)]
    paths: Vec<PathBuf>,

    /// The extension of the files that go to a folder [default: that of each input]
    #[arg(long, value_name = "EXT", value_parser = parse_extension)]
    format: Option<String>,

    #[command(flatten)]
    pub axes: AxesArgument,

    /// The quality of JPEG outputs
    #[arg(long, value_name = "1..100", default_value_t = Encoding::default().quality)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=100))]
    quality: u8,

    /// Write TIFF and NRRD without compression
    #[arg(long)]
    uncompressed: bool,

    #[command(flatten)]
    repeat: Repeat,
}

#[derive(clap::Args)]
pub struct AxesArgument {
    /// What the input's axes are, slowest first as NumPy lists them: letters of TZYXC, as in TYX
    #[arg(long, value_name = "AXES")]
    pub input_axes: Option<AxisNames>,
}

/// How a command's result relates to its input.
#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    /// A new version of it, which may take its place.
    Edit,
    /// Other data on the same voxels.
    Derived,
    /// A picture of it.
    Picture,
}

/// Each input and its output, checked against each other.
pub struct Files<'a> {
    arguments: &'a FileArguments,
    product: Product,
    pairs: Vec<(PathBuf, PathBuf)>,
    /// Where a batch goes.
    folder: Option<&'a Path>,
}

impl FileArguments {
    /// `other_inputs` are read for every input, and are not to be replaced.
    pub fn plan(&self, product: Product, other_inputs: &[&PathBuf]) -> Result<Files<'_>> {
        let wrong = |text: String| anyhow::Error::from(WrongCall(text));
        let Some((last, inputs @ [_, ..])) = self.paths.split_last() else {
            bail!(wrong(
                "give an input, and then an output file or a folder".into()
            ));
        };
        let names_folder = last.as_os_str().as_bytes().ends_with(b"/") || last.is_dir();
        let is_batch = names_folder || inputs.len() > 1;
        let pairs = if is_batch {
            let is_file = last.is_file() || Format::of(last).is_ok();
            if is_file && !names_folder {
                let (count, last) = (inputs.len(), last.display());
                bail!(wrong(format!(
                    "{count} inputs go to a folder, but {last} names a file"
                )));
            }
            ensure!(
                !self.repeat.is_given(),
                WrongCall("--repeat goes with one output file".into())
            );
            let output =
                |input: &PathBuf| (input.clone(), last.join(self.name_for(input, product)));
            inputs.iter().map(output).collect()
        } else {
            let hint = "that of a folder in /";
            Format::of(last)
                .map_err(|fault| wrong(format!("{}: {fault}, or {hint}", last.display())))?;
            ensure!(
                self.format.is_none(),
                WrongCall("--format goes with an output folder".into())
            );
            vec![(inputs[0].clone(), last.clone())]
        };
        let may_replace_input = product == Product::Edit && !is_batch;
        let spared = inputs.iter().filter(|_| !may_replace_input);
        check_outputs(&pairs, spared.chain(other_inputs.iter().copied()))?;
        Ok(Files {
            arguments: self,
            product,
            pairs,
            folder: is_batch.then_some(last),
        })
    }

    /// The name of `input`'s result in a folder.
    fn name_for(&self, input: &Path, product: Product) -> OsString {
        let name = input.file_name().unwrap_or_default();
        let own = Format::extension_of(input);
        let extension = match (self.format.as_deref(), product, own) {
            (Some(chosen), ..) => chosen,
            (_, Product::Picture, _) | (_, Product::Derived, Some("jpg" | "jpeg")) => "png",
            (.., Some(_)) => return name.to_owned(),
            _ => match input
                .extension()
                .unwrap_or_default()
                .to_ascii_lowercase()
                .to_str()
            {
                Some("nhdr") => "nrrd",
                Some("hdr" | "img" | "gz") => "nii.gz",
                _ => "tif",
            },
        };
        let stem = match own {
            Some(own) => {
                std::ffi::OsStr::from_bytes(&name.as_bytes()[..name.len() - own.len() - 1])
            }
            None => input.file_stem().unwrap_or_default(),
        };
        let mut name = stem.to_owned();
        name.push(format!(".{extension}"));
        name
    }

    fn encoding(&self) -> Encoding {
        Encoding {
            compress: !self.uncompressed,
            quality: self.quality,
        }
    }
}

/// Refuses outputs that would replace each other, or one of `spared` under whichever name.
fn check_outputs<'a>(
    pairs: &[(PathBuf, PathBuf)],
    spared: impl Iterator<Item = &'a PathBuf>,
) -> Result<()> {
    let identity = |path: &Path| fs::metadata(path).map(|it| (it.dev(), it.ino())).ok();
    let spared: HashMap<_, _> = spared
        .filter_map(|path| Some((identity(path)?, path)))
        .collect();
    let mut sources = HashMap::new();
    for (input, output) in pairs {
        if let Some(lost) = identity(output).and_then(|it| spared.get(&it)) {
            let (output, lost) = (output.display(), lost.display());
            bail!("{output}: it would replace the input {lost}; choose another name");
        }
        if let Some(earlier) = sources.insert(output, input) {
            let [earlier, input, output] = [earlier, input, output].map(|it| it.display());
            bail!("{earlier} and {input} would both be written to {output}");
        }
    }
    Ok(())
}

impl Files<'_> {
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.pairs.iter().map(|(input, _)| input.as_path())
    }

    /// About how long kernels would keep one core busy with the inputs. Who times them wants the
    /// fastest device, whatever it takes to start.
    pub fn core_seconds(&self) -> f64 {
        const BYTES_PER_SECOND: f64 = 2.5e8;
        if self.arguments.repeat.is_given() {
            return f64::INFINITY;
        }
        let sizes = self.inputs().filter_map(|input| input.metadata().ok());
        sizes.map(|file| file.len() as f64).sum::<f64>() / BYTES_PER_SECOND
    }

    /// The input, unless the outputs go to a folder.
    pub fn lone_input(&self) -> Option<&Path> {
        self.folder.is_none().then(|| &*self.pairs[0].0)
    }

    /// Does `work` for each input, and prints what it reports.
    pub fn run<R: Serialize + Display + Send>(
        self,
        options: &Options,
        device: &Device,
        work: impl Fn(&Task<'_>) -> Result<R> + Sync,
    ) -> Result<()> {
        let Some(folder) = self.folder else {
            return options.print(&work(&Task::new(&self, 0, None)?)?);
        };
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        batch::run(&self, device, &work).finish(options)
    }
}

fn parse_extension(text: &str) -> Result<String> {
    let extension = text.trim_start_matches('.').to_ascii_lowercase();
    let name = PathBuf::from(format!("name.{extension}"));
    ensure!(
        Format::extension_of(&name) == Some(&extension),
        "it must be png, jpg, tif, ome.tif, npy, nrrd, nii or nii.gz"
    );
    Ok(extension)
}
