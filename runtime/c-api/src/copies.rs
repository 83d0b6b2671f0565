//! Copies, fills and generators.

use std::ffi::c_void;

use level_zero_sys::ZE_RESULT_ERROR_INVALID_SIZE;
use zerun_builtins::copy::{self, MAX_PATTERN_BYTES, Number};
use zerun_types::{Error, Span};

use crate::descriptor::{Descriptor, Head, Pitched, array, check_extent, number};
use crate::error::{Result, ensure};
use crate::job::Job;

#[repr(C)]
struct BoxCopy {
    head: Head,
    destination: Pitched,
    source: Pitched,
    extent: [u64; 3],
}

mirrors!(BoxCopy, "zerun.h", zerun_box_copy_desc_t);

impl Descriptor for BoxCopy {
    const NUMBER: u32 = 1;
}

#[repr(C)]
struct Sequence {
    head: Head,
    output: *const c_void,
    r#type: u32,
    begin: i64,
    end: i64,
}

mirrors!(Sequence, "zerun.h", zerun_sequence_desc_t);

impl Descriptor for Sequence {
    const NUMBER: u32 = 3;
}

impl Sequence {
    fn output(&self, job: &Job<'_>) -> Result<(Span, Number)> {
        ensure!(
            self.begin != 0 || self.end != 0,
            ZE_RESULT_ERROR_INVALID_SIZE,
            "begin and end are both 0, so there is nothing to write"
        );
        Ok((job.span(self.output, "output")?, number(self.r#type)?))
    }
}

#[repr(C)]
struct Tasks {
    sequence: Sequence,
    level: i32,
}

mirrors!(Tasks, "zerun.h", zerun_tasks_desc_t, sequence = stype..end);

impl Descriptor for Tasks {
    const NUMBER: u32 = 4;
}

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

    fn zerunAppendBoxCopy(job, desc: *const BoxCopy) {
        let desc = BoxCopy::at(desc, "desc")?;
        check_extent("extent", &desc.extent)?;
        let destination = job.view(desc.destination, "destination")?;
        copy::boxed(job.traits(), destination, job.view(desc.source, "source")?, desc.extent)?
    }

    fn zerunAppendSequence(job, desc: *const Sequence) {
        let desc = Sequence::at(desc, "desc")?;
        let (output, number) = desc.output(job)?;
        copy::sequence(job.traits(), output, number, desc.begin..desc.end)?
    }

    fn zerunAppendTasks(job, desc: *const Tasks) {
        let Tasks { sequence: desc, level } = Tasks::at(desc, "desc")?;
        let (output, number) = desc.output(job)?;
        copy::tasks(job.traits(), output, number, desc.begin..desc.end, (*level).into())?
    }
}
