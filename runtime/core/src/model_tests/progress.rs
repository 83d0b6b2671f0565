//! Nothing hangs or stays alive for ever.

use super::*;
use crate::resources::PendingWork;
use crate::sync::Mutex;

#[test]
fn work_runs_though_its_waiter_has_left() {
    model(400, |device| {
        let (queue, gate, first_done) = (queue(device), event(), event());
        let scripts = [Fate::Succeeds; 3].map(script);
        submit(&queue, &scripts[0], signalling(&first_done)).unwrap();
        submit(&queue, &scripts[1], Dependencies::default()).unwrap();
        submit(&queue, &scripts[2], after(&gate)).unwrap();
        thread::spawn(move || gate.signal());
        wait_somehow(|timeout| first_done.wait(timeout)).unwrap();
        idle_until(|| scripts[2].has_ended.load(SeqCst));
    });
}

#[test]
fn a_host_function_may_need_a_lock_that_is_held_while_submitting_and_waiting_for_earlier_work() {
    model(300, |device| {
        let (queue, earlier, calls) = (queue(device), event(), Arc::new(Mutex::new(0)));
        let counter = Arc::clone(&calls);
        let count = move || {
            *counter.lock() += 1;
            Ok(())
        };
        let held = calls.lock();
        submit(&queue, &script(Fate::Succeeds), signalling(&earlier)).unwrap();
        let mut list = List::immediate(&queue);
        list.append_call(count, Dependencies::default()).unwrap();
        wait_somehow(|timeout| earlier.wait(timeout)).unwrap();
        list.append_barrier(Dependencies::default()).unwrap();
        for timeout in [Duration::ZERO, Duration::from_secs(1)] {
            assert_eq!(queue.wait(Some(timeout)), Ok(false));
        }
        drop(held);
        wait_somehow(|timeout| queue.wait(timeout)).unwrap();
        assert_eq!(*calls.lock(), 1);
    });
}

#[test]
fn submitting_and_polling_wait_neither_for_a_kernel_that_prints_nor_for_a_failure() {
    model(200, |device| {
        let (queue, gone) = (queue(device), event());
        let slow = Arc::new(Script {
            blocks: thread_rng().gen_bool(0.5),
            ..Script::default()
        });
        slow.is_stalled.store(true, SeqCst);
        submit(&queue, &slow, Dependencies::default()).unwrap();
        submit(&queue, &script(Fate::Succeeds), after(&gone)).unwrap();
        drop(gone);
        assert_eq!(queue.wait(Some(Duration::ZERO)), Ok(false));
        slow.is_stalled.store(false, SeqCst);
        assert_lacks_its_event(&queue);
    });
}

#[track_caller]
fn assert_lacks_its_event(queue: &Queue) {
    let error = wait_somehow(|timeout| queue.wait(timeout)).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("destroyed before it was signalled")
    );
}

#[test]
fn queues_that_wait_for_an_event_that_is_gone_end_and_release_what_they_hold() {
    model(300, |device| {
        let (gone, next, resource) = (event(), event(), Arc::new(()));
        let (never, uses) = (
            script(Fate::Succeeds),
            [Usage::new(resource.clone()).to(Access::Read)],
        );
        let dependencies = Dependencies {
            signal: Some(&next),
            uses: &uses,
            ..after(&gone)
        };
        submit(&queue(device), &never, dependencies).unwrap();
        let dependent = queue(device);
        submit(&dependent, &never, after(&next)).unwrap();
        drop((gone, next, uses));
        idle_until(|| Arc::strong_count(&resource) == 1);
        assert_lacks_its_event(&dependent);
        assert!(!never.has_started.load(SeqCst));
    });
}

#[test]
fn a_recorded_list_that_could_signal_an_event_keeps_it() {
    model(200, |device| {
        let (waiting, later, mut list) = (queue(device), event(), List::recorded(device));
        list.append_barrier(signalling(&later)).unwrap();
        submit(&waiting, &script(Fate::Succeeds), after(&later)).unwrap();
        drop(later);
        assert_eq!(waiting.wait(Some(Duration::from_secs(1))), Ok(false));
        if thread_rng().gen_bool(0.5) {
            drop(list);
            return assert_lacks_its_event(&waiting);
        }
        queue(device).submit(&[&list], None).unwrap();
        drop(list);
        wait_somehow(|timeout| waiting.wait(timeout)).unwrap();
    });
}

/// Queues that pass a turn round a ring, whose events are all dropped once it is submitted.
fn ring(device: &Device, has_first_turn: bool) -> Vec<Queue> {
    let turns: Vec<_> = (0..thread_rng().gen_range(1..=3))
        .map(|_| event())
        .collect();
    let submit_turns = |place: usize| {
        let (queue, mut list) = (queue(device), List::recorded(device));
        list.append_barrier(after(&turns[place])).unwrap();
        list.append_reset(&turns[place]).unwrap();
        let next = &turns[(place + 1) % turns.len()];
        list.append_barrier(signalling(next)).unwrap();
        queue.submit(&[&list; 3], None).unwrap();
        queue
    };
    let queues = (0..turns.len()).map(submit_turns).collect();
    if has_first_turn {
        turns[0].signal();
    }
    queues
}

#[test]
fn queues_that_wait_only_for_each_other_end_once_their_events_are_gone() {
    model(200, |device| {
        ring(device, false).iter().for_each(assert_lacks_its_event);
    });
}

#[test]
fn queues_that_can_still_signal_each_other_go_on_without_their_events() {
    model(400, |device| {
        for queue in ring(device, true) {
            wait_somehow(|timeout| queue.wait(timeout)).unwrap();
        }
    });
}

/// The last queue may see the middle one stalled, and then its event reset with no signal to come.
#[test]
fn a_chain_of_queues_that_reset_their_events_is_not_taken_for_a_deadlock() {
    model(500, |device| {
        let [first, middle, last] = [(); 3].map(|()| queue(device));
        let (to_middle, to_last, slow) = (event(), event(), script(Fate::Succeeds));
        slow.is_stalled.store(true, SeqCst);
        submit(&first, &slow, signalling(&to_middle)).unwrap();
        let mut list = List::immediate(&middle);
        list.append_barrier(after(&to_middle)).unwrap();
        list.append_reset(&to_middle).unwrap();
        submit(&middle, &script(Fate::Succeeds), signalling(&to_last)).unwrap();
        submit(&last, &script(Fate::Succeeds), after(&to_last)).unwrap();
        drop((to_middle, to_last));
        slow.is_stalled.store(false, SeqCst);
        wait_somehow(|timeout| last.wait(timeout)).unwrap();
    });
}

#[test]
fn a_conflicting_command_goes_ahead_to_signal_the_event_of_an_earlier_one() {
    model(300, |device| {
        let (gate, uses) = (event(), [Usage::new(()).to(Access::Write)]);
        let (first, second) = (queue(device), queue(device));
        let [earlier, later] = [after(&gate), signalling(&gate)].map(|events| Dependencies {
            uses: &uses,
            ..events
        });
        submit(&first, &script(Fate::Succeeds), Dependencies::default()).unwrap();
        let last = script(Fate::Succeeds);
        submit(&first, &last, earlier).unwrap();
        submit(&second, &script(Fate::Succeeds), later).unwrap();
        idle_until(|| last.has_ended.load(SeqCst));
    });
}

#[test]
fn a_kept_value_outlives_the_work_of_every_queue_and_no_more() {
    struct Kept([Arc<Script>; 2]);

    impl Drop for Kept {
        fn drop(&mut self) {
            assert!(self.0.iter().all(|script| script.has_ended.load(SeqCst)));
        }
    }

    model(200, |device| {
        let kept = Arc::new(Kept([Fate::Succeeds, Fate::IsRefused].map(script)));
        let (queues, gate) = ([queue(device), queue(device)], event());
        for (queue, script) in queues.iter().zip(&kept.0) {
            submit(queue, script, Dependencies::default()).unwrap();
            queue.scheduler().keep(kept.clone());
        }
        submit(&queues[0], &script(Fate::Succeeds), after(&gate)).unwrap();
        let scripts = kept.0.clone();
        drop(kept);
        idle_until(|| scripts.iter().all(|script| Arc::strong_count(script) == 1));
        gate.signal();
    });
}
