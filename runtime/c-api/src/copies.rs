//! Copies, fills and generators.

use std::ffi::c_void;
use std::ops::Range;

use level_zero_sys::ZE_RESULT_ERROR_INVALID_SIZE;
use zerun_builtins::copy::{self, MAX_PATTERN_BYTES};
use zerun_types::{Error, Scalar, Span};

use crate::descriptor::{Descriptor, array, check_extent, scalar};
use crate::error::{Result, ensure};
use crate::header::{BoxCopyDesc, SequenceDesc, TasksDesc};
use crate::job::Job;

impl Descriptor for BoxCopyDesc {}

impl Descriptor for SequenceDesc {}

/// The memory and the type of a generator's output.
fn output(
    job: &Job<'_>,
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
        job.span(start, "output")?,
        scalar(r#type, copy::SEQUENCE_TYPES)?,
    ))
}

impl Descriptor for TasksDesc {}

appends! {
    fn zerunAppendCopy(job, destination: *const c_void, source: *const c_void, size: u64) {
        let destination = job.span(destination, "destination")?;
        copy::buffer(job.traits(), destination, job.span(source, "source")?, size)?
    }

    fn zerunAppendFill(job, start: *const c_void, pattern: *const u8, period: u64, size: u64) {
        if period > MAX_PATTERN_BYTES as u64 {
            let rule = format!("must be at most {MAX_PATTERN_BYTES}");
            return Err(Error::invalid("patternSize", period, rule).into());
        }
        let pattern = array(pattern, period as u32, "pattern")?;
        copy::fill(job.traits(), job.span(start, "destination")?, pattern, size)?
    }

    fn zerunAppendBoxCopy(job, desc: *const BoxCopyDesc) {
        let desc = BoxCopyDesc::at(desc, "desc")?;
        check_extent("extent", &desc.extent)?;
        let destination = job.view(desc.destination, "destination")?;
        copy::boxed(job.traits(), destination, job.view(desc.source, "source")?, desc.extent)?
    }

    fn zerunAppendSequence(job, desc: *const SequenceDesc) {
        let desc = SequenceDesc::at(desc, "desc")?;
        let range = desc.begin..desc.end;
        let (output, number) = output(job, desc.output, desc.r#type, &range)?;
        copy::sequence(job.traits(), output, number, range)?
    }

    fn zerunAppendTasks(job, desc: *const TasksDesc) {
        let desc = TasksDesc::at(desc, "desc")?;
        let range = desc.begin..desc.end;
        let (output, number) = output(job, desc.output, desc.r#type, &range)?;
        copy::tasks(job.traits(), output, number, range, desc.level.into())?
    }
}
