//! Stops panics before they reach C, or leave others waiting.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `body`, and gives the message of its panic as the error.
#[inline]
pub fn contain_panic<T>(body: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(body)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        text.unwrap_or("no message").to_owned()
    })
}
