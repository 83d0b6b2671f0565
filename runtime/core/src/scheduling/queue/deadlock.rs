//! Finds waits that can never end because their events are gone.
//!
//! A signal is *orphaned* once only steps that are already submitted can set it. It is never set if
//! each of those lies behind a stall on another such signal, which includes that there is none.
//! A queue looks whenever it stalls, and orphaning a signal wakes the queues that are stalled on
//! it, so whichever change completes a deadlock is followed by a look.

use std::sync::Arc;

use crate::scheduling::Ticket;
use crate::scheduling::signal::Signal;

pub(super) fn can_never_be_set(signal: &Arc<Signal>) -> bool {
    let mut signals = vec![Arc::clone(signal)];
    let mut stalled_steps: Vec<Ticket> = Vec::new();
    let mut next = 0;
    while let Some(signal) = signals.get(next) {
        let Some(sources) = signal.last_sources() else {
            return false;
        };
        for source in sources {
            let Some((step, awaited)) = source.stall() else {
                return false;
            };
            if !stalled_steps.iter().any(|known| known.shares_queue(&step)) {
                stalled_steps.push(step);
                signals.push(awaited);
            }
        }
        next += 1;
    }
    // The queues were seen one after another. If none has moved since, they all stood still while
    // the signals were read again, and nothing else can set those.
    signals.iter().all(|signal| !signal.is_set())
        && stalled_steps.iter().all(|step| step.stall().is_some())
}
