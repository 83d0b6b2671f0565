fn main() {
    // The loader closes its drivers at exit, while our worker threads may still be running.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libze_zerun.so");
    println!("cargo::rerun-if-changed=build.rs");
}
