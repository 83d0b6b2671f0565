//! Exclusion of labels on edges.

use std::ffi::c_void;

use level_zero_sys::ze_bool_t;
use zerun_builtins::Plan;
use zerun_builtins::copy::Number;
use zerun_builtins::labels::{self, IdType};

use super::descriptor::{Descriptor, Head, element};
use super::handle::Job;
use crate::error::Result;

const TYPES: &[(Number, IdType)] = &[
    (Number::U8, IdType::U8),
    (Number::U16, IdType::U16),
    (Number::U32, IdType::U32),
    (Number::I32, IdType::I32),
];

#[repr(C)]
struct ExcludeEdges {
    head: Head,
    id_type: u32,
    input: *const c_void,
    output: *const c_void,
    counts: *const c_void,
    extent: [u64; 3],
    ignore_axis: [ze_bool_t; 3],
    keep_ids: ze_bool_t,
}

impl Descriptor for ExcludeEdges {
    const NUMBER: u32 = 6;
}

appends! {
    fn zerunAppendExcludeEdges(job, desc: *const ExcludeEdges) {
        ExcludeEdges::at(desc, "desc")?.plan(job)?
    }
}

impl ExcludeEdges {
    fn plan(&self, job: &Job<'_>) -> Result<Plan> {
        let request = labels::Request {
            input: job.span(self.input, "input")?,
            output: job.span(self.output, "output")?,
            counts: job.span(self.counts, "counts")?,
            id_type: element(self.id_type, TYPES)?,
            extent: self.extent,
            axes: self.ignore_axis.map(|ignored| ignored == 0),
            keep_ids: self.keep_ids != 0,
        };
        Ok(labels::plan(&request, job.traits())?)
    }
}
