//! Events that several processes signal and wait for.
//!
//! Their states lie in a shared file. Whoever signals one wakes a thread in each process, which
//! passes that on to the threads and queues that wait there.

use std::collections::BTreeSet;
use std::fs::File;
use std::os::fd::AsFd;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rustix::thread::futex;

use super::signal::{Outcome, Signal};
use super::{Event, EventOptions};
use crate::error::{Error, Result, invalid};
use crate::process::{Backing, Interval, Pages, anonymous_file, fork, raw_lead, threads};

const WATCHER_STACK_BYTES: usize = 256 << 10;

/// A pool of such events.
pub struct SharedEvents {
    board: Arc<Board>,
    /// None if it was opened: only the pool's maker can share it.
    file: Option<File>,
    /// The indices at which events were made, if the pool was made here.
    used: Mutex<BTreeSet<u32>>,
    /// Whether the thread that passes signals on has been started.
    is_watched: Mutex<bool>,
}

/// The mapped file: a record whose state counts all signals, and then one for each event.
struct Board {
    pages: Pages,
    signals: Mutex<Vec<Weak<Signal>>>,
    /// Whether the pool is gone. The watcher stays until its events are too.
    is_closed: AtomicBool,
}

#[repr(C)]
struct Record {
    state: AtomicU32,
    start_ns: AtomicU64,
    end_ns: AtomicU64,
    /// Noted once, so that all processes convert the times alike.
    raw_lead_ns: AtomicU64,
}

const RECORD_BYTES: u64 = size_of::<Record>() as u64;
const CLEAR: u32 = 0;
const SET: u32 = 1;
const TIMED: u32 = 2;
const FAILED: u32 = 3;

/// One event's record.
pub(super) struct SharedState {
    board: Arc<Board>,
    index: u32,
}

impl SharedEvents {
    pub fn new(count: u32) -> Result<Self> {
        let file =
            anonymous_file(file_bytes(count)).map_err(Error::system("making shared events"))?;
        let mut pool = Self::map(&file, count)?;
        pool.file = Some(file);
        Ok(pool)
    }

    /// Opens the [file](SharedEvents::share) of a pool of so many events.
    pub fn open(file: &File, count: u32) -> Result<Self> {
        let pool = Self::map(file, count)?;
        pool.watch().map(|()| pool)
    }

    fn map(file: &File, count: u32) -> Result<Self> {
        let failed = Error::system("mapping shared events");
        if file.metadata().map_err(failed)?.len() != file_bytes(count) {
            return Err(invalid!("the file is not that of a pool of {count} events"));
        }
        let board = Arc::new(Board {
            pages: Pages::reserve(None, file_bytes(count)).map_err(failed)?,
            signals: Mutex::default(),
            is_closed: AtomicBool::new(false),
        });
        // SAFETY: the pages are new.
        unsafe { board.pages.replace(Backing::File(file.as_fd(), 0)) }.map_err(failed)?;
        Ok(Self {
            board,
            file: None,
            used: Mutex::default(),
            is_watched: Mutex::default(),
        })
    }

    /// What another process needs to open the pool.
    pub fn share(&self) -> Result<&File> {
        let file = self.file.as_ref();
        let file = file
            .ok_or_else(|| invalid!("only the process that made a pool of events can share it"))?;
        self.watch().map(|()| file)
    }

    /// It keeps the state that others have given it, unless it replaces an earlier event of the maker's.
    pub fn event(&self, index: u32, timestamps: bool) -> Result<Event> {
        fork::check()?;
        if file_bytes(index) >= self.board.pages.bytes {
            return Err(invalid!("the pool has no event {index}"));
        }
        let board = Arc::clone(&self.board);
        let state = SharedState { board, index };
        if self.file.is_some() && !self.used.lock().insert(index) {
            state.write(None);
        }
        let signal = Arc::new(Signal::shared(state));
        let mut signals = self.board.signals.lock();
        if signals.len() == signals.capacity() {
            signals.retain(|signal| signal.strong_count() > 0);
        }
        signals.push(Arc::downgrade(&signal));
        let counter_based = false;
        Ok(Event::with_signal(
            EventOptions {
                timestamps,
                counter_based,
            },
            signal,
        ))
    }

    fn watch(&self) -> Result<()> {
        fork::check()?;
        let (mut is_watched, board) = (self.is_watched.lock(), Arc::clone(&self.board));
        if !*is_watched {
            threads::spawn(threads::WATCHER_THREAD, WATCHER_STACK_BYTES, move || {
                board.pass_signals_on()
            })?;
        }
        *is_watched = true;
        Ok(())
    }
}

impl Drop for SharedEvents {
    fn drop(&mut self) {
        self.board.is_closed.store(true, SeqCst);
        self.board.announce();
    }
}

fn file_bytes(count: u32) -> u64 {
    (1 + u64::from(count)) * RECORD_BYTES
}

impl Board {
    fn record(&self, number: u64) -> &Record {
        // SAFETY: callers stay within the mapping, which holds nothing but atomics.
        unsafe { &*((self.pages.start + number * RECORD_BYTES) as *const Record) }
    }

    fn announce(&self) {
        let count = &self.record(0).state;
        count.fetch_add(1, SeqCst);
        _ = futex::wake(count, futex::Flags::empty(), i32::MAX as u32);
    }

    fn pass_signals_on(&self) {
        let count = &self.record(0).state;
        loop {
            let seen = count.load(SeqCst);
            let signals: Vec<_> = self
                .signals
                .lock()
                .iter()
                .filter_map(Weak::upgrade)
                .collect();
            if signals.is_empty() && self.is_closed.load(SeqCst) {
                return;
            }
            signals
                .into_iter()
                .for_each(|signal| signal.notice_shared_state());
            _ = futex::wait(count, futex::Flags::empty(), seen, None);
        }
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        // SAFETY: nothing refers to a record any more.
        unsafe { self.pages.release() };
    }
}

impl SharedState {
    fn record(&self) -> &Record {
        self.board.record(1 + u64::from(self.index))
    }

    pub fn is_set(&self) -> bool {
        self.record().state.load(SeqCst) != CLEAR
    }

    pub fn read(&self) -> Option<Outcome> {
        let record = self.record();
        let times = || Interval {
            start_ns: record.start_ns.load(SeqCst),
            end_ns: record.end_ns.load(SeqCst),
        };
        Some(match record.state.load(SeqCst) {
            CLEAR => return None,
            SET => Ok(Ok(None)),
            TIMED => Ok(Ok(Some(times()))),
            _ => Err(invalid!(
                "the command that was to signal a shared event has failed"
            )),
        })
    }

    pub fn raw_lead(&self) -> u64 {
        self.record().raw_lead_ns.load(SeqCst)
    }

    pub fn write(&self, outcome: Option<&Outcome>) {
        let record = self.record();
        let state = match outcome {
            None => return record.state.store(CLEAR, SeqCst),
            Some(Ok(Ok(Some(times)))) => {
                record.start_ns.store(times.start_ns, SeqCst);
                record.end_ns.store(times.end_ns, SeqCst);
                record.raw_lead_ns.store(raw_lead(), SeqCst);
                TIMED
            }
            Some(Ok(_)) => SET,
            Some(Err(_)) => FAILED,
        };
        record.state.store(state, SeqCst);
        self.board.announce();
    }
}

impl Drop for SharedState {
    fn drop(&mut self) {
        if self.board.is_closed.load(SeqCst) {
            self.board.announce();
        }
    }
}
