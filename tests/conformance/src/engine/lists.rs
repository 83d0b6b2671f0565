//! Replay, events, and the order between lists and the host.

use std::time::{Duration, Instant};

use zerun::{Device, Event};

use crate::Random;
use crate::case::{Case, Check, expect_equal};

pub(crate) const CASES: &[Case] = cases![
    commands_run_in_order,
    a_list_replays_with_its_event,
    a_wait_holds_until_the_host_signals,
    a_wait_may_come_before_its_signal,
    conflicting_queues_take_turns,
    commands_keep_their_buffers_alive,
    timestamps_lie_within_the_hosts_time,
];

/// Only a broken device takes this long.
const TIMEOUT: Duration = Duration::from_secs(60);

fn commands_run_in_order(device: &Device) -> Check {
    const BYTES: usize = 100_003;
    let data = Random::new(1).bytes(BYTES);
    let chain = device.buffer(20 * BYTES)?;
    let link = |index: usize| chain.slice(index * BYTES..(index + 1) * BYTES);
    link(0)?.write(&data)?;
    let mut list = device.list();
    for index in 1..20 {
        list.copy(&link(index)?, &link(index - 1)?)?;
        list.fill(&link(index - 1)?, &[0u8])?;
    }
    device.queue()?.run(&list)?;
    expect_equal(&chain.to_vec()?, &[vec![0; 19 * BYTES], data].concat())
}

fn a_list_replays_with_its_event(device: &Device) -> Check {
    let (a, b, c) = (
        device.buffer(256)?,
        device.buffer(256)?,
        device.buffer(256)?,
    );
    let (event, queue) = (Event::new(), device.queue()?);
    let mut list = device.list();
    list.copy(&b, &a)?;
    list.signal(&event)?;
    list.wait(&event)?;
    list.copy(&c, &b)?;
    list.barrier(&[], None)?;
    list.reset(&event)?;
    for run in 0..1000u32 {
        a.write(&[run; 64])?;
        queue.run(&list)?;
        expect_equal(&c.to_vec()?, &[run; 64])?;
        ensure!(
            !event.is_signalled()?,
            "the event is signalled after run {run}"
        );
    }
    Ok(())
}

fn a_wait_holds_until_the_host_signals(device: &Device) -> Check {
    let (buffer, gate, done) = (device.buffer(1000)?, Event::new(), Event::new());
    let mut list = device.immediate_list()?;
    list.wait(&gate)?;
    list.fill(&buffer, &[7u8])?;
    list.signal(&done)?;
    let early = done.wait_timeout(Duration::from_millis(5))?;
    gate.signal();
    ensure!(!early, "the list ran past its wait");
    ensure!(done.wait_timeout(TIMEOUT)?, "the list stayed at its wait");
    expect_equal(&buffer.to_vec()?, &[7u8; 1000])
}

fn a_wait_may_come_before_its_signal(device: &Device) -> Check {
    let (first, second) = (device.buffer(1000)?, device.buffer(1000)?);
    let filled = Event::new();
    let (mut consumer, mut producer) = (device.list(), device.list());
    consumer.wait(&filled)?;
    consumer.copy(&second, &first)?;
    producer.fill(&first, &[9u8])?;
    producer.signal(&filled)?;
    let consumed = device.queue()?.submit(&consumer)?;
    device.queue()?.submit(&producer)?;
    ensure!(consumed.wait_timeout(TIMEOUT)?, "the signal never arrived");
    expect_equal(&second.to_vec()?, &[9u8; 1000])
}

fn conflicting_queues_take_turns(device: &Device) -> Check {
    const BYTES: usize = 1 << 18;
    let (shared, copies) = (device.buffer(BYTES)?, device.buffer(16 * BYTES)?);
    let (mut writer, mut reader) = (device.immediate_list()?, device.immediate_list()?);
    let mut expected = Vec::new();
    for turn in 0..16 {
        writer.fill(&shared, &[turn as u8])?;
        reader.copy(&copies.slice(turn * BYTES..(turn + 1) * BYTES)?, &shared)?;
        expected.extend_from_slice(&[turn as u8; BYTES]);
    }
    expect_equal(&copies.to_vec()?, &expected)
}

fn commands_keep_their_buffers_alive(device: &Device) -> Check {
    let data = Random::new(2).bytes(1 << 20);
    let (result, gate) = (device.buffer(data.len())?, Event::new());
    let mut list = device.list();
    list.wait(&gate)?;
    list.copy(&result, &device.buffer_from(&data)?)?;
    let submission = device.queue()?.submit(&list)?;
    drop(list);
    gate.signal();
    submission.wait()?;
    expect_equal(&result.to_vec()?, &data)
}

fn timestamps_lie_within_the_hosts_time(device: &Device) -> Check {
    let (before, after) = (Event::timed(), Event::timed());
    let mut list = device.list();
    list.signal(&before)?;
    list.fill(&device.buffer(16 << 20)?, &[1u8])?;
    list.signal(&after)?;
    let start = Instant::now();
    device.queue()?.run(&list)?;
    let (on_host, on_device) = (start.elapsed(), after.elapsed_since(&before)?);
    ensure!(
        !on_device.is_zero() && on_device <= on_host,
        "the device took {on_device:?} of the host's {on_host:?}"
    );
    Ok(())
}
