//! What one instance of a plugin can reach, and how much of it.

use std::time::Duration;

use wasmtime::component::{HasSelf, Linker, ResourceTable};
use wasmtime::{Engine, ResourceLimiter, Store};
use wasmtime_wasi::{Deterministic, HostMonotonicClock, HostWallClock, WasiCtx, WasiCtxView, WasiView};

use crate::error::{CallError, one_line};
use crate::guest_log::GuestLog;
use crate::wit::log;

/// The most that a plugin may hand to the host at once, as an answer or as an argument.
pub(crate) const MAX_ANSWER_BYTES: usize = 2 << 20;
const MAX_WASI_HANDLES: usize = 256;
const MAX_RANDOM_BYTES: u64 = 64 << 10;

/// What one call may use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub timeout: Duration,
    /// Bytes of linear memory, summed over the component's modules.
    pub memory: usize,
}

impl Limits {
    /// The most that a policy may ask for. The instance pool is sized for this memory.
    pub const MAX: Self = Self { timeout: Duration::from_secs(10), memory: 256 << 20 };
}

impl Default for Limits {
    fn default() -> Self {
        Self { timeout: Duration::from_millis(250), memory: 64 << 20 }
    }
}

/// The state of one call.
pub struct Sandbox {
    pub log: GuestLog,
    memory: MemoryCap,
    /// Made on first use, since most plugins import no WASI.
    wasi: Option<WasiCtx>,
    handles: ResourceTable,
}

impl Sandbox {
    pub fn linker(engine: &Engine) -> wasmtime::Result<Linker<Self>> {
        let mut linker = Linker::new(engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        log::add_to_linker::<_, HasSelf<Self>>(&mut linker, |sandbox| sandbox)?;
        Ok(linker)
    }

    pub fn store(engine: &Engine, limits: Limits) -> Store<Self> {
        let mut handles = ResourceTable::new();
        handles.set_max_capacity(MAX_WASI_HANDLES);
        let memory = MemoryCap { limit: limits.memory, used: 0, exceeded: false };
        let mut store = Store::new(engine, Self { log: GuestLog::default(), memory, wasi: None, handles });
        store.limiter(|sandbox| &mut sandbox.memory);
        store.set_hostcall_fuel(MAX_ANSWER_BYTES);
        // Yielding lets other tasks run, and the caller's timeout end a loop as it ends a sleep.
        store.set_epoch_deadline(1);
        store.epoch_deadline_async_yield_and_update(1);
        store
    }

    /// Says what ended a call.
    pub fn explain(&self, error: &wasmtime::Error) -> CallError {
        if self.memory.exceeded {
            return CallError::Memory(self.memory.limit);
        }
        let cause = error.root_cause().to_string();
        // wasmtime keeps this error's type private; a test pins the wording.
        if cause.contains("fuel allocated for hostcalls") {
            return CallError::TooLarge;
        }
        CallError::Trap(self.log.last_error().unwrap_or_else(|| one_line(&cause)))
    }
}

impl log::Host for Sandbox {
    fn write(&mut self, level: log::Level, message: String) {
        self.log.line(level, &message);
    }
}

impl WasiView for Sandbox {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let ctx = self.wasi.get_or_insert_with(|| {
            // No files, environment or arguments are the builder's defaults.
            let not_random =
                || Deterministic::new((0..=u8::MAX).map(|byte| byte.wrapping_mul(167)).collect());
            WasiCtx::builder()
                .stdout(self.log.clone())
                .stderr(self.log.clone())
                .allow_tcp(false)
                .allow_udp(false)
                .allow_ip_name_lookup(false)
                .wall_clock(StoppedClock)
                .monotonic_clock(StoppedClock)
                .secure_random(not_random())
                .insecure_random(not_random())
                .insecure_random_seed(0)
                .max_random_size(MAX_RANDOM_BYTES)
                .build()
        });
        WasiCtxView { ctx, table: &mut self.handles }
    }
}

struct MemoryCap {
    limit: usize,
    used: usize,
    exceeded: bool,
}

impl ResourceLimiter for MemoryCap {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(desired.saturating_sub(current));
        self.exceeded = self.used > self.limit;
        if self.exceeded {
            wasmtime::bail!("the memory limit was reached");
        }
        Ok(true)
    }

    // The pool bounds tables.
    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}

struct StoppedClock;

impl HostWallClock for StoppedClock {
    fn resolution(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn now(&self) -> Duration {
        Duration::ZERO
    }
}

impl HostMonotonicClock for StoppedClock {
    fn resolution(&self) -> u64 {
        1
    }

    fn now(&self) -> u64 {
        0
    }
}
