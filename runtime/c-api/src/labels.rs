//! The labelling of connected pieces, and the exclusion of labels on edges.

use zerun_builtins::components::{self, Connectivity};
use zerun_builtins::{Plan, labels};

use crate::call::Call;
use crate::descriptor::{Descriptor, Tagged, check_extent, choose, scalar};
use crate::error::Result;
use crate::header::{self, ExcludeEdgesDesc, LabelComponentsDesc, ScratchDesc};

impl Descriptor for ExcludeEdgesDesc {
    const EXTENSIONS: &[u32] = &[ScratchDesc::STYPE];
}

impl Descriptor for LabelComponentsDesc {
    const EXTENSIONS: &[u32] = &[ScratchDesc::STYPE];
}

appends! {
    fn zerunAppendLabelComponents and zerunGetLabelComponentsScratchSize(
        call, desc: *const LabelComponentsDesc
    ) {
        call.read(desc, "desc")?.plan(call)?
    }

    fn zerunAppendExcludeEdges and zerunGetExcludeEdgesScratchSize(call, desc: *const ExcludeEdgesDesc) {
        call.read(desc, "desc")?.plan(call)?
    }
}

impl LabelComponentsDesc {
    fn plan(&self, call: &Call<'_>) -> Result<Plan> {
        let connectivities = [
            (header::ZERUN_CONNECTIVITY_DEFAULT, Connectivity::default()),
            (header::ZERUN_CONNECTIVITY_FACES, Connectivity::Faces),
            (header::ZERUN_CONNECTIVITY_EDGES, Connectivity::Edges),
            (header::ZERUN_CONNECTIVITY_CORNERS, Connectivity::Corners),
        ];
        check_extent("extent", &self.extent)?;
        let request = components::Request {
            input: call.span(self.input, "input")?,
            output: call.span(self.output.cast(), "output")?,
            count: call.span(self.count.cast(), "count")?,
            id_type: scalar(self.r#type, labels::TYPES)?,
            extent: self.extent,
            connectivity: choose("connectivity", self.connectivity, &connectivities)?,
            binary: self.binary != 0,
        };
        Ok(components::plan(&request, call.traits())?)
    }
}

impl ExcludeEdgesDesc {
    fn plan(&self, call: &Call<'_>) -> Result<Plan> {
        check_extent("extent", &self.extent)?;
        let request = labels::Request {
            input: call.span(self.input, "input")?,
            output: call.span(self.output, "output")?,
            counts: call.span(self.counts.cast(), "counts")?,
            id_type: scalar(self.r#type, labels::TYPES)?,
            extent: self.extent,
            axes: self.ignore_axis.map(|ignored| ignored == 0),
            keep_ids: self.keep_ids != 0,
        };
        Ok(labels::plan(&request, call.traits())?)
    }
}
