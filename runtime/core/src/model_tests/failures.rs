//! A failure is never reported as a success.

use super::*;

#[test]
fn a_fault_that_a_later_launch_finds_fails_the_work_that_caused_it() {
    model(300, |device| {
        let (queue, output) = (queue(device), Usage::new(()));
        let (faulty, done) = (script(Fate::Faults), event());
        let dependencies = Dependencies {
            uses: &[output.to(Access::Write)],
            ..signalling(&done)
        };
        let ticket = submit(&queue, &faulty, dependencies).unwrap();
        let waiter = thread::spawn(move || wait_somehow(|timeout| done.wait(timeout)));
        for _ in 0..2 {
            _ = submit(&queue, &script(Fate::Succeeds), Dependencies::default());
        }
        assert_eq!(wait_somehow(|timeout| ticket.wait(timeout)), Err(fault()));
        assert_eq!(waiter.join().unwrap(), Err(fault()));
        assert_eq!(output.to(Access::Read).on_host(|| ()), Err(fault()));
        assert_eq!(device.status(), Err(fault()));
    });
}

#[test]
fn a_refused_launch_spares_earlier_work_and_ends_only_with_what_it_started() {
    model(300, |device| {
        let queue = queue(device);
        let scripts = [Fate::Succeeds, Fate::IsRefused].map(script);
        let [good, refused] = [0, 1].map(|n| submit(&queue, &scripts[n], Dependencies::default()));
        let refused = refused.unwrap();
        assert_eq!(
            wait_somehow(|timeout| refused.wait(timeout)),
            Err(refusal())
        );
        assert!(scripts.iter().all(|script| script.has_ended.load(SeqCst)));
        assert_eq!(good.unwrap().wait(None), Ok(true));
        assert_eq!(device.status(), Ok(()));
    });
}

#[test]
fn a_device_waits_for_every_queue_though_one_has_failed() {
    model(200, |device| {
        let (failed, busy, slow) = (queue(device), queue(device), script(Fate::Succeeds));
        slow.is_stalled.store(true, SeqCst);
        submit(&failed, &script(Fate::IsRefused), Dependencies::default()).unwrap();
        submit(&busy, &slow, Dependencies::default()).unwrap();
        let stalled = Arc::clone(&slow);
        thread::spawn(move || stalled.is_stalled.store(false, SeqCst));
        assert_eq!(device.synchronize(), Err(refusal()));
        assert!(slow.has_ended.load(SeqCst));
    });
}

#[test]
fn another_queue_cannot_read_a_failed_write_whenever_it_fails() {
    model(300, |device| {
        let (data, reading) = (Usage::new(()), script(Fate::Succeeds));
        let (write, read) = ([data.to(Access::Write)], [data.to(Access::Read)]);
        let written = submit(&queue(device), &script(Fate::IsRefused), using(&write)).unwrap();
        if thread_rng().gen_bool(0.5) {
            written.wait(None).unwrap_err();
        }
        let read = submit(&queue(device), &reading, using(&read)).unwrap();
        assert_eq!(wait_somehow(|timeout| read.wait(timeout)), Err(refusal()));
        assert!(!reading.has_started.load(SeqCst));
    });
}

#[test]
fn a_failed_read_or_an_overwritten_write_fails_no_other_queue() {
    model(300, |device| {
        let (input, output) = (Usage::new(()), Usage::new(()));
        let uses = [input.to(Access::Read), output.to(Access::Write)];
        submit(&queue(device), &script(Fate::IsRefused), using(&uses)).unwrap();
        let other = queue(device);
        for (first, second) in [
            (Access::Write, Access::Overwrite),
            (Access::Read, Access::Read),
        ] {
            let uses = [input.to(first), output.to(second)];
            submit(&other, &script(Fate::Succeeds), using(&uses)).unwrap();
        }
        assert_eq!(wait_somehow(|timeout| other.wait(timeout)), Ok(()));
        assert_eq!(output.to(Access::Read).on_host(|| ()), Ok(()));
    });
}
