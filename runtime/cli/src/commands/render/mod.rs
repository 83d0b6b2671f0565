//! `zerun render`

mod job;
mod overview;
mod scene;

use std::fmt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::{PathBufValueParser, TypedValueParser};
use serde::Serialize;
use zerun::Device;
use zerun_formats::{Destination, Output};

use crate::options::{self, Options, WrongCall};
use crate::repeat::{Repeat, Timing};
use crate::terminal;
use job::{Field, Job};
use overview::Voxels;
use scene::Scene;

/// Draw a volume, as a scene file says or in a view that is chosen for it
#[derive(clap::Args)]
pub struct Render {
    /// A scene (.toml), or a volume: NRRD, TIFF or NPY
    input: PathBuf,
    /// The picture, in 8-bit RGBA
    #[arg(value_parser = options::output_path())]
    output: PathBuf,
    /// The size of a volume's picture [default: 768 along the longer side]
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// Also write the scene that was chosen for a volume, to start your own from
    #[arg(long, value_name = "SCENE.toml", value_parser = scene_path())]
    save_scene: Option<PathBuf>,
    #[command(flatten)]
    repeat: Repeat,
}

#[derive(Serialize)]
struct Report {
    width: u32,
    height: u32,
    #[serde(flatten)]
    timing: Option<Timing>,
}

impl Render {
    pub fn run(self, options: &Options) -> Result<()> {
        if is_scene(&self.input) && (self.size.is_some() || self.save_scene.is_some()) {
            let rule = "--size and --save-scene go with a volume, not with a scene file";
            return Err(WrongCall(rule.into()).into());
        }
        let output = Output::new(&self.output)?;
        output.spare(&[&self.input])?;
        let scene_file = self
            .save_scene
            .as_deref()
            .map(scene_destination)
            .transpose()?;
        let device = options.open_device()?;
        let (scene, job) = if is_scene(&self.input) {
            let name = || self.input.display().to_string();
            let scene = Scene::read(&self.input).with_context(name)?;
            let job = Job::of_scene(&device, &scene).with_context(name)?;
            (scene, job)
        } else {
            self.job_for_volume(&device)?
        };
        output.spare(&job.inputs)?;
        let queue = device.queue()?;
        let timing = self.repeat.run(|| queue.run(&job.list))?;
        terminal::progress(format_args!("Writing {}", self.output.display()));
        job.write(&output)?;
        if let Some(file) = scene_file {
            file.write_text(&toml::to_string(&scene)?)?;
        }
        let [width, height] = job.size;
        options.print(&Report {
            width,
            height,
            timing,
        })
    }

    fn job_for_volume(&self, device: &Device) -> Result<(Scene, Job)> {
        let file = path::absolute(&self.input)?;
        let choose = |voxels: &Voxels<'_>| overview::scene_for(&file, voxels, self.size);
        let (field, scene) = Field::load(device, &self.input, choose)?;
        let job = Job::new(device, &scene, &vec![field; scene.source.len()]);
        let job = job.with_context(|| self.input.display().to_string())?;
        Ok((scene, job))
    }
}

/// Other programs keep their settings in TOML too, so only a scene or an empty file is replaced.
fn scene_destination(path: &Path) -> Result<Destination> {
    let destination = Destination::new(path)?;
    let is_free = path.metadata().map_or(true, |file| file.len() == 0);
    ensure!(
        is_free || Scene::read(path).is_ok(),
        "{}: it is there already and is no scene file; remove it, or choose another name",
        path.display()
    );
    Ok(destination)
}

fn is_scene(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("toml")
}

fn scene_path() -> impl TypedValueParser<Value = PathBuf> {
    let checked = |path: PathBuf| {
        is_scene(&path)
            .then_some(path)
            .ok_or("it must end in .toml")
    };
    PathBufValueParser::new().try_map(checked)
}

fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.parse().ok().filter(|&pixels| pixels > 0);
    let sides = text.split_once(['x', 'X', ',']);
    let size = sides.and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or("write it as in 1024x768")
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timing.iter().try_for_each(|timing| timing.fmt(f))
    }
}
