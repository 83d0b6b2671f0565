//! `zerun render`

mod part;
mod picture;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PathBufValueParser, TypedValueParser};
use serde::Serialize;
use zerun::Device;
use zerun_formats::{Destination, Role};
use zerun_imaging::{Field, Overview, Scene, Wishes};

use super::files::{FileArguments, Product, Task};
use crate::options::{Options, WrongCall};
use crate::repeat::Timing;
use part::PartArguments;
use picture::Picture;

/// Draw a volume, as a scene file (.toml) says or in a view that is chosen for it
#[derive(clap::Args)]
#[command(
    override_usage = "zerun render [OPTIONS] IN OUT\n       zerun render [OPTIONS] IN... FOLDER/"
)]
pub struct Render {
    /// The size of a volume's picture [default: 768 along the longer side]
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// Draw a volume as a maximum-intensity projection
    #[arg(long)]
    mip: bool,
    #[command(flatten)]
    part: PartArguments,
    /// Also write the scene that was chosen for a volume, to start your own from
    #[arg(long, value_name = "SCENE.toml", value_parser = scene_path())]
    save_scene: Option<PathBuf>,
    #[command(flatten)]
    files: FileArguments,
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
        let files = self.files.plan(Product::Picture, &[])?;
        if self.save_scene.is_some() && files.lone_input().is_none() {
            bail!(WrongCall("--save-scene goes with one output file".into()));
        }
        let drawing: f64 = files.inputs().map(|it| self.core_seconds(it)).sum();
        let device = options.open_device_for(files.core_seconds() + drawing)?;
        files.run(options, &device, |task| self.render(&device, task))
    }

    /// About how long one core would draw the picture of `input`.
    fn core_seconds(&self, input: &Path) -> f64 {
        const PIXELS_PER_SECOND: f64 = 1e6;
        let scene = is_scene(input).then(|| Scene::read(input).ok()).flatten();
        let size = scene.map(|scene| scene.size.0).or(self.size);
        let [width, height] = size.unwrap_or([768; 2]).map(f64::from);
        width * height / PIXELS_PER_SECOND
    }

    fn render(&self, device: &Device, task: &Task<'_>) -> Result<Report> {
        let name = || task.input.display().to_string();
        let (picture, saved) = if is_scene(task.input) {
            self.refuse_options_of_volumes()?;
            let picture =
                Scene::read(task.input).and_then(|it| Picture::of_scene(device, task, &it));
            (picture.with_context(name)?, None)
        } else {
            let scene_file = self
                .save_scene
                .as_deref()
                .map(scene_destination)
                .transpose()?;
            let (scene, field) = self.choose_scene(device, task)?;
            let picture = Picture::new(device, task, &scene, vec![field; scene.source.len()]);
            let text = scene_file
                .as_ref()
                .map(|file| text_at(file.path(), scene))
                .transpose()?;
            (picture.with_context(name)?, scene_file.zip(text))
        };
        task.check(&picture.layout(task.output.format()))?;
        let timing = task.run(&picture.list)?;
        picture.write(task)?;
        if let Some((file, text)) = saved {
            file.write_text(&text)?;
        }
        let [width, height] = picture.size;
        Ok(Report {
            width,
            height,
            timing,
        })
    }

    fn refuse_options_of_volumes(&self) -> Result<()> {
        let given = [
            ("--size", self.size.is_some()),
            ("--mip", self.mip),
            ("--time", self.part.time.is_some()),
            ("--channels", !self.part.channels.is_empty()),
            ("--input-axes", self.files.axes.input_axes.is_some()),
            ("--save-scene", self.save_scene.is_some()),
        ];
        match given.into_iter().find(|&(_, is_given)| is_given) {
            Some((option, _)) => bail!(WrongCall(format!(
                "{option} goes with a volume, not with a scene file"
            ))),
            None => Ok(()),
        }
    }

    fn choose_scene(&self, device: &Device, task: &Task<'_>) -> Result<(Scene, Field)> {
        let whole = task.read(Role::Volume)?;
        let mut source = self.part.source_for(task, whole.layout())?;
        source.axes = self.files.axes.input_axes.as_ref().map(ToString::to_string);
        let part = source.select(whole)?;
        task.progress("Choosing a view");
        let wishes = Wishes {
            size: self.size,
            is_projection: self.mip,
        };
        let overview = Overview::of(part.layout(), part.bytes(), &source, wishes);
        if overview.is_empty {
            task.note(
                task.output.path(),
                "is empty, as every value is 0 or not finite",
            );
        }
        Ok((overview.scene, Field::upload(device, part)?))
    }
}

/// The text of `scene` for a file at `path`, so that it and its volumes can be moved together.
fn text_at(path: &Path, mut scene: Scene) -> Result<String> {
    // ".." leads to the parent of the real folder, whatever link led there.
    let real_folder = |file: &Path| Path::new(".").join(file).with_file_name(".").canonicalize();
    for source in &mut scene.source {
        let file = real_folder(&source.file)?.join(source.file.file_name().unwrap_or_default());
        source.file = pathdiff::diff_paths(&file, real_folder(path)?).unwrap_or(file);
    }
    toml::to_string(&scene).with_context(|| path.display().to_string())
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
