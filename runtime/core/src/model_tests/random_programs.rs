//! Random commands on several queues, with several threads waiting for them.

use super::*;

const ACCESSES: [Access; 3] = [Access::Read, Access::Write, Access::Overwrite];

/// A command that was submitted.
#[derive(Clone)]
struct Submitted {
    script: Arc<Script>,
    queue: usize,
    /// Of the one resource.
    access: Option<Access>,
    signal: Option<Event>,
    ticket: Ticket,
}

fn chance(probability: f64) -> bool {
    thread_rng().gen_bool(probability)
}

fn pick<T: Clone>(choices: &[T]) -> T {
    choices[thread_rng().gen_range(0..choices.len())].clone()
}

/// A script that checks, as it starts, that the work which must come first has ended.
fn script_after(must_have_succeeded: Vec<Submitted>, must_be_retired: Vec<Ticket>) -> Arc<Script> {
    let on_start = move || {
        for earlier in &must_have_succeeded {
            assert!(earlier.script.has_ended.load(SeqCst));
            assert_eq!(earlier.script.fate, Fate::Succeeds);
        }
        assert!(must_be_retired.iter().all(Ticket::has_ended));
    };
    Arc::new(Script {
        fate: if chance(0.2) {
            pick(&[Fate::Faults, Fate::Traps, Fate::IsRefused])
        } else {
            Fate::Succeeds
        },
        blocks: chance(0.15),
        on_start: Some(Box::new(on_start)),
        ..Script::default()
    })
}

/// Commands wait only for events of earlier ones, so no program deadlocks by itself. With `events`
/// off no queue stalls, and conflicting commands must keep the order of submission.
fn submit_random(
    queues: &[Queue],
    resource: &Usage,
    events: bool,
    earlier: &[Submitted],
) -> Option<Submitted> {
    let queue = thread_rng().gen_range(0..queues.len());
    let access = chance(0.6).then(|| pick(&ACCESSES));
    let signal = chance(0.6).then(|| {
        Event::new(EventOptions {
            counter_based: chance(0.3),
            timestamps: chance(0.2),
        })
    });
    let is_awaited = |other: &&Submitted| events && other.signal.is_some() && chance(0.4);
    let awaited: Vec<_> = earlier.iter().filter(is_awaited).cloned().collect();
    let waits: Vec<_> = awaited.iter().flat_map(|one| one.signal.clone()).collect();

    let elsewhere = |other: &Submitted| other.queue != queue;
    let conflicts = |other: &&Submitted| match (access, other.access) {
        (Some(ours), Some(theirs)) => [ours, theirs] != [Access::Read; 2],
        _ => false,
    };
    let rivals = earlier
        .iter()
        .filter(|o| !events && elsewhere(o))
        .filter(conflicts);
    let script = script_after(
        awaited.into_iter().filter(elsewhere).collect(),
        rivals
            .map(|conflicting| conflicting.ticket.clone())
            .collect(),
    );
    let uses = Vec::from_iter(access.map(|access| resource.to(access)));
    let dependencies = Dependencies {
        waits: &waits,
        signal: signal.as_ref(),
        uses: &uses,
        ..Dependencies::default()
    };
    // A queue that has failed takes nothing more.
    let ticket = submit(&queues[queue], &script, dependencies).ok()?;
    Some(Submitted {
        script,
        queue,
        access,
        signal,
        ticket,
    })
}

/// Waits for a command through its event or its ticket, and checks that the two agree.
fn outcome_of(command: &Submitted) -> Result<()> {
    let outcome = match &command.signal {
        Some(event) if chance(0.5) => wait_somehow(|timeout| event.wait(timeout)),
        _ => wait_somehow(|timeout| command.ticket.wait(timeout)),
    };
    let expected = outcome.clone().map(|()| true);
    assert_eq!(command.ticket.wait(Some(Duration::ZERO)), expected);
    if let Some(event) = &command.signal {
        assert_eq!(event.wait(Some(Duration::ZERO)), expected);
    }
    match &outcome {
        Ok(()) => {
            assert!(command.script.has_ended.load(SeqCst));
            assert_eq!(command.script.fate, Fate::Succeeds);
        }
        // An assertion in a script comes back as an error too.
        Err(error) => assert!(
            [fault(), scripted::trap(), refusal()].contains(error),
            "{error}"
        ),
    }
    outcome
}

#[test]
fn success_is_true_and_final_and_dependencies_hold() {
    model(1000, |device| {
        let queues: Vec<_> = (0..pick(&[1, 2, 3])).map(|_| queue(device)).collect();
        let (resource, events) = (Usage::new(()), chance(0.6));
        let (mut commands, mut waiters) = (Vec::new(), Vec::new());
        for _ in 0..6 {
            let Some(command) = submit_random(&queues, &resource, events, &commands) else {
                continue;
            };
            commands.push(command.clone());
            if chance(0.4) {
                waiters.push(thread::spawn(move || (outcome_of(&command), command)));
            }
        }
        drop(queues);
        let on_host = resource.to(Access::Read).on_host(|| ());
        let outcomes: Vec<_> = commands.iter().map(outcome_of).collect();
        for waiter in waiters {
            let (seen, command) = waiter.join().unwrap();
            assert_eq!(outcome_of(&command), seen);
        }

        if commands.iter().all(|one| one.script.fate == Fate::Succeeds) {
            assert!(outcomes.iter().all(Result::is_ok));
        }
        let mut writes = commands.iter().zip(&outcomes);
        let last_write = writes.rfind(|(one, _)| one.access.is_some_and(|a| a != Access::Read));
        if !events {
            assert_eq!(on_host.is_ok(), last_write.is_none_or(|(_, it)| it.is_ok()));
        }
    });
}
