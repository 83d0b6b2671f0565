fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libzerun.so");
    println!("cargo::rerun-if-changed=build.rs");
}
