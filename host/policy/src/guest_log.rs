//! What a plugin says during one call, through `log` or WASI's standard streams.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use parking_lot::Mutex;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

use crate::error::one_line;
use crate::wit::log::Level;

const MAX_LINES: usize = 32;
const MAX_PRINTED_BYTES: usize = 8 << 10;

/// Collects a bounded amount, and passes it on when the call has ended.
#[derive(Clone, Default)]
pub struct GuestLog(Arc<Mutex<Collected>>);

#[derive(Default)]
struct Collected {
    lines: Vec<(Level, String)>,
    printed: Vec<u8>,
    dropped: bool,
    last_error: Option<String>,
}

impl GuestLog {
    pub fn line(&self, level: Level, message: &str) {
        let mut collected = self.0.lock();
        if level == Level::Error {
            collected.last_error = Some(one_line(message));
        }
        if collected.lines.len() < MAX_LINES {
            collected.lines.push((level, one_line(message)));
        } else {
            collected.dropped = true;
        }
    }

    fn print(&self, bytes: &[u8]) {
        let mut collected = self.0.lock();
        let room = MAX_PRINTED_BYTES - collected.printed.len();
        collected.dropped |= bytes.len() > room;
        collected.printed.extend(bytes.iter().take(room));
    }

    /// The SDK logs a panic's message as an error just before the trap.
    pub fn last_error(&self) -> Option<String> {
        self.0.lock().last_error.clone()
    }

    /// Writes it all to the operator's log, in the caller's span.
    pub fn flush(&self) {
        for (level, line) in self.take() {
            match level {
                Level::Debug => tracing::debug!(target: "plugin", "{line}"),
                Level::Info => tracing::info!(target: "plugin", "{line}"),
                Level::Warn => tracing::warn!(target: "plugin", "{line}"),
                Level::Error => tracing::error!(target: "plugin", "{line}"),
            }
        }
    }

    fn take(&self) -> Vec<(Level, String)> {
        let printed = std::mem::take(&mut self.0.lock().printed);
        for line in String::from_utf8_lossy(&printed).lines() {
            self.line(Level::Info, line);
        }
        let Collected { mut lines, dropped, .. } = std::mem::take(&mut *self.0.lock());
        if dropped {
            lines
                .push((Level::Warn, "the plugin logged more than one call may; the rest was dropped".into()));
        }
        lines
    }
}

impl IsTerminal for GuestLog {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for GuestLog {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    // The default would spawn a task per stream.
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for GuestLog {
    async fn ready(&mut self) {}
}

impl OutputStream for GuestLog {
    fn write(&mut self, bytes: bytes::Bytes) -> StreamResult<()> {
        self.print(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(MAX_PRINTED_BYTES)
    }
}

impl AsyncWrite for GuestLog {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.print(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
