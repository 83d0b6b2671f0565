//! The order of conflicting commands on different queues, where events are involved too.

use std::time::Duration;

use zerun::Event;

use super::*;

/// Only a deadlock takes this long.
const TIMEOUT: Duration = Duration::from_secs(20);

#[test]
fn a_command_keeps_its_turn_though_a_later_one_waits_for_an_event() {
    let device = Device::open_default().unwrap();
    let (slow, shared) = (device.buffer(32 << 20).unwrap(), device.buffer(64).unwrap());
    let (seen, gate) = (device.buffer(64).unwrap(), Event::new());
    let (mut writer, mut reader) = (device.list(), device.list());
    writer.fill(&slow, &[1u8]).unwrap();
    writer.fill(&shared, &[1u8]).unwrap();
    writer.wait(&gate).unwrap();
    writer.fill(&shared, &[2u8]).unwrap();
    reader.copy(&seen, &shared).unwrap();
    let queues = [(); 2].map(|()| device.queue().unwrap());

    queues[0].submit(&writer).unwrap();
    let read = queues[1].submit(&reader).unwrap();
    assert!(read.wait_timeout(TIMEOUT).unwrap());
    assert_eq!(seen.to_vec::<u8>().unwrap(), [1; 64]);
    gate.signal();
    assert_eq!(shared.to_vec::<u8>().unwrap(), [2; 64]);
}

/// `empty` is signalled while all runs are submitted, and is reset only once they start.
#[test]
fn a_producer_and_a_consumer_can_be_submitted_many_turns_ahead() {
    const TURNS: usize = 50;
    let device = Device::open_default().unwrap();
    let (slow, slot) = (device.buffer(32 << 20).unwrap(), device.buffer(64).unwrap());
    let results = device.buffer(64 * TURNS).unwrap();
    let (empty, full) = (Event::new(), Event::new());
    let (mut producer, mut consumer) = (device.list(), device.list());
    producer.fill(&slow, &[1u8]).unwrap();
    for turn in 0..TURNS {
        producer.wait(&empty).unwrap();
        producer.reset(&empty).unwrap();
        producer.fill(&slot, &[turn as u8]).unwrap();
        producer.signal(&full).unwrap();

        let result = results.slice(64 * turn..).unwrap();
        consumer.wait(&full).unwrap();
        consumer.reset(&full).unwrap();
        consumer.copy(&result, &slot).unwrap();
        consumer.signal(&empty).unwrap();
    }
    let queues = [(); 2].map(|()| device.queue().unwrap());

    empty.signal();
    queues[0].submit(&producer).unwrap();
    let consumed = queues[1].submit(&consumer).unwrap();
    assert!(consumed.wait_timeout(TIMEOUT).unwrap());
    let expected: Vec<_> = (0..TURNS as u8).map(|turn| [turn; 64]).collect();
    assert_eq!(results.to_vec::<[u8; 64]>().unwrap(), expected);
}
