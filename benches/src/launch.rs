//! An empty launch and the wait for it, beside the CUDA runtime and Intel's OpenCL CPU runtime.

use anyhow::Result;

use crate::Row;
use crate::bench::{Bench, best_seconds};
use crate::peer::Peer;

const SPIRV: &[u8] = include_bytes!("../kernels/empty.spv");
const BATCH: u32 = 2000;

pub fn rows(bench: &mut Bench<'_>) -> Result<()> {
    bench.add("launch/empty", |bench| {
        let kernel = bench.device.module(SPIRV)?.kernel("empty")?;
        let (launch, mut list) = (kernel.over([1; 3]), bench.device.immediate_list()?);
        let seconds = best_seconds(BATCH, |batch| {
            for _ in 0..batch {
                // SAFETY: the kernel does nothing.
                unsafe { list.launch(&launch) }?;
                list.finish()?;
            }
            Ok(())
        })?;
        let mut row = Row::new(kernel.name().into(), 0, seconds);
        if let Some(peer) = peer(bench) {
            peer.batch(BATCH).compare(&mut row, |_| Ok(()))?;
        }
        Ok(row)
    })
}

fn peer<'a>(bench: &'a Bench<'_>) -> Option<Peer<'a>> {
    if bench.on_cuda() {
        return Some(bench.peer("copies.cu")?.arguments(["launch"]));
    }
    bench.peer("opencl_launch.cpp").filter(|_| bench.on_cpu())
}
