//! Copies of runs of bytes.

use zerun::{Device, MemoryKind};

use crate::Random;
use crate::case::{Case, Check, expect_equal, expect_refusal, expect_variants, is_cpu};
use crate::memory::{EDGES, Output, guarded};

pub(crate) const CASES: &[Case] = cases![
    every_pair_of_alignments,
    every_short_size,
    against_unmapped_pages,
    larger_than_the_cache,
    between_kinds_of_memory,
    elements_of_any_size,
    refusals,
];

/// Where a copy's destination starts past a multiple of 256, where its source starts, and its size.
type Request = (usize, usize, usize);

fn variant(device: &Device, (to, from, bytes): Request) -> &'static str {
    match bytes {
        ..=8 => "transfer",
        9..128 => "copy.short",
        _ if is_cpu(device) && bytes >= 16 << 20 => "copy.streaming",
        _ if to % 16 == from % 16 => "copy.aligned",
        _ if is_cpu(device) => "copy.unaligned",
        _ => "copy.shifted",
    }
}

/// Makes all copies with one list, each into a slot of its own, and checks every byte around them.
fn copy_all(device: &Device, requests: &[Request]) -> Check {
    let longest = requests
        .iter()
        .map(|&(to, from, bytes)| to.max(from) + bytes);
    let slot = (longest.max().unwrap_or(0) + 1).next_multiple_of(256);
    let data = Random::new(1).bytes(slot);
    let source = device.buffer_from(&data)?;
    let output = Output::new(device, 0, slot * requests.len())?;
    let mut expected = output.initial();
    let mut list = device.list();
    for (index, &(to, from, bytes)) in requests.iter().enumerate() {
        let (written, read) = (
            index * slot + to..index * slot + to + bytes,
            from..from + bytes,
        );
        list.copy(
            &output.buffer.slice(written.clone())?,
            &source.slice(read.clone())?,
        )?;
        expected[written].copy_from_slice(&data[read]);
        expect_variants(&list, &[variant(device, requests[index])])
            .map_err(|failure| failure.given(requests[index]))?;
    }
    device.queue()?.run(&list)?;
    let got = output.read::<u8>()?;
    let slots = got.chunks(slot).zip(expected.chunks(slot));
    for ((got, expected), request) in slots.zip(requests) {
        expect_equal(got, expected).map_err(|failure| failure.given(request))?;
    }
    Ok(())
}

fn every_pair_of_alignments(device: &Device) -> Check {
    let mut random = Random::new(2);
    let pairs = (0..=64).flat_map(|to| (0..=64).map(move |from| (to, from)));
    let requests = pairs.map(|(to, from)| (to, from, random.within(128..=700)));
    copy_all(device, &requests.collect::<Vec<_>>())
}

fn every_short_size(device: &Device) -> Check {
    let requests = (1..=300).flat_map(|bytes| [(0, 0, bytes), (3, 1, bytes)]);
    copy_all(device, &requests.collect::<Vec<_>>())
}

fn against_unmapped_pages(device: &Device) -> Check {
    let mut list = device.immediate_list()?;
    for edge in EDGES {
        for bytes in [1, 127, 1009, 4096, 70_001] {
            let data = Random::new(3).bytes(bytes);
            let source = guarded(device, &data, edge)?;
            for offset in [0, 1, 8, 15, 127] {
                let output = Output::new(device, offset, bytes)?;
                list.copy(&output.buffer, &source)?;
                output
                    .expect(&data)
                    .map_err(|failure| failure.given((edge, bytes, offset)))?;
            }
        }
    }
    Ok(())
}

fn larger_than_the_cache(device: &Device) -> Check {
    const BYTES: usize = (16 << 20) + 77;
    copy_all(device, &[(5, 21, BYTES), (3, 1, BYTES)])
}

fn between_kinds_of_memory(device: &Device) -> Check {
    const KINDS: [MemoryKind; 3] = [MemoryKind::Host, MemoryKind::Device, MemoryKind::Shared];
    let mut random = Random::new(4);
    let mut list = device.immediate_list()?;
    for kinds in KINDS
        .into_iter()
        .flat_map(|to| KINDS.map(|from| (to, from)))
    {
        let data = random.bytes(10_001);
        let destination = device.allocate(data.len() + 2, kinds.0)?;
        let source = device.allocate(data.len(), kinds.1)?;
        source.write(&data)?;
        list.copy(&destination.slice(1..=data.len())?, &source)?;
        expect_equal(&destination.to_vec()?, &[&[0], &data[..], &[0]].concat())
            .map_err(|failure| failure.given(kinds))?;
    }
    Ok(())
}

fn elements_of_any_size(device: &Device) -> Check {
    let signalling_nan = f32::from_bits(0x7fa0_1234);
    let points = [[signalling_nan, -0.0, f32::from_bits(1)]; 100];
    let source = device.buffer_from(&points)?;
    let output = Output::new(device, 4, size_of_val(&points))?;
    let mut list = device.immediate_list()?;
    list.copy_elements::<[f32; 3]>(&output.buffer, &source, 0)?;
    output.expect_untouched()?;
    list.copy_elements::<[f32; 3]>(&output.buffer, &source, 77)?;
    let mut expected = output.initial();
    expected[..77 * 12].copy_from_slice(bytemuck::cast_slice(&points[..77]));
    output.expect(&expected)
}

fn refusals(device: &Device) -> Check {
    let output = Output::new(device, 0, 300)?;
    let (whole, longer) = (&output.buffer, device.buffer(301)?);
    let mut list = device.immediate_list()?;
    expect_refusal(list.copy(whole, &longer), "301")?;
    expect_refusal(
        list.copy(&whole.slice(149..299)?, &whole.slice(..150)?),
        "overlap",
    )?;
    expect_refusal(list.copy_elements::<u64>(whole, &longer, 38), "304")?;
    expect_refusal(list.copy_elements::<u64>(whole, &longer, 1 << 61), "needs")?;
    list.finish()?;
    output.expect_untouched()
}
