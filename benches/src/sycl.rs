//! A SYCL program on zerun's driver, beside Intel's OpenCL CPU runtime and CUDA C.

use anyhow::{Context, Result, ensure};

use crate::Row;
use crate::bench::Bench;

struct Workload {
    name: &'static str,
    /// On a CPU, and on a GPU.
    sizes: [usize; 2],
    /// Read plus written, for a size.
    bytes: fn(usize) -> usize,
}

#[rustfmt::skip]
const WORKLOADS: [Workload; 6] = [
    Workload { name: "triad", sizes: [1 << 27, 1 << 30], bytes: |count| 12 * count },
    Workload { name: "reduction", sizes: [1 << 28, 15 << 27], bytes: |count| 4 * count },
    Workload { name: "matmul", sizes: [1024, 4096], bytes: |_| 0 },
    Workload { name: "nbody", sizes: [16384, 196608], bytes: |_| 0 },
    Workload { name: "stencil", sizes: [12288, 32768], bytes: |side| 8 * side * side },
    Workload { name: "mandelbrot", sizes: [3072, 36864], bytes: |_| 0 },
];

/// Each is timed under both of DPC++'s adapters.
const SMALL_COMMANDS: [&str; 3] = ["burst", "one-by-one", "read-back"];
const SMALL_BATCH: u32 = 10_000;

pub fn rows(bench: &mut Bench<'_>) -> Result<()> {
    if !bench.has_sycl() || !(bench.on_cpu() || bench.on_cuda()) {
        return Ok(());
    }
    for workload in &WORKLOADS {
        bench.add(&format!("sycl/{}", workload.name), |bench| {
            measure(bench, workload, "sycl-on-zerun", bench.batch())
        })?;
    }
    for name in SMALL_COMMANDS {
        let (sizes, bytes) = ([1024; 2], |_| 0);
        for (adapter, program) in [("v1", "sycl-on-zerun"), ("v2", "sycl-on-zerun-v2")] {
            bench.add(&format!("small/{name}/{adapter}"), |bench| {
                measure(
                    bench,
                    &Workload { name, sizes, bytes },
                    program,
                    SMALL_BATCH,
                )
            })?;
        }
    }
    Ok(())
}

fn measure(bench: &Bench<'_>, workload: &Workload, ours: &'static str, batch: u32) -> Result<Row> {
    let size = workload.sizes[usize::from(bench.on_cuda())];
    let program = |file| {
        let peer = bench.peer(file).context("peers are off")?.batch(batch);
        anyhow::Ok(peer.arguments([workload.name]).arguments([size]))
    };
    let (_, seconds, result) = program(ours)?.run()?;
    let mut row = Row::new(format!("size {size}"), (workload.bytes)(size), seconds);
    let peer = program(if bench.on_cuda() {
        "kernels.cu"
    } else {
        "sycl-on-opencl"
    })?;
    peer.compare(&mut row, |theirs| check_alike(&result, theirs))?;
    Ok(row)
}

/// Compilers may round differently, which moves a few points across the Mandelbrot set's edge.
fn check_alike(ours: &[u8], theirs: &[u8]) -> Result<()> {
    let [ours, theirs] = [ours, theirs].map(bytemuck::pod_collect_to_vec::<u8, f32>);
    let is_alike = |(a, b): &(&f32, &f32)| (*a - *b).abs() <= 1e-3 * b.abs().max(1.0);
    let (alike, count) = (
        ours.iter().zip(&theirs).filter(is_alike).count(),
        ours.len(),
    );
    ensure!(
        count > 0 && count == theirs.len() && alike >= count - count / 100,
        "only {alike} of {count} numbers agree"
    );
    Ok(())
}
