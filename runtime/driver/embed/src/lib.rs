//! Embeds `libze_zerun.so` in the `zerun` command, since `cargo install` installs only programs.
//!
//! Cargo builds a dependency's `cdylib` together with its `rlib`, before the crate that depends on
//! it. So the library is there to be included, with no nested build that would compile everything
//! twice. Only the compiler's command line says where, and only a macro can see that.

use proc_macro::{Literal, TokenStream};

/// The bytes of the driver library, in a crate that depends on `zerun-driver`. They are empty under
/// `cargo check`, `clippy` and `doc`, which build no libraries.
#[proc_macro]
pub fn driver_library(_: TokenStream) -> TokenStream {
    let library = std::env::args_os().find_map(|argument| {
        let stem = argument
            .to_str()?
            .strip_prefix("ze_zerun=")?
            .strip_suffix(".rlib")?;
        std::path::absolute(format!("{stem}.so")).ok()
    });
    let expression = match library {
        Some(path) => format!(
            "include_bytes!({})",
            Literal::string(&path.to_string_lossy())
        ),
        None => "&[]".to_owned(),
    };
    expression.parse().expect("an expression")
}
