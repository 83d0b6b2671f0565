//! Which exception each error becomes.

use std::io;

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use zerun::Error;

pub struct Failure(anyhow::Error);

pub type Result<T> = std::result::Result<T, Failure>;

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl From<Failure> for PyErr {
    fn from(Failure(error): Failure) -> Self {
        let error = match error.downcast::<Self>() {
            Ok(raised) => return raised,
            Err(error) => error,
        };
        let text = format!("{error:#}");
        if let Some(cause) = error.downcast_ref::<io::Error>()
            && cause.raw_os_error().is_some()
        {
            return io::Error::new(cause.kind(), text).into();
        }
        match error.downcast_ref() {
            Some(Error::OutOfMemory(_)) => PyMemoryError::new_err(text),
            Some(Error::Device(_)) => PyRuntimeError::new_err(text),
            // There is always a processor, so the fault is the installation's.
            Some(Error::NoDevice { id, .. }) if id == "cpu" => PyRuntimeError::new_err(text),
            _ => PyValueError::new_err(text),
        }
    }
}

macro_rules! require {
    ($condition:expr, $($text:tt)*) => {
        if !$condition {
            return Err(anyhow::anyhow!($($text)*).into());
        }
    };
}

pub(crate) use require;
