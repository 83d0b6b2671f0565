//! Copies, fills and generators.

use std::ffi::c_void;

use zerun_builtins::Error;
use zerun_builtins::copy::{self, MAX_PATTERN_BYTES};

use super::descriptor::{Descriptor, Head, Pitched, array, number};

#[repr(C)]
struct BoxCopy {
    head: Head,
    destination: Pitched,
    source: Pitched,
    extent: [u64; 3],
}

impl Descriptor for BoxCopy {
    const NUMBER: u32 = 1;
}

#[repr(C)]
struct Sequence {
    head: Head,
    output: *const c_void,
    element_type: u32,
    begin: i64,
    end: i64,
}

impl Descriptor for Sequence {
    const NUMBER: u32 = 3;
}

#[repr(C)]
struct Tasks {
    sequence: Sequence,
    level: i32,
}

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
        let destination = job.view(desc.destination, "destination")?;
        copy::boxed(job.traits(), destination, job.view(desc.source, "source")?, desc.extent)?
    }

    fn zerunAppendSequence(job, desc: *const Sequence) {
        let desc = Sequence::at(desc, "desc")?;
        let (output, number) = (job.span(desc.output, "output")?, number(desc.element_type)?);
        copy::sequence(job.traits(), output, number, desc.begin..desc.end)?
    }

    fn zerunAppendTasks(job, desc: *const Tasks) {
        let Tasks { sequence: desc, level } = Tasks::at(desc, "desc")?;
        let (output, number) = (job.span(desc.output, "output")?, number(desc.element_type)?);
        copy::tasks(job.traits(), output, number, desc.begin..desc.end, (*level).into())?
    }
}
