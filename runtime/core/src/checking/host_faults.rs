//! Catches the host touching device memory, or memory that has been freed.

use std::ffi::{c_int, c_void};
use std::iter::successors;
use std::sync::OnceLock;

use zerun_types::MemoryKind;

use super::Checker;

/// The program's own handler, which gets the faults outside the heaps.
static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

static FIRST_CHECKER: OnceLock<&Checker> = OnceLock::new();

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// Has `checker` report the faults in its heap from now on.
pub(super) fn catch_for(checker: &'static Checker) {
    let mut link = &FIRST_CHECKER;
    while link.set(checker).is_err() {
        link = &link.wait().next;
    }
    if FIRST_CHECKER.get() == Some(&checker) {
        install_handler();
    }
}

fn install_handler() {
    // SAFETY: zero is a valid action, and the handler has the type that the flags announce.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = on_fault as Handler as usize;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigaction(libc::SIGSEGV, &action, &mut previous);
        PREVIOUS.get_or_init(|| previous);
    }
}

/// A fault in the heap comes from the program's own loads and stores, never from inside the
/// allocator or while the heap is locked, so this may take locks and format text.
extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes the details of the fault.
    let address = unsafe { (*info).si_addr() } as u64;
    let mut checkers = successors(FIRST_CHECKER.get(), |checker| checker.next.get());
    let Some(checker) = checkers.find(|checker| checker.heap.contains(address)) else {
        // SAFETY: these are the arguments that a handler gets.
        return unsafe { pass_on(signal, info, context) };
    };
    checker.fail_on_panic(|| report(checker, address));
}

fn report(checker: &Checker, address: u64) -> ! {
    let Some(block) = checker.heap.block_near(address) else {
        checker.fail(format_args!(
            "the host touches {address:#x}, which is in no allocation"
        ));
    };
    let what = match block.kind {
        _ if block.is_freed => "freed memory",
        MemoryKind::Device => "device memory",
        _ => "memory outside its allocation",
    };
    let offset = address.wrapping_sub(block.start) as i64;
    checker.fail(format_args!(
        "the host touches {what}\n  \
         address: {address:#x}, at offset {offset}\n  allocation: {block}"
    ));
}

unsafe fn pass_on(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let Some(previous) = PREVIOUS.get() else {
        return;
    };
    // SAFETY: the flags give the handler's type.
    unsafe {
        match previous.sa_sigaction {
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::sigaction(signal, previous, std::ptr::null_mut());
                libc::raise(signal);
            }
            handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                std::mem::transmute::<usize, Handler>(handler)(signal, info, context);
            }
            handler => std::mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
        }
    }
}
