use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use zerun::{BufferOptions, CpuOptions, Edge, Error, Event, MemoryKind};

use super::*;

const KINDS: [MemoryKind; 3] = [MemoryKind::Device, MemoryKind::Host, MemoryKind::Shared];

fn device() -> Device {
    Device::open_default().unwrap()
}

#[test]
fn each_kind_starts_as_zeros_and_keeps_what_is_written() {
    for (kind, count) in KINDS
        .into_iter()
        .flat_map(|kind| [0, 3, 100_000].map(|n| (kind, n)))
    {
        let buffer = device().allocate(4 * count, kind).unwrap();
        assert_eq!(
            (buffer.kind(), buffer.to_vec().unwrap()),
            (kind, vec![0u32; count])
        );
        buffer.write(&vec![7u32; count]).unwrap();
        buffer
            .update(|values: &mut [u32]| values.iter_mut().for_each(|v| *v += 1))
            .unwrap();
        assert_eq!(buffer.view(<[u32]>::to_vec).unwrap(), vec![8; count]);
    }
}

#[test]
fn slices_share_their_bytes_at_any_alignment() {
    let buffer = device().buffer_from(&[0u8, 1, 2, 3, 4, 5, 6]).unwrap();
    let odd = buffer.slice(1..).unwrap().slice(..=3).unwrap();
    odd.update(|pairs: &mut [u16]| pairs.reverse()).unwrap();
    assert_eq!(buffer.to_vec::<u8>().unwrap(), [0, 3, 4, 1, 2, 5, 6]);
    assert_refused(odd.slice(2..5), "2..5");
    assert_refused(odd.slice(..=usize::MAX), "4 bytes");
    assert_refused(odd.write(&[0u8; 5]), "5 bytes");
    assert_refused(buffer.to_vec::<u32>(), "u32");
}

#[test]
fn the_cpu_takes_vectors_and_callers_memory_in_place() {
    let data = vec![1u16; 500];
    let address = data.as_ptr() as u64;
    let taken = cpu().buffer_from_vec(data).unwrap();
    assert_eq!(taken.address(), address);

    let mut own = [0u16; 500];
    // SAFETY: `own` is not used until the buffer and the list are gone and the copy has ended.
    let wrapped = unsafe { cpu().wrap(own.as_mut_ptr(), size_of_val(&own)) }.unwrap();
    let mut list = cpu().immediate_list().unwrap();
    list.copy(&wrapped, &taken).unwrap();
    list.finish().unwrap();
    drop((list, wrapped));
    assert_eq!(own, [1; 500]);
    // SAFETY: it is refused.
    assert_refused(unsafe { cpu().wrap(std::ptr::null_mut::<u8>(), 1) }, "null");
}

#[test]
fn a_guarded_edge_borders_on_a_page_that_faults() {
    for edge in [Edge::Start, Edge::End] {
        let buffer = cpu()
            .allocate(1001, BufferOptions::default().guard(edge))
            .unwrap();
        let outside = match edge {
            Edge::Start => buffer.address() - 1,
            Edge::End => buffer.address() + 1001,
        };
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let mut closed = maps
            .lines()
            .filter_map(|line| line.split_once(" ---p")?.0.split_once('-'));
        let number = |hex| u64::from_str_radix(hex, 16).unwrap();
        assert!(closed.any(|(start, end)| (number(start)..number(end)).contains(&outside)));
    }
}

#[test]
fn too_much_memory_is_an_error_and_the_device_lives_on() {
    for (kind, bytes) in KINDS
        .into_iter()
        .flat_map(|kind| [(kind, 1 << 50), (kind, usize::MAX)])
    {
        let error = cpu().allocate(bytes, kind).unwrap_err();
        assert!(matches!(&error, Error::OutOfMemory(text) if text.contains(&bytes.to_string())));
    }
    fill_and_check(&cpu(), 1000);
}

#[test]
fn host_access_waits_only_for_conflicting_commands() {
    let device = device();
    let (source, destination) = (
        device.buffer_from(&[1u8; 99]).unwrap(),
        device.buffer(99).unwrap(),
    );
    let (mut list, gate) = (device.immediate_list().unwrap(), Event::new());
    list.wait(&gate).unwrap();
    list.copy(&destination, &source).unwrap();
    assert_eq!(source.to_vec::<u8>().unwrap(), [1; 99]);
    thread::scope(|scope| {
        let writer = scope.spawn(|| source.write(&[2u8; 99]).unwrap());
        let reader = scope.spawn(|| destination.to_vec::<u8>().unwrap());
        thread::sleep(Duration::from_millis(5));
        let ran_early = writer.is_finished() || reader.is_finished();
        gate.signal();
        assert!(!ran_early);
        assert_eq!(reader.join().unwrap(), [1; 99]);
    });
}

#[test]
fn nothing_changes_a_buffer_under_a_view() {
    let device = device();
    let (buffer, queue, mut list) = (
        device.buffer(99).unwrap(),
        device.queue().unwrap(),
        device.list(),
    );
    list.fill(&buffer, &[1u8]).unwrap();
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        let look = |bytes: &[u8]| {
            assert_refused(queue.submit(&list), "view");
            assert_refused(buffer.write(&[1u8; 99]), "view");
            scope.spawn(|| sender.send(queue.run(&list)));
            assert!(receiver.recv_timeout(Duration::from_millis(5)).is_err());
            assert_eq!(bytes, buffer.to_vec::<u8>().unwrap());
            assert_eq!(bytes, [0; 99]);
        };
        buffer.view(look).unwrap();
    });
    receiver.recv().unwrap().unwrap();
    assert_eq!(buffer.to_vec::<u8>().unwrap(), [1; 99]);
}

/// Both queues are released by one event, so nothing but their conflict orders them.
#[test]
fn conflicting_commands_never_overlap() {
    const BYTES: usize = 4 << 20;
    let device = device();
    let (shared, copy) = (device.buffer(BYTES).unwrap(), device.buffer(BYTES).unwrap());
    let [mut writer, mut reader] = [(); 2].map(|()| device.immediate_list().unwrap());
    for turn in 1..=10u8 {
        let gate = Event::new();
        writer.wait(&gate).unwrap();
        reader.wait(&gate).unwrap();
        writer.fill(&shared, &[turn]).unwrap();
        reader.copy(&copy, &shared).unwrap();
        gate.signal();
        writer.finish().unwrap();
        assert!(
            copy.view(|bytes: &[u8]| bytes[1..] == bytes[..BYTES - 1])
                .unwrap()
        );
    }
}

#[test]
fn a_timestamp_is_that_of_the_latest_signal() {
    let (mut list, event) = (device().immediate_list().unwrap(), Event::timed());
    let stamps = [(); 20].map(|()| {
        list.signal(&event).unwrap();
        event.timestamp().unwrap()
    });
    assert!(stamps.is_sorted_by(|earlier, later| earlier < later));
    assert_refused(Event::new().timestamp(), "Event::timed");
}

#[test]
fn one_devices_objects_are_refused_on_another() {
    let other = Device::open_cpu(CpuOptions::default().threads(1)).unwrap();
    let buffer = cpu().buffer(99).unwrap();
    assert_refused(other.list().fill(&buffer, &[1u8]), "another device");
    assert_refused(
        other.queue().unwrap().submit(&cpu().list()),
        "another device",
    );
}
