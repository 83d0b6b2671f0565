//! Kernel names as a C++ programmer wrote them.

/// SYCL names a kernel by the mangled name of its type's `typeinfo`. Other names stay as they are.
pub fn demangled(name: &str) -> String {
    let symbol = cpp_demangle::Symbol::new(name).ok();
    let text = symbol.and_then(|symbol| symbol.demangle().ok());
    match text
        .as_ref()
        .and_then(|text| text.strip_prefix("typeinfo name for "))
    {
        Some(kernel_type) => kernel_type.replace("sycl::_V1::", "sycl::"),
        None => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_names_of_sycl_kernels_without_a_cpp_library() {
        assert_eq!(demangled("_ZTS9VectorAdd"), "VectorAdd");
        assert_eq!(
            demangled("_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_E5Scale"),
            "main::{lambda(sycl::handler&)#1}::operator()(sycl::handler&) const::Scale"
        );
        for plain in ["copy", "i", "_ZTS", "_ZTS99"] {
            assert_eq!(demangled(plain), plain);
        }
    }
}
