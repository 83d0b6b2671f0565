//! Kernel names as a C++ programmer wrote them.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr::null_mut;

type Demangle =
    unsafe extern "C" fn(*const c_char, *mut c_char, *mut usize, *mut c_int) -> *mut c_char;

/// SYCL names a kernel by its mangled type. The C++ library of such a program can read that.
pub fn demangled(name: &str) -> String {
    let readable = name.strip_prefix("_ZTS").and_then(demangled_type);
    readable.map_or_else(|| name.into(), |text| text.replace("sycl::_V1::", "sycl::"))
}

fn demangled_type(mangled: &str) -> Option<String> {
    let mangled = CString::new(mangled).ok()?;
    let process = libloading::os::unix::Library::this();
    // SAFETY: that is the function's type in the C++ ABI, and its text comes from `malloc`.
    unsafe {
        let demangle = process.get::<Demangle>("__cxa_demangle").ok()?;
        let text = demangle(mangled.as_ptr(), null_mut(), null_mut(), &mut 0);
        let copy = (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned());
        libc::free(text.cast());
        copy
    }
}
