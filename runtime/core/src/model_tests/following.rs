//! Queues of one device that wait for each other on their streams.

use super::*;

fn two_queues() -> [Queue; 2] {
    let device = Device::new(DeviceId::CPU, scripted::following_backend());
    [queue(&device), queue(&device)]
}

#[test]
fn a_follower_starts_early_but_ends_later_and_shares_a_failure() {
    model(300, |_| {
        let ([first, second], done) = (two_queues(), event());
        let fate = [Fate::Succeeds, Fate::Traps][thread_rng().gen_range(0..2)];
        let (leader, follower) = (script(fate), script(Fate::Succeeds));
        leader.is_stalled.store(true, SeqCst);
        submit(&first, &leader, signalling(&done)).unwrap();
        idle_until(|| done.state().current().coming_change().is_some());
        let ticket = submit(&second, &follower, after(&done)).unwrap();
        idle_until(|| follower.has_started.load(SeqCst));
        assert_eq!(ticket.wait(Some(Duration::ZERO)), Ok(false));

        leader.is_stalled.store(false, SeqCst);
        let outcome = wait_somehow(|timeout| ticket.wait(timeout));
        assert_eq!(outcome.is_ok(), fate == Fate::Succeeds);
        assert_eq!(
            done.state().current().outcome().map(|it| it.map(drop)),
            Some(outcome)
        );
    });
}

/// The event still shows its old signal when the second queue's wait for it could start.
#[test]
fn a_follower_sees_the_resets_that_came_before_what_it_follows() {
    model(300, |_| {
        let ([first, second], [reused, done]) = (two_queues(), [event(), event()]);
        reused.signal();
        let (slow, last) = (script(Fate::Succeeds), script(Fate::Succeeds));
        slow.is_stalled.store(true, SeqCst);
        submit(&first, &slow, Dependencies::default()).unwrap();
        let mut list = List::immediate(&first);
        list.append_reset(&reused).unwrap();
        list.append_barrier(signalling(&done)).unwrap();
        List::immediate(&second)
            .append_barrier(after(&done))
            .unwrap();
        let ticket = submit(&second, &last, after(&reused)).unwrap();

        slow.is_stalled.store(false, SeqCst);
        wait_somehow(|timeout| done.wait(timeout)).unwrap();
        assert!(!last.has_started.load(SeqCst));
        reused.signal();
        wait_somehow(|timeout| ticket.wait(timeout)).unwrap();
    });
}
