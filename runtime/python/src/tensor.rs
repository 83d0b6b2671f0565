//! An array of Python's as a buffer, with no copy.

use std::any::Any;

use anyhow::{Context, anyhow};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use zerun::{Buffer, Device, Scalar};

use crate::failure::{Result, require};

/// What the buffer protocol or DLPack says of an array.
pub struct Export {
    pub device: String,
    pub address: usize,
    pub scalar: Scalar,
    pub shape: Vec<usize>,
    /// In bytes, or none for a packed array.
    pub strides: Option<Vec<isize>>,
    pub is_writable: bool,
}

pub enum Number {
    Bool,
    Unsigned,
    Signed,
    Float,
}

pub fn scalar_of(number: Option<Number>, bytes: usize) -> Result<Scalar> {
    use Scalar::*;
    let sizes: &[Scalar] = match number {
        Some(Number::Bool) => &[Bool],
        Some(Number::Unsigned) => &[U8, U16, U32, U64],
        Some(Number::Signed) => &[I8, I16, I32, I64],
        Some(Number::Float) => &[F16, F32, F64],
        None => &[],
    };
    let found = sizes.iter().find(|scalar| scalar.bytes() == bytes as u64);
    Ok(*found.context("the array's type is no boolean, integer or float in native order")?)
}

/// An array that is packed, but for gaps between the steps of its first axis.
#[pyclass(frozen)]
pub struct Tensor {
    /// It may be used only while this tensor is borrowed.
    buffer: Buffer,
    pub scalar: Scalar,
    pub shape: Vec<usize>,
    pub row_pitch: usize,
    is_packed: bool,
    pub is_writable: bool,
    _owner: Box<dyn Any + Send + Sync>,
}

#[pymethods]
impl Tensor {
    #[new]
    fn from_buffer(exporter: &Bound<'_, PyAny>) -> Result<Self> {
        let view = PyUntypedBuffer::get(exporter)?;
        let number = match view.format().to_bytes() {
            [letter] | [b'@' | b'=' | b'<', letter] => match letter {
                b'?' => Some(Number::Bool),
                b'B' | b'H' | b'I' | b'L' | b'Q' => Some(Number::Unsigned),
                b'b' | b'h' | b'i' | b'l' | b'q' => Some(Number::Signed),
                b'e' | b'f' | b'd' => Some(Number::Float),
                _ => None,
            },
            _ => None,
        };
        require!(view.suboffsets().is_none(), "the array holds pointers");
        let export = Export {
            device: "cpu".into(),
            address: view.buf_ptr() as usize,
            scalar: scalar_of(number, view.item_size())?,
            shape: view.shape().into(),
            strides: Some(view.strides().into()),
            is_writable: !view.readonly(),
        };
        Self::new(export, Box::new(view))
    }

    #[staticmethod]
    fn from_dlpack(capsule: Bound<'_, PyCapsule>) -> Result<Self> {
        let export = crate::dlpack::export_of(&capsule)?;
        Self::new(export, Box::new(capsule.unbind()))
    }

    fn overlaps(&self, other: &Self) -> bool {
        let end = |buffer: &Buffer| buffer.address() + buffer.len() as u64;
        self.buffer.address() < end(&other.buffer) && other.buffer.address() < end(&self.buffer)
    }

    /// Itself if it is on `device`. Otherwise a copy there, or only the room for one.
    #[pyo3(signature = (device, contents = true))]
    fn to<'py>(this: Bound<'py, Self>, device: &str, contents: bool) -> Result<Bound<'py, Self>> {
        let (device, tensor) = (Device::open(device)?, this.get());
        if device == tensor.device() {
            return Ok(this);
        }
        let buffer = this.py().detach(|| match contents {
            true => tensor.buffer.view(|it: &[u8]| device.buffer_from(it))?,
            false => device.buffer(tensor.buffer.len()),
        })?;
        let copy = Self {
            buffer,
            shape: tensor.shape.clone(),
            _owner: Box::new(()),
            ..*tensor
        };
        Ok(Bound::new(this.py(), copy)?)
    }

    /// Takes the contents of a copy that `to` made.
    fn read_from(&self, py: Python<'_>, copy: &Self) -> Result<()> {
        let buffer = self.packed_output()?;
        require!(!self.overlaps(copy), "an array cannot be read from itself");
        Ok(py.detach(|| buffer.update(|bytes: &mut [u8]| copy.buffer.read(bytes)))??)
    }
}

impl Tensor {
    fn new(export: Export, owner: Box<dyn Any + Send + Sync>) -> Result<Self> {
        let (shape, item) = (&export.shape, export.scalar.bytes() as usize);
        require!(!shape.is_empty(), "an array must have an axis");
        let device = Device::open(&export.device)?;
        let (buffer, row_pitch, is_packed) = if shape.contains(&0) {
            (device.buffer(0)?, 0, true)
        } else {
            let (row_bytes, row_pitch) = rows_of(&export)?;
            let is_aligned = (export.address | row_pitch).is_multiple_of(item);
            require!(is_aligned, "the array is not aligned");
            let bytes = row_pitch.saturating_mul(shape[0] - 1);
            let (start, bytes) = (export.address as *mut u8, bytes.saturating_add(row_bytes));
            // SAFETY: the exporter vouches for the memory while `owner` lives, and every command has
            // ended when the call that borrows the tensor returns. Only `output` allows writing. As
            // in NumPy, the program keeps its other threads from changing an array that is in use.
            let buffer = unsafe { device.wrap(start, bytes) }?;
            (buffer, row_pitch, row_pitch == row_bytes)
        };
        Ok(Self {
            buffer,
            scalar: export.scalar,
            shape: export.shape,
            row_pitch,
            is_packed,
            is_writable: export.is_writable,
            _owner: owner,
        })
    }

    pub fn device(&self) -> Device {
        self.buffer.device()
    }

    pub fn input(&self) -> &Buffer {
        &self.buffer
    }

    pub fn output(&self) -> Result<&Buffer> {
        require!(self.is_writable, "the array is read-only");
        Ok(&self.buffer)
    }

    pub fn packed_input(&self) -> Result<&Buffer> {
        require!(self.is_packed, "the array has gaps between its rows");
        Ok(&self.buffer)
    }

    pub fn packed_output(&self) -> Result<&Buffer> {
        self.packed_input().and(self.output())
    }
}

/// The length of a row and the pitch, in bytes.
fn rows_of(export: &Export) -> Result<(usize, usize)> {
    let misfit = || anyhow!("no kernel takes the strides {:?}", export.strides);
    // The stride of an axis with one element means nothing.
    let stride = |axis: usize| {
        let strides = export.strides.as_ref().filter(|_| export.shape[axis] > 1)?;
        Some(usize::try_from(strides[axis]).unwrap_or(0))
    };
    let mut row_bytes = export.scalar.bytes() as usize;
    for axis in (1..export.shape.len()).rev() {
        require!(stride(axis).is_none_or(|it| it == row_bytes), misfit());
        let longer = row_bytes.checked_mul(export.shape[axis]);
        row_bytes = longer.ok_or_else(misfit)?;
    }
    let row_pitch = stride(0).unwrap_or(row_bytes);
    require!(row_pitch >= row_bytes, misfit());
    Ok((row_bytes, row_pitch))
}
