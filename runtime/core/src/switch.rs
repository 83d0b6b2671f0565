//! Environment variables that are on or off.

use crate::error::{Result, invalid};

/// Whether the variable `name` is on. Unset or empty is off.
pub fn switch(name: &str) -> Result<bool> {
    let value = std::env::var_os(name).unwrap_or_default();
    let value = value.to_string_lossy();
    parse(&value).ok_or_else(|| invalid!("{name} is `{value}`, but must be 1 or on, or 0 or off"))
}

pub(crate) fn parse(value: &str) -> Option<bool> {
    match value.trim().to_lowercase().as_str() {
        "1" | "on" | "true" | "yes" => Some(true),
        "" | "0" | "off" | "false" | "no" => Some(false),
        _ => None,
    }
}
