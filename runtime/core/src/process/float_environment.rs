//! The floating-point environment: rounding, flushing of denormals, and traps.
//!
//! Rust, LLVM and kernels all assume the default one. A program may have any: Intel's compilers
//! flush denormals in `main`, and Fortran codes trap on NaN.

/// Runs `body` with IEEE rounding and denormals and without traps. Afterwards the thread has its
/// own modes again.
#[inline]
pub fn with_default_floats<T>(body: impl FnOnce() -> T) -> T {
    /// A call keeps the compiler from moving arithmetic across the change of modes.
    #[inline(never)]
    fn call<T>(body: impl FnOnce() -> T) -> T {
        body()
    }
    let _callers = arch::Saved::replace_with_default();
    call(body)
}

#[cfg(target_arch = "x86_64")]
mod arch {
    use std::arch::asm;

    const DEFAULT_MXCSR: u32 = 0x1f80;
    const MXCSR_FLAGS: u32 = 0x3f;
    const DEFAULT_X87_CONTROL: u16 = 0x37f;

    /// What differed from the default. The C library takes its rounding mode from the x87 unit.
    pub struct Saved {
        mxcsr: Option<u32>,
        x87: Option<[u32; 7]>,
    }

    impl Saved {
        #[inline]
        pub fn replace_with_default() -> Self {
            let (mut mxcsr, mut control) = (0u32, 0u16);
            // SAFETY: each instruction reads or writes a live value of its size, and the modes that
            // are set are the ones that Rust assumes.
            unsafe {
                asm!("stmxcsr [{}]", in(reg) &raw mut mxcsr, options(nostack));
                asm!("fnstcw [{}]", in(reg) &raw mut control, options(nostack));
                let mxcsr = (mxcsr & !MXCSR_FLAGS != DEFAULT_MXCSR).then(|| {
                    asm!("ldmxcsr [{}]", in(reg) &DEFAULT_MXCSR, options(nostack));
                    mxcsr
                });
                let x87 = (control != DEFAULT_X87_CONTROL).then(|| {
                    let mut environment = [0; 7];
                    asm!("fnstenv [{}]", "fninit", in(reg) &raw mut environment, options(nostack));
                    environment
                });
                Self { mxcsr, x87 }
            }
        }
    }

    impl Drop for Saved {
        #[inline]
        fn drop(&mut self) {
            // SAFETY: these are the values that the thread came with. They bring back its flags
            // too, so nothing that was raised meanwhile can trap later.
            unsafe {
                if let Some(mxcsr) = &self.mxcsr {
                    asm!("ldmxcsr [{}]", in(reg) mxcsr, options(nostack));
                }
                if let Some(environment) = &self.x87 {
                    asm!("fldenv [{}]", in(reg) environment, options(nostack));
                }
            }
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arch {
    use std::arch::asm;

    /// The thread's FPCR, whose default is zero.
    pub struct Saved(u64);

    impl Saved {
        #[inline]
        pub fn replace_with_default() -> Self {
            let fpcr;
            // SAFETY: the modes that are set are the ones that Rust assumes.
            unsafe {
                asm!("mrs {}, fpcr", out(reg) fpcr, options(nostack));
                if fpcr != 0 {
                    asm!("msr fpcr, xzr", options(nostack));
                }
            }
            Self(fpcr)
        }
    }

    impl Drop for Saved {
        #[inline]
        fn drop(&mut self) {
            if self.0 != 0 {
                // SAFETY: this is the value that the thread came with.
                unsafe { asm!("msr fpcr, {}", in(reg) self.0, options(nostack)) };
            }
        }
    }
}
