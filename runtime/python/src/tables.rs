//! Python's dicts as the tables of a scene file.

use std::path::PathBuf;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use toml::{Table, Value};

/// Deeper than any scene, and a list may hold itself.
const MOST_DEPTH: usize = 8;
/// Far more than a scene has, and a list may hold another many times.
const MOST_VALUES: usize = 1 << 20;

pub fn table_of(dict: &Bound<'_, PyDict>) -> PyResult<Table> {
    Converter { values: 0 }.table(dict, 0)
}

struct Converter {
    values: usize,
}

impl Converter {
    /// A key whose value is `None` is left out.
    fn table(&mut self, dict: &Bound<'_, PyDict>, depth: usize) -> PyResult<Table> {
        let mut table = Table::new();
        // Converting a value may run Python code, which must not change what is iterated.
        for (key, value) in dict.copy()?.iter().filter(|(_, value)| !value.is_none()) {
            let key: String = key.extract()?;
            let value = self.value(&key, &value, depth + 1)?;
            table.insert(key, value);
        }
        Ok(table)
    }

    fn value(&mut self, key: &str, value: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
        self.values += 1;
        if depth > MOST_DEPTH || self.values > MOST_VALUES {
            return Err(PyValueError::new_err(format!(
                "{key} is nested deeper, or has more values, than any scene"
            )));
        }
        Ok(if value.is_instance_of::<PyBool>() {
            Value::Boolean(value.extract()?)
        } else if value.is_instance_of::<PyInt>() {
            let too_large = |_| PyValueError::new_err(format!("{key} exceeds 64 bits"));
            Value::Integer(value.extract().map_err(too_large)?)
        } else if value.is_instance_of::<PyFloat>() {
            Value::Float(value.extract()?)
        } else if value.is_instance_of::<PyString>() {
            Value::String(value.extract()?)
        } else if let Ok(dict) = value.cast() {
            Value::Table(self.table(dict, depth)?)
        } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
            let items = value.try_iter()?;
            let items = items.map(|item| self.value(key, &item?, depth + 1));
            Value::Array(items.collect::<PyResult<_>>()?)
        } else if value.hasattr("tolist")? {
            self.value(key, &value.call_method0("tolist")?, depth + 1)?
        } else if let Ok(path) = value.extract::<PathBuf>() {
            Value::String(path.to_string_lossy().into())
        } else {
            return Err(PyTypeError::new_err(format!(
                "{key} holds {value:?}, but a scene has numbers, strings, lists and dicts"
            )));
        })
    }
}
