use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// Only a broken test waits this long, so it is no measure of speed.
const PATIENCE: Duration = Duration::from_secs(180);

/// Calls `check` until it succeeds. Giving up, it reports the last error.
pub async fn eventually<T>(what: &str, check: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    poll(Duration::from_millis(100), check).await.with_context(|| format!("gave up waiting until {what}"))
}

pub async fn poll<T>(interval: Duration, mut check: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        match check().await {
            Err(_) if started.elapsed() < PATIENCE => tokio::time::sleep(interval).await,
            outcome => return outcome,
        }
    }
}

/// `anyhow::ensure!` as an expression, for the last line of a check.
#[macro_export]
macro_rules! holds {
    ($condition:expr) => {
        $crate::holds!($condition, "not yet: {}", stringify!($condition))
    };
    ($condition:expr, $($message:tt)+) => {
        if $condition { Ok(()) } else { Err(anyhow::anyhow!($($message)+)) }
    };
}
