//! Sends `tracing`'s spans and events to the log.

use anyhow::Result;
use tracing_subscriber::EnvFilter;

use crate::options::WrongCall;

pub fn start() -> Result<()> {
    if let Ok(text) = std::env::var("ZERUN_LOG") {
        let filter = EnvFilter::try_new(&text)
            .map_err(|error| WrongCall(format!("ZERUN_LOG={text} is no filter: {error}")))?;
        tracing_subscriber::fmt()
            .with_env_filter(filter)
            .with_writer(std::io::stderr)
            .init();
    }
    Ok(())
}
