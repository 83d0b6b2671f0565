//! Embeds shared libraries in the `zerun` command, since `cargo install` installs only programs.
//!
//! Cargo builds a dependency's `cdylib` together with its `rlib`, before the crate that depends on
//! it. So the library is there to be included, with no nested build that would compile everything
//! twice. Only the compiler's command line says where, and only a macro can see that.

use proc_macro::{Literal, TokenStream};

/// `shared_library!(NAME)` is the bytes of `libNAME.so`, in a crate that depends on the one that
/// builds it. They are empty under `cargo check`, `clippy` and `doc`, which build no libraries.
#[proc_macro]
pub fn shared_library(name: TokenStream) -> TokenStream {
    let prefix = format!("{name}=");
    let library = std::env::args_os().find_map(|argument| {
        let stem = argument
            .to_str()?
            .strip_prefix(&prefix)?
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
