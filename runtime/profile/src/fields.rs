//! The fields of spans and events, and the one event that stands for work on a device.

use std::fmt;

use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use zerun_core::Interval;

#[derive(Clone, Default)]
pub(crate) struct Fields(pub Map<String, Value>);

impl Fields {
    pub fn number(&self, name: &str) -> Option<u64> {
        self.0.get(name)?.as_u64()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    fn set(&mut self, field: &Field, value: impl Into<Value>) {
        self.0.insert(field.name().to_owned(), value.into());
    }
}

impl Visit for Fields {
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field, value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.set(field, value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.set(field, value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.set(field, value);
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field, value);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.set(field, format!("{value:?}"));
    }
}

/// One run of a kernel or of a transfer.
pub(crate) struct Execution<'a> {
    pub device: &'a str,
    pub queue: u64,
    pub submission: u64,
    pub command: u64,
    pub kernel: &'a str,
    /// None unless the kernel is a builtin.
    pub variant: Option<&'a str>,
    pub reason: &'a str,
    /// Bytes read plus bytes written, or 0 if that is not known.
    pub bytes: u64,
    pub times: Interval,
}

impl<'a> Execution<'a> {
    pub const TARGET: &'static str = "zerun::device";

    pub fn new(fields: &'a Fields) -> Option<Self> {
        Some(Self {
            device: fields.text("device")?,
            queue: fields.number("queue")?,
            submission: fields.number("submission")?,
            command: fields.number("command")?,
            kernel: fields.text("kernel")?,
            variant: fields.text("variant"),
            reason: fields.text("reason")?,
            bytes: fields.number("bytes")?,
            times: Interval {
                start_ns: fields.number("start_ns")?,
                end_ns: fields.number("end_ns")?,
            },
        })
    }
}

pub(crate) fn nanoseconds(times: Interval) -> u64 {
    times.end_ns.saturating_sub(times.start_ns)
}

/// None where the bytes are not known.
pub(crate) fn gigabytes_per_second(bytes: u64, nanoseconds: u64) -> Option<f64> {
    (bytes > 0 && nanoseconds > 0).then(|| bytes as f64 / nanoseconds as f64)
}
