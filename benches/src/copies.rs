//! Copies, fills and box copies, beside the C library's and CUDA's.

use std::thread;

use anyhow::{Result, ensure};
use zerun::{Buffer, CommandList};
use zerun_conformance::Random;

use crate::Row;
use crate::bench::{Bench, best_seconds};

const ALIGNED_COPY: &str = "copy/aligned";
/// Sources repeat a block of this size, a prime, so that a misplaced row or word shows.
const BLOCK_BYTES: usize = 1_000_003;

/// Where the rows of a box lie. Slices follow on from each other.
#[derive(Clone, Copy)]
pub struct Rows {
    pub offset: usize,
    pub pitch: usize,
}

impl Rows {
    pub const fn new(offset: usize, pitch: usize) -> Self {
        Self { offset, pitch }
    }

    pub fn bytes(self, rows: usize) -> usize {
        self.offset + self.pitch * rows
    }

    pub fn within(self, buffer: &Buffer) -> zerun::Pitched<'_> {
        buffer.pitched(self.pitch).offset(self.offset)
    }
}

pub fn rows(bench: &mut Bench<'_>) -> Result<()> {
    bench.add(ALIGNED_COPY, |bench| copy(bench, 0, 0))?;
    bench.add("copy/misaligned", |bench| copy(bench, 3, 1))?;
    bench.add("fill/aligned", fill)?;
    let large = [2000, 500, if bench.on_cpu() { 250 } else { 500 }];
    let pitch = |bytes| Rows::new(0, bytes);
    let odd = [Rows::new(3, 2051), Rows::new(1, 2049)];
    for (name, sides, extent) in [
        ("box/aligned", [2048, 2048].map(pitch), large),
        ("box/odd-pitch", odd, large),
        ("box/4096x1024", [2048, 1024].map(pitch), [1024, 4096, 1]),
        ("box/4096x1042", [2048, 1042].map(pitch), [1042, 4096, 1]),
        ("box/narrow", [24, 32].map(pitch), [24, 2048, 2048]),
    ] {
        bench.add(name, |bench| copy_box(bench, sides, extent))?;
    }
    Ok(())
}

/// The bytes a second of the aligned copy, which is measured unless `rows` have it.
pub fn rate(bench: &Bench<'_>, rows: &[Row]) -> Result<f64> {
    match rows.iter().find(|row| row.name == ALIGNED_COPY) {
        Some(row) => Ok(row.bytes_per_second()),
        None => Ok(PlainCopy::new(bench, 0, 0)?
            .measure(bench)?
            .bytes_per_second()),
    }
}

fn block() -> Vec<u8> {
    Random::new(1).bytes(BLOCK_BYTES)
}

pub fn noise(bench: &Bench<'_>, bytes: usize) -> Result<Buffer> {
    let (buffer, block) = (bench.device.buffer(bytes)?, block());
    for start in (0..bytes).step_by(BLOCK_BYTES) {
        let part = BLOCK_BYTES.min(bytes - start);
        buffer.slice(start..start + part)?.write(&block[..part])?;
    }
    Ok(buffer)
}

/// Requires the rows of two buffers to agree in their first `row_bytes`.
pub fn check_rows(sides: [(&Buffer, Rows); 2], row_bytes: usize) -> Result<()> {
    let [(destination, to), (source, from)] = sides;
    let agree = |got: &[u8], sent: &[u8]| {
        let got = got[to.offset..].chunks(to.pitch);
        let mut rows = got.zip(sent[from.offset..].chunks(from.pitch));
        rows.all(|(got, sent)| got[..row_bytes] == sent[..row_bytes])
    };
    let is_right = destination.view(|got| source.view(|sent| agree(got, sent)))??;
    ensure!(is_right, "zerun's result is wrong");
    Ok(())
}

/// Far more than any cache, and within what every device allocates.
fn run_bytes(bench: &Bench<'_>) -> usize {
    if bench.on_cuda() { 1 << 30 } else { 256 << 20 }
}

/// A copy of one long run, ready to be timed.
pub struct PlainCopy {
    destination: Buffer,
    source: Buffer,
    pub list: CommandList,
}

impl PlainCopy {
    pub fn new(bench: &Bench<'_>, to: usize, from: usize) -> Result<Self> {
        let (bytes, mut list) = (run_bytes(bench), bench.device.list());
        let destination = bench.device.buffer(to + bytes)?.slice(to..)?;
        let source = noise(bench, from + bytes)?.slice(from..)?;
        list.copy(&destination, &source)?;
        Ok(Self {
            destination,
            source,
            list,
        })
    }

    pub fn traffic_bytes(&self) -> usize {
        2 * self.source.len()
    }

    fn measure(&self, bench: &Bench<'_>) -> Result<Row> {
        let bytes = self.source.len();
        let sides = [&self.destination, &self.source].map(|side| (side, Rows::new(0, bytes)));
        bench.measure(&self.list, self.traffic_bytes(), || {
            check_rows(sides, bytes)
        })
    }
}

/// Times `work` on as many threads as the device has, each with its part of `bytes` and where that
/// starts.
fn on_threads(
    bench: &Bench<'_>,
    bytes: &mut [u8],
    work: impl Fn(&mut [u8], usize) + Sync,
) -> Result<f64> {
    let share = bytes.len().div_ceil(bench.device.compute_units() as usize);
    let work = &work;
    best_seconds(1, |_| {
        thread::scope(|scope| {
            for (index, part) in bytes.chunks_mut(share).enumerate() {
                scope.spawn(move || work(part, index * share));
            }
        });
        Ok(())
    })
}

fn compare_with_cuda(
    bench: &Bench<'_>,
    row: &mut Row,
    work: &str,
    numbers: &[usize],
) -> Result<()> {
    let Some(peer) = bench.peer("copies.cu").filter(|_| bench.on_cuda()) else {
        return Ok(());
    };
    let block = block();
    let peer = peer.arguments([work]).arguments(numbers);
    peer.input("block", &block).compare(row, |_| Ok(()))
}

fn copy(bench: &Bench<'_>, to: usize, from: usize) -> Result<Row> {
    let run = PlainCopy::new(bench, to, from)?;
    let mut row = run.measure(bench)?;
    if bench.has_peers() && bench.on_cpu() {
        let memcpy = |destination: &mut [u8], source: &[u8]| {
            on_threads(bench, destination, |part, start| {
                part.copy_from_slice(&source[start..][..part.len()]);
            })
        };
        let from_source = |source: &[u8]| run.destination.update(|all| memcpy(all, source));
        row.compare("memcpy", run.source.view(from_source)???);
    }
    compare_with_cuda(bench, &mut row, "copy", &[to, from, run.source.len()])?;
    Ok(row)
}

fn fill(bench: &Bench<'_>) -> Result<Row> {
    const PAGE: [u8; 4096] = [0x5a; 4096];
    let (buffer, mut list) = (bench.device.buffer(run_bytes(bench))?, bench.device.list());
    list.fill(&buffer, &PAGE[..1])?;
    let mut row = bench.measure(&list, buffer.len(), || {
        let is_right = buffer.view(|got: &[u8]| got.chunks(PAGE.len()).all(|page| page == PAGE))?;
        ensure!(is_right, "zerun's result is wrong");
        Ok(())
    })?;
    if bench.has_peers() && bench.on_cpu() {
        let memset = |all: &mut [u8]| on_threads(bench, all, |part, _| part.fill(PAGE[0]));
        row.compare("memset", buffer.update(memset)??);
    }
    compare_with_cuda(bench, &mut row, "fill", &[buffer.len()])?;
    Ok(row)
}

fn copy_box(bench: &Bench<'_>, [to, from]: [Rows; 2], extent: [usize; 3]) -> Result<Row> {
    let [width, height, depth] = extent;
    let source = noise(bench, from.bytes(height * depth))?;
    let destination = bench.device.buffer(to.bytes(height * depth))?;
    let mut list = bench.device.list();
    list.copy_box(to.within(&destination), from.within(&source), extent)?;
    let check = || check_rows([(&destination, to), (&source, from)], width);
    let mut row = bench.measure(&list, 2 * width * height * depth, check)?;
    let numbers = [[to.offset, to.pitch], [from.offset, from.pitch]].concat();
    compare_with_cuda(bench, &mut row, "box", &[&numbers[..], &extent].concat())?;
    Ok(row)
}
