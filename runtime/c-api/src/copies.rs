//! Copies, fills and generators.

use std::ffi::c_void;
use std::ops::Range;

use level_zero_sys::ZE_RESULT_ERROR_INVALID_SIZE;
use zerun_builtins::copy::{self, MAX_PATTERN_BYTES};
use zerun_types::{Error, Scalar, Span};

use crate::call::Call;
use crate::descriptor::{Descriptor, array, check_extent, scalar};
use crate::error::{Result, ensure};
use crate::header::{BoxCopyDesc, SequenceDesc, TasksDesc};

impl Descriptor for BoxCopyDesc {}

impl Descriptor for SequenceDesc {}

/// The memory and the type of a generator's output.
fn output(
    call: &Call<'_>,
    start: *const c_void,
    r#type: u32,
    range: &Range<i64>,
) -> Result<(Span, Scalar)> {
    ensure!(
        *range != (0..0),
        ZE_RESULT_ERROR_INVALID_SIZE,
        "begin and end are both 0, so there is nothing to write"
    );
    Ok((
        call.span(start, "output")?,
        scalar(r#type, copy::SEQUENCE_TYPES)?,
    ))
}

impl Descriptor for TasksDesc {}

appends! {
    fn zerunAppendCopy(call, destination: *const c_void, source: *const c_void, size: u64) {
        let destination = call.span(destination, "destination")?;
        copy::buffer(call.traits(), destination, call.span(source, "source")?, size)?
    }

    fn zerunAppendFill(call, start: *const c_void, pattern: *const u8, period: u64, size: u64) {
        if period > MAX_PATTERN_BYTES as u64 {
            let rule = format!("must be at most {MAX_PATTERN_BYTES}");
            return Err(Error::invalid("patternSize", period, rule).into());
        }
        let pattern = array(pattern, period as u32, "pattern")?;
        copy::fill(call.traits(), call.span(start, "destination")?, pattern, size)?
    }

    fn zerunAppendBoxCopy(call, desc: *const BoxCopyDesc) {
        let desc = BoxCopyDesc::at(desc, "desc")?;
        check_extent("extent", &desc.extent)?;
        let destination = call.view(desc.destination, "destination")?;
        copy::boxed(call.traits(), destination, call.view(desc.source, "source")?, desc.extent)?
    }

    fn zerunAppendSequence(call, desc: *const SequenceDesc) {
        let desc = SequenceDesc::at(desc, "desc")?;
        let range = desc.begin..desc.end;
        let (output, number) = output(call, desc.output, desc.r#type, &range)?;
        copy::sequence(call.traits(), output, number, range)?
    }

    fn zerunAppendTasks(call, desc: *const TasksDesc) {
        let desc = TasksDesc::at(desc, "desc")?;
        let range = desc.begin..desc.end;
        let (output, number) = output(call, desc.output, desc.r#type, &range)?;
        copy::tasks(call.traits(), output, number, range, desc.level.into())?
    }
}
