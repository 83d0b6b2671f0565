use zerun_core::{
    Address, AllocationRequest, Context, Error, EventOptions, Image, ImageFormat, ImageKind,
    ImageRegion, ImageShape, MemoryKind, Span, View,
};

use super::*;

const KINDS: [MemoryKind; 3] = [MemoryKind::Host, MemoryKind::Device, MemoryKind::Shared];

fn plain(memory: &mut [u8], row_pitch: u64) -> View {
    let (start, bytes) = (Address(memory.as_mut_ptr() as u64), memory.len() as u64);
    View {
        row_pitch,
        ..Span { start, bytes }.into()
    }
}

#[test]
fn allocations_are_aligned_and_found_from_within() {
    let sizes = [(1, 0), (1000, 4096), (3 << 20, 0), (5, 1 << 16)];
    for (kind, (bytes, alignment)) in KINDS.into_iter().flat_map(|k| sizes.map(|s| (k, s))) {
        let request = AllocationRequest {
            alignment,
            ..AllocationRequest::new(kind, bytes)
        };
        let allocation = device().allocate(request).unwrap();
        let (start, id) = (allocation.span().start.0, allocation.id());
        assert!(start.is_multiple_of(alignment.max(256)));
        let is_ours = |at| {
            device()
                .context()
                .find(Address(at))
                .is_some_and(|found| found.id() == id)
        };
        let probes = [start - 1, start, start + bytes - 1, start + bytes];
        assert_eq!(probes.map(is_ours), [false, true, true, false]);
        assert_eq!(
            device().context().room_at(Address(start + bytes - 1)).bytes,
            1
        );

        let held_by_a_command = allocation.clone();
        allocation.free();
        assert!(!is_ours(start));
        assert_eq!(held_by_a_command.kind(), kind);
    }
}

#[test]
fn impossible_allocations_are_errors() {
    let allocate = |kind, bytes| device().allocate(AllocationRequest::new(kind, bytes));
    for (kind, bytes) in KINDS
        .into_iter()
        .flat_map(|kind| [(kind, 0), (kind, u64::MAX)])
    {
        assert!(matches!(
            allocate(kind, bytes),
            Err(Error::AllocationSize { .. })
        ));
    }
    let odd = AllocationRequest {
        alignment: 24,
        ..AllocationRequest::new(MemoryKind::Host, 8)
    };
    assert!(
        device()
            .allocate(odd)
            .unwrap_err()
            .to_string()
            .contains("24")
    );
}

#[test]
fn a_command_keeps_freed_memory_alive() {
    const BYTES: u64 = 1 << 20;
    let request = AllocationRequest::new(MemoryKind::Device, BYTES);
    let (doomed, gate) = (
        device().allocate(request).unwrap(),
        Event::new(EventOptions::default()),
    );
    let (mut result, span) = (vec![0; BYTES as usize], doomed.span());
    let (queue, mut list) = immediate();
    // SAFETY: `result` outlives the wait, and is not used before it.
    unsafe {
        list.append_fill(span, &[5], BYTES, after(&gate)).unwrap();
        list.append_copy(
            plain(&mut result, 0),
            span.into(),
            [BYTES, 1, 1],
            after(&gate),
        )
        .unwrap();
    }
    doomed.free();
    gate.signal();
    queue.wait(None).unwrap();
    assert_eq!(result, [5; BYTES as usize]);
}

#[test]
fn a_deferred_free_comes_after_the_work_before_it() {
    let request = AllocationRequest::new(MemoryKind::Device, 64);
    let (doomed, gate) = (
        device().allocate(request).unwrap(),
        Event::new(EventOptions::default()),
    );
    let (start, id) = (doomed.span().start, doomed.id());
    let is_live = || {
        device()
            .context()
            .find(start)
            .is_some_and(|found| found.id() == id)
    };
    let (queue, mut list) = immediate();
    list.append_barrier(after(&gate)).unwrap();
    doomed.free_after([&device()]);
    assert!(!queue.wait(BRIEFLY).unwrap() && is_live());
    gate.signal();
    assert!((0..60_000).any(|_| {
        std::thread::sleep(Duration::from_millis(1));
        !is_live()
    }));
}

/// On a GPU these go by transfers, through a stage, and on the host.
#[test]
fn plain_host_memory_serves_in_fills_boxes_and_images() {
    let (extent, none) = ([10, 12, 3], Dependencies::default());
    let mut source: Vec<u8> = (0..41 * 36).map(|index| index as u8).collect();
    let mut result = vec![0; 43 * 36];
    let between = device()
        .allocate(AllocationRequest::new(MemoryKind::Device, 40 * 36))
        .unwrap();
    let shape = ImageShape {
        kind: ImageKind::D3,
        extent,
        format: ImageFormat::raw(4),
    };
    let image = Image::new(&device(), shape).unwrap();
    let region = ImageRegion {
        image: &image,
        origin: [0; 3],
        extent,
        packed: false,
    };
    let mut tight = vec![0; 40 * 36];
    let (queue, mut list) = immediate();
    let (from, to, tight_view) = (
        plain(&mut source, 41),
        plain(&mut result, 43),
        plain(&mut tight, 0),
    );
    // SAFETY: the vectors outlive the wait, and are not used before it.
    unsafe {
        list.append_fill(to.memory, &[0xAA, 0xAA], to.memory.bytes, none)
            .unwrap();
        list.append_copy_to_image(region, from, none).unwrap();
        list.append_copy_from_image(tight_view, region, none)
            .unwrap();
        list.append_copy(between.span().into(), tight_view, [40, 12, 3], none)
            .unwrap();
        list.append_copy(to, between.span().into(), [40, 12, 3], none)
            .unwrap();
    }
    queue.wait(None).unwrap();
    let rows = source
        .chunks(41)
        .flat_map(|row| [&row[..40], &[0xAA; 3]].concat());
    assert_eq!(result, rows.collect::<Vec<_>>());
}

#[test]
fn an_allocation_is_found_only_in_its_context() {
    let (ours, theirs) = (Context::default(), Context::default());
    let request = AllocationRequest::new(MemoryKind::Host, 64);
    let allocation = ours.allocate(&device(), request).unwrap();
    let start = allocation.span().start;
    assert_eq!(ours.room_at(start), allocation.span());
    assert!(theirs.find(start).is_none() && device().context().find(start).is_none());
}
