//! The labelling of connected pieces, and the exclusion of labels on edges.

use std::ffi::c_void;

use level_zero_sys::ze_bool_t;
use zerun_builtins::Plan;
use zerun_builtins::components::{self, Connectivity};
use zerun_builtins::copy::Number;
use zerun_builtins::labels::{self, IdType};

use crate::descriptor::{Descriptor, Head, Scratch, check_extent, choose, element};
use crate::error::Result;
use crate::job::Job;

const TYPES: &[(Number, IdType)] = &[
    (Number::U8, IdType::U8),
    (Number::U16, IdType::U16),
    (Number::U32, IdType::U32),
    (Number::I32, IdType::I32),
];

#[repr(C)]
struct ExcludeEdges {
    head: Head,
    r#type: u32,
    input: *const c_void,
    output: *const c_void,
    counts: *const c_void,
    extent: [u64; 3],
    ignore_axis: [ze_bool_t; 3],
    keep_ids: ze_bool_t,
}

mirrors!(ExcludeEdges, "zerun.h", zerun_exclude_edges_desc_t);

impl Descriptor for ExcludeEdges {
    const NUMBER: u32 = 6;
    const EXTENSIONS: &[u32] = &[Scratch::NUMBER];
}

#[repr(C)]
struct LabelComponents {
    head: Head,
    r#type: u32,
    input: *const c_void,
    output: *const c_void,
    count: *const c_void,
    extent: [u64; 3],
    connectivity: u32,
    binary: ze_bool_t,
}

mirrors!(LabelComponents, "zerun.h", zerun_label_components_desc_t);

impl Descriptor for LabelComponents {
    const NUMBER: u32 = 16;
    const EXTENSIONS: &[u32] = &[Scratch::NUMBER];
}

appends! {
    fn zerunAppendLabelComponents and zerunGetLabelComponentsScratchSize(
        job, desc: *const LabelComponents
    ) {
        job.read(desc, "desc")?.plan(job)?
    }

    fn zerunAppendExcludeEdges and zerunGetExcludeEdgesScratchSize(job, desc: *const ExcludeEdges) {
        job.read(desc, "desc")?.plan(job)?
    }
}

impl LabelComponents {
    fn plan(&self, job: &Job<'_>) -> Result<Plan> {
        use Connectivity::*;
        check_extent("extent", &self.extent)?;
        let request = components::Request {
            input: job.span(self.input, "input")?,
            output: job.span(self.output, "output")?,
            count: job.span(self.count, "count")?,
            id_type: element(self.r#type, TYPES)?,
            extent: self.extent,
            connectivity: choose(
                "connectivity",
                self.connectivity,
                &[Corners, Faces, Edges, Corners],
            )?,
            binary: self.binary != 0,
        };
        Ok(components::plan(&request, job.traits())?)
    }
}

impl ExcludeEdges {
    fn plan(&self, job: &Job<'_>) -> Result<Plan> {
        check_extent("extent", &self.extent)?;
        let request = labels::Request {
            input: job.span(self.input, "input")?,
            output: job.span(self.output, "output")?,
            counts: job.span(self.counts, "counts")?,
            id_type: element(self.r#type, TYPES)?,
            extent: self.extent,
            axes: self.ignore_axis.map(|ignored| ignored == 0),
            keep_ids: self.keep_ids != 0,
        };
        Ok(labels::plan(&request, job.traits())?)
    }
}
