//! The processor's state around a kernel.

use arch::{DEFAULT, STATUS_BITS, control, publish_streaming_stores, set_control};

/// Runs `kernel` with IEEE rounding and denormals, whatever the calling program has set: Intel's
/// compilers flush denormals to zero in `main`, and new threads inherit that.
pub(super) fn with_defaults(kernel: impl FnOnce()) {
    let callers = control();
    let differs = callers & !STATUS_BITS != DEFAULT;
    if differs {
        set_control(DEFAULT);
    }
    kernel();
    if differs {
        set_control(callers);
    }
    publish_streaming_stores();
}

#[cfg(target_arch = "x86_64")]
mod arch {
    use std::arch::asm;

    pub const DEFAULT: u32 = 0x1f80;
    pub const STATUS_BITS: u32 = 0x3f;

    pub fn control() -> u32 {
        let mut bits = 0;
        // SAFETY: it writes four bytes to a live variable.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack)) };
        bits
    }

    pub fn set_control(bits: u32) {
        // SAFETY: the bits are the default, or those that the thread came with.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }

    pub fn publish_streaming_stores() {
        // SAFETY: every x86-64 has SSE.
        unsafe { std::arch::x86_64::_mm_sfence() };
    }
}

#[cfg(target_arch = "aarch64")]
mod arch {
    use std::arch::asm;

    pub const DEFAULT: u64 = 0;
    pub const STATUS_BITS: u64 = 0;

    pub fn control() -> u64 {
        let bits;
        // SAFETY: it only reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack)) };
        bits
    }

    pub fn set_control(bits: u64) {
        // SAFETY: the bits are the default, or those that the thread came with.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack)) };
    }

    /// Arm's streaming stores are ordered as any others.
    pub fn publish_streaming_stores() {}
}
