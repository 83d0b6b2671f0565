//! `zerun render`

mod job;
mod overview;
mod scene;

use std::fmt;
use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use zerun::Device;
use zerun_formats::Output;

use crate::options::{self, Options, WrongCall};
use crate::repeat::{Repeat, Timing};
use crate::terminal;
use job::{Field, Job};
use scene::Scene;

/// Draw a volume, as a scene file says or in a view that is chosen for it
#[derive(clap::Args)]
pub struct Render {
    /// A scene (.toml), or a volume: NRRD, TIFF or NPY
    input: PathBuf,
    /// The picture, in 8-bit RGBA
    #[arg(value_parser = options::output_path())]
    output: PathBuf,
    /// Also write the scene that was chosen for a volume, to start your own from
    #[arg(long, value_name = "SCENE.toml")]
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
        if let Some(path) = &self.save_scene
            && (is_scene(&self.input) || !is_scene(path))
        {
            let rule = "--save-scene goes with a volume, and takes a name that ends in .toml";
            return Err(WrongCall(rule.into()).into());
        }
        let output = Output::new(&self.output)?;
        let device = options.open_device()?;
        let job = if is_scene(&self.input) {
            let job = Scene::read(&self.input).and_then(|it| Job::of_scene(&device, &it));
            job.with_context(|| self.input.display().to_string())?
        } else {
            self.job_for_volume(&device)?
        };
        let queue = device.queue()?;
        let timing = self.repeat.run(|| queue.run(&job.list))?;
        terminal::progress(format_args!("Writing {}", self.output.display()));
        job.write(&output)?;
        let [width, height] = job.size;
        options.print(&Report {
            width,
            height,
            timing,
        })
    }

    fn job_for_volume(&self, device: &Device) -> Result<Job> {
        let file = path::absolute(&self.input)?;
        let (field, scene) = Field::with_overview(device, &self.input, &file)?;
        let job = Job::new(device, &scene, &vec![field; scene.source.len()]);
        let job = job.with_context(|| self.input.display().to_string())?;
        if let Some(path) = &self.save_scene {
            let written = fs::write(path, toml::to_string(&scene)?);
            written.with_context(|| path.display().to_string())?;
        }
        Ok(job)
    }
}

fn is_scene(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("toml")
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timing.iter().try_for_each(|timing| timing.fmt(f))
    }
}
