//! Exclusion of the labels that touch an edge. `kernels/labels.cl` explains the method.

pub(crate) mod grid;
#[rustfmt::skip]
mod interface;
mod kernel;
mod table;

pub(crate) use kernel::VARIANTS;

use zerun_types::{Region, Result, Scalar, Span, check_scalar};

use crate::{DeviceTraits, Plan};

/// The types of ids.
pub const TYPES: &[Scalar] = &[Scalar::U8, Scalar::U16, Scalar::U32, Scalar::I32];

/// One exclusion. The input and the output are tightly packed, with x fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    pub input: Span,
    pub output: Span,
    /// Receives two `u32`: how many ids were kept, and how many removed.
    pub counts: Span,
    pub id_type: Scalar,
    pub extent: [u64; 3],
    /// Whether the first and last layers along x, y and z are edges.
    pub axes: [bool; 3],
    pub keep_ids: bool,
}

impl Request {
    /// The extent, or nothing along every axis if it has no voxels.
    fn occupied_extent(&self) -> [u64; 3] {
        if self.extent.contains(&0) {
            [0; 3]
        } else {
            self.extent
        }
    }

    fn voxels(&self) -> u64 {
        self.occupied_extent().iter().product()
    }
}

/// Checks `request` and lays out its launches. Even an empty input has its counts written.
pub fn plan(request: &Request, device: &DeviceTraits) -> Result<Plan> {
    check_scalar("the type of the ids", request.id_type, TYPES)?;
    let id_bytes = request.id_type.bytes();
    // This comes first because it shows that the number of voxels does not overflow.
    Region::new("the input", request.input.into(), id_bytes, request.extent)?;
    let run = |name, memory| Region::linear(name, memory, id_bytes, request.voxels());
    let input = run("the input", request.input)?;
    let output = run("the output", request.output)?;
    let counts = Region::linear("the counts", request.counts, 4, 2)?;
    input.check_alignment(id_bytes)?;
    output.check_alignment(id_bytes)?;
    counts.check_alignment(4)?;
    output.check_apart(&input)?;
    counts.check_apart(&input)?;
    counts.check_apart(&output)?;

    let table = table::Table::new(request.id_type, request.voxels());
    Ok(Plan {
        launches: kernel::Launcher::new(request, device, [input, output], table).launches(),
        scratch_bytes: kernel::STATE_BYTES + table.bytes(),
        reads: vec![input.hull()],
        writes: vec![output.hull(), counts.hull()],
        ..Plan::default()
    })
}
