//! Any text as a functor chain.

#![no_main]

use zerun::raycast::Chain;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // White space is ignored.
    let spaced = format!(" {} ", text.replace('|', " | "));
    assert_eq!(
        text.parse::<Chain>().is_ok(),
        spaced.parse::<Chain>().is_ok()
    );
});
