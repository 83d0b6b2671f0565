//! Looks at segmentation faults before the program's own handler does.

use std::ffi::{c_int, c_void};
use std::sync::{Once, OnceLock};

use super::Pages;

#[derive(Clone, Copy)]
pub(crate) struct Fault {
    pub address: u64,
    pub instruction: u64,
}

/// Returns whether it has removed the cause, so that the instruction can run again.
type Handler = fn(Fault) -> bool;
type Action = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// The checker's, and the one that names kernels.
static HANDLERS: [OnceLock<Handler>; 2] = [const { OnceLock::new() }; 2];
static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

/// The handler may be called on the program's signal stack, which can be small.
pub(crate) fn handle(handler: Handler) {
    static INSTALLED: Once = Once::new();
    _ = HANDLERS.iter().find(|slot| slot.set(handler).is_ok());
    // SAFETY: zero is a valid action, and the handler has the type that the flags announce.
    INSTALLED.call_once(|| unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        libc::sigaction(libc::SIGSEGV, std::ptr::null(), &mut previous);
        PREVIOUS.get_or_init(|| previous);
        action.sa_sigaction = on_fault as Action as usize;
        action.sa_mask = previous.sa_mask;
        action.sa_flags =
            libc::SA_SIGINFO | previous.sa_flags & (libc::SA_ONSTACK | libc::SA_NODEFER);
        libc::sigaction(libc::SIGSEGV, &action, std::ptr::null_mut());
    });
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: Linux passes the details of the fault, and the thread's registers.
    let (address, registers) = unsafe {
        (
            (*info).si_addr() as u64,
            &(*context.cast::<libc::ucontext_t>()).uc_mcontext,
        )
    };
    #[cfg(target_arch = "x86_64")]
    let instruction = registers.gregs[libc::REG_RIP as usize] as u64;
    #[cfg(target_arch = "aarch64")]
    let instruction = registers.pc;
    if !HANDLERS.iter().flat_map(OnceLock::get).any(|handler| {
        handler(Fault {
            address,
            instruction,
        })
    }) {
        // SAFETY: these are the arguments that a handler gets.
        unsafe { pass_on(signal, info, context) };
    }
}

unsafe fn pass_on(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let Some(previous) = PREVIOUS.get() else {
        return;
    };
    // SAFETY: the flags give the handler's type.
    unsafe {
        if previous.sa_flags & libc::SA_RESETHAND != 0 {
            libc::signal(signal, libc::SIG_DFL);
        }
        match previous.sa_sigaction {
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::sigaction(signal, previous, std::ptr::null_mut());
                libc::raise(signal);
            }
            handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                std::mem::transmute::<usize, Action>(handler)(signal, info, context);
            }
            handler => std::mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
        }
    }
}

/// Runs a part of a handler that needs more stack than it may have.
pub(crate) fn with_room<T: Default>(body: impl FnOnce() -> T) -> T {
    const BYTES: u64 = 1 << 20;
    let Ok(stack) = Pages::reserve(None, BYTES) else {
        return T::default();
    };
    // SAFETY: the pages are new, and no handler unwinds.
    unsafe {
        let outcome = stack
            .open()
            .map(|()| psm::on_stack(stack.start as *mut u8, BYTES as usize, body));
        stack.release();
        outcome.unwrap_or_default()
    }
}
