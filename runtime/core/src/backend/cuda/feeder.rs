//! A thread that makes a stream's calls to the driver during a burst of launches.
//!
//! A launch costs as much in the driver as in SYCL and zerun together, so two threads nearly halve
//! its time. Waking the thread takes longer than many launches, so it gets work only while it is awake.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::error::{Error, Result};
use crate::process::{contain_panic, spin_for, threads};

/// A burst is so many launches in a row, with no wait and at most [`LONGEST_GAP`] apart on average.
const BURST: u32 = 16;
const LONGEST_GAP: Duration = Duration::from_micros(25);
/// With fewer, the thread would often wait for a core.
const LEAST_CORES: usize = 4;
const STACK_BYTES: usize = 1 << 20;

/// What the thread does.
pub(super) trait Sink: Send + 'static {
    type Item: Send + 'static;

    /// It fails only once all earlier work has ended. Later items are dropped.
    fn feed(&mut self, item: Self::Item) -> Result<()>;

    /// Called after each item, and often while the thread is awake.
    fn poll(&mut self);
}

pub(super) struct Feeder<S: Sink> {
    /// None only wakes the thread.
    items: Sender<Option<S::Item>>,
    unstarted: Mutex<Option<Unstarted<S>>>,
    sent: AtomicU64,
    /// The launches in a row, and when the first of them came.
    streak: Mutex<(u32, Instant)>,
    progress: Arc<Progress>,
}

type Unstarted<S> = (S, Receiver<Option<<S as Sink>::Item>>);

#[derive(Default)]
struct Progress {
    fed: OwnLine<AtomicU64>,
    is_awake: AtomicBool,
    failure: OnceLock<Error>,
}

#[derive(Default)]
#[repr(align(128))]
struct OwnLine<T>(T);

impl<S: Sink> Feeder<S> {
    pub fn new(sink: S) -> Self {
        let (items, receiver) = channel();
        Self {
            items,
            unstarted: Mutex::new(Some((sink, receiver))),
            sent: AtomicU64::new(0),
            streak: Mutex::new((0, Instant::now())),
            progress: Arc::default(),
        }
    }

    /// Counts a launch, and tells whether to [send](Self::send) it.
    pub fn wants_launch(&self) -> bool {
        static HAS_CORES: LazyLock<bool> = LazyLock::new(|| {
            std::thread::available_parallelism().is_ok_and(|cores| cores.get() >= LEAST_CORES)
        });
        let (count, start) = &mut *self.streak.lock();
        match *count {
            0 => *start = Instant::now(),
            BURST.. if self.is_awake() => return true,
            BURST if start.elapsed() < BURST * LONGEST_GAP && *HAS_CORES => self.wake(),
            _ => {}
        }
        // The thread has some time to wake, before the next streak is timed.
        *count = (*count + 1) % (3 * BURST);
        false
    }

    fn wake(&self) {
        _ = self.items.send(None);
        if let Some((sink, items)) = self.unstarted.lock().take() {
            let progress = Arc::clone(&self.progress);
            // Without the thread, nothing is ever sent.
            _ = threads::spawn("zerun-feeder", STACK_BYTES, move || {
                progress.serve(sink, &items)
            });
        }
    }

    pub fn is_awake(&self) -> bool {
        self.progress.is_awake.load(Ordering::Acquire)
    }

    /// The thread must have been awake.
    pub fn send(&self, item: S::Item) {
        self.sent.fetch_add(1, Ordering::AcqRel);
        _ = self.items.send(Some(item));
    }

    /// Whether the driver has been given all that was sent so far.
    pub fn catch_up(&self, block: bool) -> Result<bool> {
        let (sent, progress) = (self.sent.load(Ordering::Acquire), &self.progress);
        let has_caught_up = || progress.fed.0.load(Ordering::Acquire) >= sent;
        if !block && !has_caught_up() {
            return Ok(false);
        }
        // It is behind for long only if the driver's own queue is full.
        while !spin_for(40 * LONGEST_GAP, has_caught_up) {
            std::thread::sleep(LONGEST_GAP);
        }
        progress.failure.get().cloned().map_or(Ok(true), Err)
    }

    /// A launch that is waited for at once is better made on its own thread.
    pub fn end_burst(&self) {
        self.streak.lock().0 = 0;
    }
}

impl Progress {
    fn serve<S: Sink>(&self, sink: S, items: &Receiver<Option<S::Item>>) {
        let sink = RefCell::new(sink);
        while let Ok(first) = items.recv() {
            self.is_awake.store(true, Ordering::Release);
            let next = Cell::new(Some(first));
            while let Some(message) = next.take() {
                if let Some(item) = message {
                    self.feed(&mut *sink.borrow_mut(), item);
                }
                spin_for(8 * LONGEST_GAP, || {
                    sink.borrow_mut().poll();
                    items.try_recv().map(|it| next.set(Some(it))).is_ok()
                });
            }
            self.is_awake.store(false, Ordering::Release);
        }
    }

    fn feed<S: Sink>(&self, sink: &mut S, item: S::Item) {
        if self.failure.get().is_none() {
            let lost = |text| Err(Error::DeviceLost(format!("a launch panicked: {text}")));
            if let Err(error) = contain_panic(|| sink.feed(item)).unwrap_or_else(lost) {
                _ = self.failure.set(error);
            }
        }
        self.fed.0.fetch_add(1, Ordering::Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::invalid;

    /// Passes each number on, but fails at zero.
    impl Sink for Sender<u32> {
        type Item = u32;

        fn feed(&mut self, number: u32) -> Result<()> {
            (number > 0)
                .then(|| self.send(number).unwrap())
                .ok_or_else(|| invalid!("zero"))
        }

        fn poll(&mut self) {}
    }

    #[test]
    fn items_arrive_in_order_whether_or_not_the_thread_has_dozed_off_and_a_failure_lasts() {
        let (sink, arrived) = channel();
        let feeder = Feeder::new(sink);
        assert_eq!(feeder.catch_up(false), Ok(true));
        feeder.wake();
        for round in 0..20 {
            (1..=100).for_each(|number| feeder.send(number));
            assert_eq!(feeder.catch_up(true), Ok(true));
            assert!(arrived.try_iter().eq(1..=100));
            while round % 2 == 0 && feeder.is_awake() {
                std::thread::yield_now();
            }
        }
        [7, 0, 8].into_iter().for_each(|number| feeder.send(number));
        for block in [true, false] {
            assert_eq!(feeder.catch_up(block), Err(invalid!("zero")));
        }
        drop(feeder);
        assert!(arrived.iter().eq([7]), "the thread ends with the feeder");
    }

    #[test]
    fn launches_that_are_waited_for_never_start_the_thread() {
        let feeder = Feeder::new(channel::<u32>().0);
        for _ in 0..100 {
            assert!((0..BURST).all(|_| !feeder.wants_launch()));
            feeder.end_burst();
        }
        assert!(feeder.unstarted.lock().is_some());
    }
}
