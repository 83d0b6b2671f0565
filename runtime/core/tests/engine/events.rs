use std::sync::mpsc;

use zerun_core::{EventOptions, now};

use super::*;

fn event() -> Event {
    Event::new(EventOptions::default())
}

#[test]
fn work_runs_though_nobody_waits_for_it() {
    let (queue, mut list) = immediate();
    let (sender, receiver) = mpsc::channel();
    // The pauses let the queue's thread nap, and fall asleep.
    for pause_us in [0, 0, 100, 3000, 0] {
        let sender = sender.clone();
        let send = move || {
            sender.send(()).unwrap();
            Ok(())
        };
        list.append_call(send, Dependencies::default()).unwrap();
        receiver.recv_timeout(PATIENTLY.unwrap()).unwrap();
        std::thread::sleep(Duration::from_micros(pause_us));
    }
    assert!(queue.wait(PATIENTLY).unwrap());
}

#[test]
fn work_outlives_its_queue_and_list() {
    let (gate, done, counter) = (event(), event(), Counter::default());
    let (queue, mut list) = immediate();
    counter.append_to(&mut list, after(&gate));
    list.append_barrier(signalling(&done)).unwrap();
    drop((queue, list));
    gate.signal();
    assert!(done.wait(PATIENTLY).unwrap());
    assert_eq!(counter.get(), 1);
}

#[test]
fn a_reset_in_a_list_closes_the_event_for_later_waits() {
    let (gate, counter) = (event(), Counter::default());
    let (queue, mut list) = immediate();
    gate.signal();
    list.append_reset(&gate).unwrap();
    counter.append_to(&mut list, after(&gate));
    while gate.wait(ASK).unwrap() {
        std::thread::yield_now();
    }
    assert!(!queue.wait(BRIEFLY).unwrap());
    assert_eq!(counter.get(), 0);
    gate.signal();
    assert!(queue.wait(None).unwrap());
    assert_eq!(counter.get(), 1);
}

#[test]
fn two_queues_hand_a_turn_back_and_forth() {
    const TURNS: u32 = 300;
    let (turns, counter) = ([event(), event()], Counter::default());
    let queues = [0, 1].map(|side| {
        let mut list = List::recorded(&device());
        let counter = counter.clone();
        let take_turn = move || {
            assert_eq!(counter.0.fetch_add(1, Ordering::SeqCst) % 2, side as u32);
            Ok(())
        };
        list.append_call(take_turn, after(&turns[side])).unwrap();
        list.append_reset(&turns[side]).unwrap();
        list.append_barrier(signalling(&turns[1 - side])).unwrap();
        let queue = Queue::new(&device()).unwrap();
        queue.submit(&[&list; TURNS as usize], None).unwrap();
        queue
    });
    turns[0].signal();
    assert!(queues[1].wait(PATIENTLY).unwrap());
    assert_eq!(counter.get(), 2 * TURNS);
}

#[test]
fn a_counter_based_wait_binds_to_the_latest_signal_before_it() {
    let counting = Event::new(EventOptions {
        counter_based: true,
        ..EventOptions::default()
    });
    assert!(counting.wait(ASK).unwrap(), "it starts out signalled");
    let gates = [event(), event()];
    let ((_, mut producer), (consumed, mut consumer)) = (immediate(), immediate());
    let mut signal_after = |gate| {
        let signal = Some(&counting);
        producer
            .append_barrier(Dependencies {
                signal,
                ..after(gate)
            })
            .unwrap();
    };
    signal_after(&gates[0]);
    consumer.append_barrier(after(&counting)).unwrap();
    signal_after(&gates[1]);
    assert!(!consumed.wait(BRIEFLY).unwrap());

    gates[0].signal();
    assert!(consumed.wait(PATIENTLY).unwrap());
    assert!(
        !counting.wait(BRIEFLY).unwrap(),
        "the second signal armed it afresh"
    );
    gates[1].signal();
    assert!(counting.wait(PATIENTLY).unwrap());
}

#[test]
fn a_fence_and_its_queue_agree() {
    let (queue, fence) = (Queue::new(&device()).unwrap(), event());
    let (mut list, counter) = (List::recorded(&device()), Counter::default());
    counter.append_to(&mut list, Dependencies::default());
    for run in 1..=300 {
        fence.reset();
        queue.submit(&[&list], Some(&fence)).unwrap();
        let timeout = if run % 4 < 2 { None } else { PATIENTLY };
        if run % 2 == 0 {
            assert!(fence.wait(timeout).unwrap() && queue.wait(ASK).unwrap());
        } else {
            assert!(queue.wait(timeout).unwrap() && fence.wait(ASK).unwrap());
        }
        assert_eq!(counter.get(), run);
    }
}

#[test]
fn timestamps_are_on_the_hosts_clock() {
    let timed = Event::new(EventOptions {
        timestamps: true,
        ..EventOptions::default()
    });
    let (_, mut list) = immediate();
    assert_eq!(timed.times(), Ok(None));
    let before = now();
    list.append_barrier(signalling(&timed)).unwrap();
    timed.wait(None).unwrap();
    let times = timed.times().unwrap().unwrap();
    assert!([before, times.start_ns, times.end_ns, now()].is_sorted());
    timed.reset();
    assert_eq!(timed.times(), Ok(None));
}

#[test]
fn any_number_of_commands_can_wait_for_the_host() {
    let (gate, counter) = (event(), Counter::default());
    let (queue, mut list) = immediate();
    list.append_barrier(after(&gate)).unwrap();
    (0..10_000).for_each(|_| counter.append_to(&mut list, Dependencies::default()));
    gate.signal();
    queue.wait(None).unwrap();
    assert_eq!(counter.get(), 10_000);
}
