//! Embeds shared libraries in the `zerun` command, since `cargo install` installs only programs.
//!
//! Cargo builds a dependency's `cdylib` together with its `rlib`, before the crate that depends on
//! it. So the library is there to be included, with no nested build that would compile everything
//! twice. Only the compiler's command line says where, and only a macro can see that.

use std::ffi::OsString;
use std::path::PathBuf;

use proc_macro::{Literal, TokenStream};

/// `shared_library!(NAME)` is the bytes of `libNAME.so`, in a crate that depends on the one that
/// builds it. The build fails if they cannot be found, or if there are none.
#[proc_macro]
pub fn shared_library(name: TokenStream) -> TokenStream {
    let expression = match library_of(&name.to_string(), std::env::args_os()) {
        Ok(Some(path)) => format!(
            r#"{{
                const BYTES: &[u8] = include_bytes!({});
                const _: () = assert!(!BYTES.is_empty(), "lib{name}.so is empty");
                BYTES
            }}"#,
            Literal::string(&path.to_string_lossy())
        ),
        Ok(None) => "&[]".to_owned(),
        Err(problem) => format!("compile_error!({})", Literal::string(&problem)),
    };
    expression.parse().expect("an expression")
}

/// The library beside the `rlib` that the compiler is given for the crate `name`. None if it is
/// given metadata alone, as under `cargo check`, `clippy` and `doc`, which make no program.
fn library_of(
    name: &str,
    mut arguments: impl Iterator<Item = OsString>,
) -> Result<Option<PathBuf>, String> {
    let prefix = format!("{name}=");
    let given = arguments.find_map(|it| Some(PathBuf::from(it.to_str()?.strip_prefix(&prefix)?)));
    let path = given.ok_or_else(|| {
        format!("cannot find lib{name}.so: the compiler's command line has no `--extern {name}=`")
    })?;
    if path
        .extension()
        .is_some_and(|extension| extension == "rmeta")
    {
        return Ok(None);
    }
    let library = std::path::absolute(path.with_extension("so"));
    library.map(Some).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_that_the_build_did_not_find_is_refused() {
        let find = |argument: &str| library_of("ze_zerun", [argument.into()].into_iter());
        let built = find("ze_zerun=/deps/libze_zerun.rlib");
        assert_eq!(built, Ok(Some("/deps/libze_zerun.so".into())));
        assert_eq!(find("ze_zerun=/deps/libze_zerun.rmeta"), Ok(None));
        let message = find("@arguments").unwrap_err();
        assert!(message.contains("cannot find libze_zerun.so"), "{message}");
    }
}
