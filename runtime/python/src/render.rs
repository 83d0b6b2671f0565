//! Scenes, which go to Python as TOML and come back as dicts.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use zerun::Device;
use zerun_formats::Layout;
use zerun_imaging::{Drawing, Field, Overview, Scene, Source, Wishes};

use crate::failure::{Result, require};
use crate::running::run;
use crate::tables::table_of;
use crate::tensor::Tensor;

/// What a core or a multiprocessor may sample between two looks for Ctrl-C.
const SAMPLES_PER_UNIT: f64 = 1e8;
/// Each band first reads the whole volume for its empty space, which must stay a small part.
const SAMPLES_PER_VOXEL: f64 = 4.0;

/// The part of a file that a source names, on a device.
#[pyclass(frozen)]
pub struct FileVolume(Field);

#[pymethods]
impl FileVolume {
    #[new]
    fn new(py: Python<'_>, source: &Bound<'_, PyDict>, device: &str) -> Result<Self> {
        let (source, device) = (Source::of_table(table_of(source)?)?, Device::open(device)?);
        py.detach(|| {
            Ok(Self(Field::upload(
                &device,
                source.select(source.read()?)?,
            )?))
        })
    }
}

#[derive(FromPyObject)]
pub enum Volume<'py> {
    Array(Bound<'py, Tensor>),
    File(Bound<'py, FileVolume>),
}

impl Volume<'_> {
    fn field(&self) -> Result<Field> {
        Ok(match self {
            Self::File(volume) => volume.get().0.clone(),
            Self::Array(tensor) => Field {
                buffer: tensor.get().packed_input()?.clone(),
                element_type: tensor.get().scalar,
                layout: layout_of(tensor.get())?,
            },
        })
    }
}

fn layout_of(volume: &Tensor) -> Result<Layout> {
    require!(!volume.shape.contains(&0), "the volume is empty");
    let [depth, height, width, channels] = match volume.shape[..] {
        [height, width] => [1, height, width, 1],
        [depth, height, width] => [depth, height, width, 1],
        [depth, height, width, channels @ ..=4] => [depth, height, width, channels],
        _ => return Err(anyhow!("a volume has 2 or 3 axes, and up to 4 channels").into()),
    };
    Ok(Layout::image(width, height, channels, volume.scalar).stacked(depth))
}

#[pyfunction]
pub fn read_scene(path: PathBuf) -> Result<String> {
    // The volumes are read later, perhaps from another working folder.
    let scene = Scene::read(&std::path::absolute(&path)?);
    let scene = scene.with_context(|| format!("the scene file {}", path.display()))?;
    Ok(toml::to_string(&scene)?)
}

#[pyfunction]
pub fn choose_scene(
    py: Python<'_>,
    volume: &Tensor,
    spacing: [f64; 3],
    size: Option<[u32; 2]>,
    is_projection: bool,
) -> Result<String> {
    let (layout, buffer) = (layout_of(volume)?.spaced(spacing), volume.packed_input()?);
    let wishes = Wishes {
        size,
        is_projection,
    };
    let choose = |bytes: &[u8]| Overview::of(&layout, bytes, &Source::default(), wishes);
    Ok(toml::to_string(&py.detach(|| buffer.view(choose))?.scene)?)
}

/// Also finds the mistakes that need no volume.
#[pyfunction]
pub fn picture_size(scene: &Bound<'_, PyDict>) -> Result<(u32, u32)> {
    Ok(Drawing::size_of(&Scene::of_table(table_of(scene)?)?)?.into())
}

/// Draws in bands of rows, and heeds signals between them. Returns remarks on the scene.
#[pyfunction]
pub fn draw(
    py: Python<'_>,
    out: &Tensor,
    scene: &Bound<'_, PyDict>,
    volumes: Vec<Volume<'_>>,
) -> Result<Vec<&'static str>> {
    let scene = Scene::of_table(table_of(scene)?)?;
    let fields: Vec<_> = volumes.iter().map(Volume::field).collect::<Result<_>>()?;
    let voxels: usize = fields.iter().map(|field| field.layout.count()).sum();
    let (drawing, device) = (Drawing::new(&scene, fields)?, out.device());
    let (pixels, [width, height]) = (out.packed_output()?, drawing.size());

    let samples = SAMPLES_PER_UNIT * f64::from(device.compute_units());
    let samples = samples.max(SAMPLES_PER_VOXEL * voxels as f64);
    let rows = (samples / drawing.most_samples_per_row()).clamp(1.0, height.into()) as u32;
    let bytes = |rows: u32| rows as usize * width as usize * 4;
    for top in (0..height).step_by(rows as usize) {
        py.check_signals()?;
        let bottom = height.min(top + rows);
        let band = pixels.slice(bytes(top)..bytes(bottom))?;
        run(py, &device, |list| {
            Ok(drawing.append_to(list, &band, top..bottom)?)
        })?;
    }
    Ok(drawing.remarks().to_vec())
}
