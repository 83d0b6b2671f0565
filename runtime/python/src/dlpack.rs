//! Reads a DLPack capsule. It is borrowed, not consumed, so its own destructor frees the tensor.

use std::ffi::c_void;
use std::slice;

use anyhow::Context;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::failure::{Result, require};
use crate::tensor::{Export, Number, scalar_of};

/// `DLTensor`, with which a `DLManagedTensor` starts.
#[repr(C)]
struct DlTensor {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    ndim: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements, or null for a packed tensor.
    strides: *const i64,
    byte_offset: u64,
}

const CPU: i32 = 1;
const CUDA: i32 = 2;
const CUDA_MANAGED: i32 = 13;

pub fn export_of(capsule: &Bound<'_, PyCapsule>) -> Result<Export> {
    let pointer = capsule.pointer_checked(Some(c"dltensor"))?;
    // SAFETY: by the protocol, a capsule of this name holds a live tensor.
    let tensor = unsafe { pointer.cast::<DlTensor>().as_ref() };
    require!(tensor.ndim > 0, "a tensor must have an axis");
    let numbers = |start: *const i64| {
        // SAFETY: as above, and both lists have a number for each axis.
        (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start, tensor.ndim as usize) })
    };
    let device = match tensor.device_type {
        CPU => Some("cpu".into()),
        CUDA | CUDA_MANAGED => Some(format!("cuda:{}", tensor.device_id)),
        _ => None,
    };
    let number = match (tensor.code, tensor.lanes) {
        (0, 1) => Some(Number::Signed),
        (1, 1) => Some(Number::Unsigned),
        (2, 1) => Some(Number::Float),
        (6, 1) => Some(Number::Bool),
        _ => None,
    };
    let bytes = tensor.bits / 8;
    let shape = numbers(tensor.shape).unwrap_or_default().iter();
    let in_bytes = |&stride: &i64| stride.saturating_mul(bytes.into()) as isize;
    Ok(Export {
        device: device.context("the tensor is neither on a CPU nor on an NVIDIA GPU")?,
        address: (tensor.data as usize).wrapping_add(tensor.byte_offset as usize),
        scalar: scalar_of(number, bytes.into())?,
        shape: shape.map(|&side| side as usize).collect(),
        strides: numbers(tensor.strides).map(|it| it.iter().map(in_bytes).collect()),
        is_writable: true,
    })
}
