//! What a failed command leaves behind.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;
use zerun::{Buffer, Event};
use zerun_test_support::output_of;

use super::*;

const CAUSE: &str = "destroyed before it was signalled";

/// Has a fill of `buffer` fail.
fn spoil(buffer: &Buffer) {
    let (mut list, gone) = (buffer.device().immediate_list().unwrap(), Event::new());
    list.wait(&gone).unwrap();
    list.fill(buffer, &[1u8]).unwrap();
    drop(gone);
    assert_refused(list.finish(), CAUSE);
}

#[test]
fn a_command_that_reads_a_failed_write_fails_and_passes_that_on() {
    let device = Device::open_default().unwrap();
    let (source, copy) = (device.buffer(64).unwrap(), device.buffer(64).unwrap());
    spoil(&source);
    let mut list = device.immediate_list().unwrap();
    list.copy(&copy, &source).unwrap();
    assert_refused(list.finish(), CAUSE);
    assert_refused(copy.to_vec::<u8>(), CAUSE);
}

#[test]
fn bytes_stay_failed_until_each_is_overwritten() {
    let device = Device::open_default().unwrap();
    let buffer = device.buffer(40).unwrap();
    let part = |bytes| buffer.slice(bytes).unwrap();
    spoil(&part(10..40));
    assert_eq!(part(0..10).to_vec::<u8>().unwrap(), [0; 10]);

    let mut list = device.immediate_list().unwrap();
    part(10..20).write(&[2u8; 10]).unwrap();
    list.fill(&part(30..40), &[4u8]).unwrap();
    list.copy(&part(20..40), &device.buffer_from(&[3u8; 9]).unwrap())
        .unwrap();
    assert_refused(buffer.to_vec::<u8>(), CAUSE);
    assert_refused(part(29..30).update(|_: &mut [u8]| ()), CAUSE);
    part(29..30).write(&[3u8]).unwrap();
    let expected = [0, 2, 3, 4].map(|byte| [byte; 10]);
    assert_eq!(buffer.to_vec::<[u8; 10]>().unwrap(), expected);
}

#[test]
fn a_subscriber_that_panics_fails_the_command_and_hangs_nobody() {
    static IS_ARMED: AtomicBool = AtomicBool::new(false);

    struct Panicking;

    impl<S: tracing::Subscriber> Layer<S> for Panicking {
        fn on_event(&self, _: &tracing::Event<'_>, _: Context<'_, S>) {
            assert!(!IS_ARMED.load(Ordering::SeqCst), "planted");
        }
    }

    if !is_child() {
        return drop(output_of(&mut this_test_again()));
    }
    tracing_subscriber::registry().with(Panicking).init();
    let device = Device::open_default().unwrap();
    let (buffer, done) = (device.buffer(1 << 20).unwrap(), Event::new());
    let mut list = device.list();
    list.fill(&buffer, &[1u8]).unwrap();
    list.signal(&done).unwrap();
    IS_ARMED.store(true, Ordering::SeqCst);
    let run = device.queue().unwrap().submit(&list).unwrap();
    assert_refused(done.wait_timeout(Duration::from_secs(60)), "planted");
    assert_refused(run.wait(), "planted");
}
