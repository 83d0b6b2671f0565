//! The labelling of connected pieces, and the exclusion of labels on edges.

use zerun_builtins::components::{self, Connectivity};
use zerun_builtins::{Plan, labels};

use crate::descriptor::{Descriptor, Tagged, check_extent, choose, scalar};
use crate::error::Result;
use crate::header::{self, ExcludeEdgesDesc, LabelComponentsDesc, ScratchDesc};
use crate::job::Job;

impl Descriptor for ExcludeEdgesDesc {
    const EXTENSIONS: &[u32] = &[ScratchDesc::STYPE];
}

impl Descriptor for LabelComponentsDesc {
    const EXTENSIONS: &[u32] = &[ScratchDesc::STYPE];
}

appends! {
    fn zerunAppendLabelComponents and zerunGetLabelComponentsScratchSize(
        job, desc: *const LabelComponentsDesc
    ) {
        job.read(desc, "desc")?.plan(job)?
    }

    fn zerunAppendExcludeEdges and zerunGetExcludeEdgesScratchSize(job, desc: *const ExcludeEdgesDesc) {
        job.read(desc, "desc")?.plan(job)?
    }
}

impl LabelComponentsDesc {
    fn plan(&self, job: &Job<'_>) -> Result<Plan> {
        let connectivities = [
            (header::ZERUN_CONNECTIVITY_DEFAULT, Connectivity::default()),
            (header::ZERUN_CONNECTIVITY_FACES, Connectivity::Faces),
            (header::ZERUN_CONNECTIVITY_EDGES, Connectivity::Edges),
            (header::ZERUN_CONNECTIVITY_CORNERS, Connectivity::Corners),
        ];
        check_extent("extent", &self.extent)?;
        let request = components::Request {
            input: job.span(self.input, "input")?,
            output: job.span(self.output.cast(), "output")?,
            count: job.span(self.count.cast(), "count")?,
            id_type: scalar(self.r#type, labels::TYPES)?,
            extent: self.extent,
            connectivity: choose("connectivity", self.connectivity, &connectivities)?,
            binary: self.binary != 0,
        };
        Ok(components::plan(&request, job.traits())?)
    }
}

impl ExcludeEdgesDesc {
    fn plan(&self, job: &Job<'_>) -> Result<Plan> {
        check_extent("extent", &self.extent)?;
        let request = labels::Request {
            input: job.span(self.input, "input")?,
            output: job.span(self.output, "output")?,
            counts: job.span(self.counts.cast(), "counts")?,
            id_type: scalar(self.r#type, labels::TYPES)?,
            extent: self.extent,
            axes: self.ignore_axis.map(|ignored| ignored == 0),
            keep_ids: self.keep_ids != 0,
        };
        Ok(labels::plan(&request, job.traits())?)
    }
}
