//! Scene files, as `docs/scenes.md` describes them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zerun::raycast::{self, Frame, Sampling, Style, Transfer, Viewport};

const MOST_SOURCES: usize = 16;

#[derive(Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scene {
    pub size: List<u32, 2>,
    pub viewport: Option<List<u32, 4>>,
    pub mode: Mode,
    pub interpolation: Interpolation,
    pub step: f64,
    pub specular: bool,
    pub lighting: bool,
    pub background: Vec<f64>,
    pub spacing: Option<List<f64, 3>>,
    pub bricks: List<u32, 3>,
    pub show_bricks: bool,
    pub skip_empty_space: bool,
    pub camera: Camera,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clip: Vec<Clip>,
    pub source: Vec<Source>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Volume,
    Iso,
    #[serde(alias = "maximum")]
    Mip,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Interpolation {
    Linear,
    Nearest,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Camera {
    pub eye: List<f64, 3>,
    pub target: List<f64, 3>,
    pub up: List<f64, 3>,
    pub fov: f64,
    pub orthographic: bool,
    pub near: f64,
    pub far: f64,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Clip {
    pub point: Option<List<f64, 3>>,
    pub normal: List<f64, 3>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    pub file: PathBuf,
    pub axes: Option<String>,
    pub time: Option<u32>,
    pub channels: Option<Vec<u32>>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub chain: String,
    pub weight: Option<f64>,
    pub range: Option<List<f64, 2>>,
    pub transfer: Option<Vec<List<f64, 5>>>,
}

/// Exactly `N` numbers. A plain array would pass over spare ones in silence.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "Vec<T>", into = "Vec<T>")]
pub struct List<T: Copy, const N: usize>(pub [T; N]);

impl<T: Copy, const N: usize> TryFrom<Vec<T>> for List<T, N> {
    type Error = String;

    fn try_from(numbers: Vec<T>) -> Result<Self, String> {
        let wrong = |numbers: Vec<T>| format!("expected {N} numbers, found {}", numbers.len());
        numbers.try_into().map(Self).map_err(wrong)
    }
}

impl<T: Copy, const N: usize> From<List<T, N>> for Vec<T> {
    fn from(list: List<T, N>) -> Self {
        list.0.into()
    }
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            size: List([512, 512]),
            viewport: None,
            mode: Mode::Volume,
            interpolation: Interpolation::Linear,
            step: 0.5,
            specular: true,
            lighting: false,
            background: vec![0.0; 3],
            spacing: None,
            bricks: List([1; 3]),
            show_bricks: false,
            skip_empty_space: true,
            camera: Camera::default(),
            clip: Vec::new(),
            source: Vec::new(),
        }
    }
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            eye: List([0.0, 0.0, 4.5]),
            target: List([0.0; 3]),
            up: List([0.0, 1.0, 0.0]),
            fov: 45.0,
            orthographic: false,
            near: 0.1,
            far: 100.0,
        }
    }
}

impl Scene {
    /// Reads a scene file, and makes its sources' paths relative to the working folder.
    pub fn read(path: &Path) -> Result<Self> {
        let mut scene = Self::parse(&crate::text::read(path)?)?;
        for source in &mut scene.source {
            source.file = path.parent().unwrap_or(path).join(&source.file);
        }
        Ok(scene)
    }

    fn parse(text: &str) -> Result<Self> {
        let document = toml::Deserializer::parse(text).map_err(|error| {
            let (number, line) = line_of(text, &error);
            anyhow!("line {number}, `{line:.80}`: {}", error.message())
        })?;
        let scene: Self = serde_path_to_error::deserialize(document).map_err(|error| {
            let (number, _) = line_of(text, error.inner());
            anyhow!("line {number}: {}", explain(&error))
        })?;
        scene.check_sources()?;
        let unnamed = |source: &Source| source.file.as_os_str().is_empty();
        if let Some(index) = scene.source.iter().position(unnamed) {
            bail!("source {}: file is missing", index + 1);
        }
        Ok(scene)
    }

    /// Takes a table as a scene file has it. The sources need name no files.
    pub fn of_table(table: toml::Table) -> Result<Self> {
        let scene: Self = from_table(table)?;
        scene.check_sources()?;
        Ok(scene)
    }

    fn check_sources(&self) -> Result<()> {
        let count = self.source.len();
        ensure!(
            (1..=MOST_SOURCES).contains(&count),
            "there are {count} [[source]] tables, but there must be 1 to {MOST_SOURCES}"
        );
        Ok(())
    }

    pub fn frame(&self) -> Result<Frame> {
        let mode = match self.mode {
            Mode::Volume => raycast::Mode::Volume,
            Mode::Iso => raycast::Mode::Iso,
            Mode::Mip => raycast::Mode::Maximum,
        };
        let sampling = match self.interpolation {
            Interpolation::Linear => Sampling::Linear,
            Interpolation::Nearest => Sampling::Nearest,
        };
        let mut frame = Frame::new(self.size.0)
            .camera(self.camera.build())
            .mode(mode)
            .sampling(sampling)
            .step(self.step)
            .specular(self.specular)
            .lighting(self.lighting)
            .background(self.premultiplied_background()?)
            .bricks(self.bricks.0)
            .show_bricks(self.show_bricks)
            .skip_empty_space(self.skip_empty_space);
        if let Some(List([left, top, width, height])) = self.viewport {
            let (corner, size) = ([left, top], [width, height]);
            frame = frame.viewport(Viewport { corner, size });
        }
        for clip in &self.clip {
            frame = frame.clip(clip.point.map_or([0.0; 3], |point| point.0), clip.normal.0);
        }
        frame.check()?;
        Ok(frame)
    }

    pub fn styles(&self) -> Result<Vec<Style>> {
        let style = |(number, source): (u32, &Source)| {
            source.style().with_context(|| format!("source {number}"))
        };
        (1..).zip(&self.source).map(style).collect()
    }

    pub fn is_opaque(&self) -> bool {
        self.background.get(3).is_none_or(|&alpha| alpha == 1.0)
    }

    fn premultiplied_background(&self) -> Result<[f32; 4]> {
        let given = &self.background;
        ensure!(
            matches!(given.len(), 3 | 4) && given.iter().all(|x| (0.0..=1.0).contains(x)),
            "background is {given:?}, but must be 3 or 4 numbers between 0 and 1"
        );
        let alpha = given.get(3).unwrap_or(&1.0);
        Ok([given[0], given[1], given[2], 1.0].map(|x| (x * alpha) as f32))
    }
}

impl Camera {
    fn build(&self) -> raycast::Camera {
        raycast::Camera::default()
            .eye(self.eye.0)
            .target(self.target.0)
            .up(self.up.0)
            .fov(self.fov)
            .orthographic(self.orthographic)
            .near(self.near)
            .far(self.far)
    }
}

impl Source {
    pub fn of_table(table: toml::Table) -> Result<Self> {
        from_table(table)
    }

    /// Whether both draw the same part of the same file.
    pub fn has_voxels_of(&self, other: &Self) -> bool {
        (&self.file, &self.axes, self.time, &self.channels)
            == (&other.file, &other.axes, other.time, &other.channels)
    }

    fn style(&self) -> Result<Style> {
        let mut style = Style::default();
        if !self.chain.trim().is_empty() {
            style = style.chain(self.chain.parse()?);
        }
        if let Some(weight) = self.weight {
            style = style.weight(weight);
        }
        if let Some(List([low, high])) = self.range {
            style = style.range(low, high);
        }
        if let Some(rows) = &self.transfer {
            let points: Vec<_> = rows.iter().map(|row| row.0).collect();
            style = style.transfer(Transfer::from_points(&points)?);
        }
        style.check()?;
        Ok(style)
    }
}

fn from_table<T: DeserializeOwned>(table: toml::Table) -> Result<T> {
    serde_path_to_error::deserialize(table).map_err(|error| anyhow!(explain(&error)))
}

/// The number and the text of the line on which `error` starts.
fn line_of<'a>(text: &'a str, error: &toml::de::Error) -> (usize, &'a str) {
    let start = error.span().map_or(0, |span| span.start);
    let before = text.bytes().take(start).filter(|&byte| byte == b'\n');
    let index = before.count();
    let line = text.lines().nth(index).unwrap_or("");
    (index + 1, line.split('\r').next().unwrap_or(line).trim())
}

/// Names the key, and puts serde's words as the author of a scene knows them.
fn explain(error: &serde_path_to_error::Error<toml::de::Error>) -> String {
    let names = error.path().iter().filter_map(|segment| match segment {
        serde_path_to_error::Segment::Map { key } => Some(key.as_str()),
        _ => None,
    });
    let key = names.collect::<Vec<_>>().join(".");
    let message = error.inner().message();
    if matches!(key.as_str(), "source" | "clip") && message.contains("expected a sequence") {
        return format!("{key} must be written as [[{key}]], with its keys below");
    }
    let message = message
        .replacen("unknown field", "unknown key", 1)
        .replacen("missing field", "missing key", 1)
        .replacen("unknown variant", "unknown value", 1)
        .replace("expected u32", "expected a whole number, 0 or more")
        .replace("expected f64", "expected a number")
        .replace("expected a sequence", "expected a list in [ ]");
    format!("{key}: {message}")
}
