//! What the commands on labels share: ids in a type that the kernels have, and connectivity.

use std::path::Path;

use anyhow::{Context, Result};
use zerun::{Buffer, Device};
use zerun_formats::{Array, Axis, Layout, Number, Sample, Scalar};

/// Evaluates `$body` with `$alias` standing for the Rust type of a [`Scalar`].
macro_rules! with_id {
    ($type:expr, $alias:ident => $body:expr) => {
        with_id!($type, $alias => $body; U8 u8, U16 u16, I32 i32; u32)
    };
    ($type:expr, $alias:ident => $body:expr; $($name:ident $rust:ty),*; $otherwise:ty) => {
        match $type {
            $(zerun::Scalar::$name => {
                type $alias = $rust;
                $body
            })*
            _ => {
                type $alias = $otherwise;
                $body
            }
        }
    };
}

pub(super) use with_id;

/// The ids of a file in a device's memory.
pub struct Ids {
    pub buffer: Buffer,
    pub id_type: Scalar,
    pub layout: Layout,
}

/// What a command takes values below 0 for.
#[derive(Clone, Copy, PartialEq)]
pub enum Negatives {
    Background,
    Objects,
}

impl Ids {
    /// Converts ids of a type that the kernels lack, and fails on one that does not fit.
    pub fn upload(
        device: &Device,
        array: Array,
        path: &Path,
        negatives: Negatives,
    ) -> Result<Self> {
        let layout = array.layout().clone();
        let has_negatives = || {
            matches!(
                array.statistics().min,
                Some(Number::Integer(..0) | Number::Real(..0.0))
            )
        };
        let id_type = match layout.sample_type() {
            Scalar::U8 => Scalar::U8,
            Scalar::U16 => Scalar::U16,
            Scalar::U32 => Scalar::U32,
            Scalar::I8 | Scalar::I16 | Scalar::I32 => Scalar::I32,
            _ if !has_negatives() => Scalar::U32,
            _ if negatives == Negatives::Objects => Scalar::I32,
            _ => {
                let narrow = |id: f64| {
                    let misfit =
                        || format!("{}: its value {id} does not fit uint32", path.display());
                    u32::from_f64(if id < 0.0 { 0.0 } else { id }).with_context(misfit)
                };
                let ids = array.into_vec()?.into_iter().map(narrow);
                let buffer = device.buffer_from_vec(ids.collect::<Result<_>>()?)?;
                let id_type = Scalar::U32;
                return Ok(Self {
                    buffer,
                    id_type,
                    layout,
                });
            }
        };
        let buffer = with_id!(id_type, T => device.buffer_from_vec(array.into_vec::<T>()?)?);
        Ok(Self {
            buffer,
            id_type,
            layout,
        })
    }

    /// A buffer for a `u32` at each voxel.
    pub fn wide_buffer(&self) -> Result<Buffer> {
        Ok(self
            .buffer
            .device()
            .buffer(self.layout.count() * size_of::<u32>())?)
    }

    /// The part of `buffer` that belongs to each time point.
    pub fn time_points(&self, buffer: &Buffer) -> Result<Vec<Buffer>> {
        let bytes = buffer.len() / self.layout.length(Axis::Time);
        let starts = (0..buffer.len()).step_by(bytes);
        Ok(starts
            .map(|start| buffer.slice(start..start + bytes))
            .collect::<Result<_, _>>()?)
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Connectivity {
    /// No diagonals: 4 neighbours in a picture and 6 in a volume (also 1, 4 or 6)
    #[value(aliases = ["1", "4", "6"])]
    Faces,
    /// 8 and 18 neighbours (also 2 or 18)
    #[value(aliases = ["2", "18"])]
    Edges,
    /// 8 and 26 neighbours (also 3, 8 or 26)
    #[value(aliases = ["3", "8", "26"])]
    Corners,
}

impl From<Connectivity> for zerun::Connectivity {
    fn from(connectivity: Connectivity) -> Self {
        match connectivity {
            Connectivity::Faces => Self::Faces,
            Connectivity::Edges => Self::Edges,
            Connectivity::Corners => Self::Corners,
        }
    }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
