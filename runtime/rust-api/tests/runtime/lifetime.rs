use std::fs;
use std::thread;
use std::time::{Duration, Instant};

use zerun::Event;
use zerun_test_support::{full, output_of};

use super::*;

/// A number from `/proc/self/status`.
fn status(name: &str) -> u64 {
    let text = fs::read_to_string("/proc/self/status").unwrap();
    let mut words = text.split_whitespace().skip_while(|word| *word != name);
    words.nth(1).unwrap().parse().unwrap()
}

/// Gives other threads time to settle, on a busy machine too.
fn soon(mut holds: impl FnMut() -> bool) -> bool {
    (0..1000).any(|_| {
        thread::sleep(Duration::from_millis(20));
        holds()
    })
}

fn create_submit_and_destroy(device: &Device, round: usize) {
    let (values, copy) = (
        device.buffer(400_000).unwrap(),
        device.buffer(400_000).unwrap(),
    );
    let (mut list, done) = (device.list(), Event::timed());
    list.fill(&values, &[round as i32]).unwrap();
    if round.is_multiple_of(8) {
        let kernel = device
            .module(USER_KERNELS)
            .unwrap()
            .kernel("add_constant")
            .unwrap();
        // SAFETY: each work-item adds to its own element.
        unsafe { list.launch(&kernel.over([1000, 1, 1]).output(&values)) }.unwrap();
    }
    list.copy(&copy, &values).unwrap();
    list.signal(&done).unwrap();
    device.queue().unwrap().submit(&list).unwrap();
    drop((list, values));
    done.wait().unwrap();
    let ends = copy.view(|copy: &[i32]| [copy[999], copy[1000]]).unwrap();
    let first = round + usize::from(round.is_multiple_of(8));
    assert_eq!(ends, [first as i32, round as i32]);
}

#[test]
fn eight_busy_threads_leave_memory_and_threads_flat() {
    if !is_child() {
        return drop(output_of(&mut this_test_again()));
    }
    let device = Device::open_default().unwrap();
    let churn = || {
        let rounds = || (0..24).for_each(|round| create_submit_and_destroy(&device, round));
        thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(rounds))));
    };
    churn();
    let (warm_kib, warm_threads) = (status("RssAnon:"), status("Threads:"));
    let end = Instant::now() + Duration::from_secs(if full() { 60 } else { 0 });
    loop {
        // Each pass allocates 150 MB and starts 192 queues.
        churn();
        assert!(soon(|| status("Threads:") <= warm_threads));
        let kib = status("RssAnon:");
        assert!(kib < warm_kib + 32_000, "{warm_kib} KiB grew to {kib}");
        if Instant::now() > end {
            break;
        }
    }
}

#[test]
fn idle_threads_sleep() {
    if !is_child() {
        return drop(output_of(this_test_again().env("ZERUN_THREADS", "4")));
    }
    let mut list = cpu().immediate_list().unwrap();
    list.fill(&cpu().buffer(8 << 20).unwrap(), &[1u8]).unwrap();
    list.finish().unwrap();
    let never = Event::new();
    list.wait(&never).unwrap();
    // How long and how often each of zerun's threads has run.
    let run_times = || -> Vec<String> {
        let tasks = fs::read_dir("/proc/self/task")
            .unwrap()
            .map(|task| task.unwrap().path());
        let read = |path: std::path::PathBuf| fs::read_to_string(path).unwrap();
        let ours = tasks.filter(|task| read(task.join("comm")).starts_with("zerun-"));
        ours.map(|task| read(task.join("schedstat"))).collect()
    };
    assert!(
        soon(|| run_times().len() == 4),
        "the pool's three, and the queue's"
    );
    let mut before = Vec::new();
    assert!(soon(
        || std::mem::replace(&mut before, run_times()) == before
    ));
}

#[test]
fn a_process_exits_with_work_in_flight() {
    if !is_child() {
        return (0..5).for_each(|_| drop(output_of(&mut this_test_again())));
    }
    let device = Device::open_default().unwrap();
    let (buffer, started) = (device.buffer(32 << 20).unwrap(), Event::new());
    let (mut list, queue) = (device.list(), device.queue().unwrap());
    list.signal(&started).unwrap();
    (0..100).for_each(|_| list.fill(&buffer, &[1u8]).unwrap());
    let never = Event::new();
    list.wait(&never).unwrap();
    let never_ends = queue.submit(&list).unwrap();
    assert!(started.wait_timeout(Duration::from_secs(60)).unwrap());
    assert!(!never_ends.is_done().unwrap());
    std::mem::forget(never);
}

#[test]
fn queues_whose_events_are_gone_leave_no_threads() {
    if !is_child() {
        return drop(output_of(&mut this_test_again()));
    }
    let device = Device::open_default().unwrap();
    let give_up_early = || {
        let (mut list, gate) = (device.immediate_list().unwrap(), Event::new());
        let buffer = device.buffer(1 << 20).unwrap();
        list.wait(&gate).unwrap();
        list.fill(&buffer, &[1u8]).unwrap();
        buffer
    };
    let cause = "event that was destroyed before it was signalled";
    assert_refused(give_up_early().to_vec::<u8>(), cause);
    let threads = status("Threads:");
    (0..20).for_each(|_| drop(give_up_early()));
    assert!(soon(|| status("Threads:") <= threads));
}

#[test]
fn a_hundred_thousand_large_buffers_can_be_live() {
    if !is_child() {
        return drop(output_of(&mut this_test_again()));
    }
    let mut buffers: Vec<_> = (0..100_000).map(|_| cpu().buffer(256 << 10).ok()).collect();
    assert!(buffers.iter().all(Option::is_some));
    // Holes between the others must not use up the process's mappings either.
    buffers.iter_mut().step_by(2).for_each(|hole| *hole = None);
    fill_and_check(&cpu(), 256 << 10);
    assert!(status("RssAnon:") < 1 << 20, "zeros need not be touched");
}

#[test]
fn a_forked_child_gets_errors_and_can_drop_everything() {
    if !is_child() {
        return drop(output_of(&mut this_test_again()));
    }
    let device = Device::open_default().unwrap();
    let (mut list, gate) = (device.immediate_list().unwrap(), Event::new());
    let buffer = device.buffer(1 << 20).unwrap();
    list.wait(&gate).unwrap();
    list.fill(&buffer, &[1u8]).unwrap();
    // SAFETY: the child calls only zerun, and ends without running exit handlers.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(30);
            gate.signal();
            let results = [
                list.finish(),
                list.fill(&buffer, &[2u8]),
                gate.wait(),
                buffer.to_vec::<u8>().map(drop),
                device.buffer(1).map(drop),
                device.queue().and_then(|queue| queue.run(&device.list())),
                device.module(USER_KERNELS).map(drop),
                Device::open_default().map(drop),
            ];
            drop((list, gate, buffer, device));
            let is_refused =
                |r: &Result<()>| r.as_ref().is_err_and(|e| e.to_string().contains("fork"));
            libc::_exit((!results.iter().all(is_refused)).into());
        }
        let mut status = -1;
        libc::waitpid(child, &mut status, 0);
        assert_eq!(status, 0);
    }
    gate.signal();
    assert_eq!(buffer.to_vec::<u8>().unwrap(), [1; 1 << 20]);
}
