//! The engine, its instance pool, and the clock that interrupts guests.

use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

use tokio::sync::Semaphore;
use wasmtime::component::{Component, Instance, InstancePre, Linker};
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, Store};

use crate::error::{CallError, LoadError, SetupError, one_line};
use crate::plugin::Plugin;
use crate::sandbox::{Limits, Sandbox};

/// How many calls can run at once. Others wait, and their deadlines start when they do.
const POOL_SLOTS: u32 = 16;
/// How long a guest runs before it lets other tasks have its thread.
const TIME_SLICE: Duration = Duration::from_millis(1);

/// Compiles and runs plugins. Clones share one pool.
#[derive(Clone)]
pub struct Runtime(Arc<Shared>);

struct Shared {
    engine: Engine,
    linker: Linker<Sandbox>,
    slots: Arc<Semaphore>,
    /// Compiling takes a core and cannot be interrupted, so one runs at a time.
    compiler: Semaphore,
    ticker: Thread,
}

impl Runtime {
    pub fn new() -> Result<Self, SetupError> {
        Self::set_up().map_err(|error| SetupError(format!("{error:#}")))
    }

    fn set_up() -> wasmtime::Result<Self> {
        let engine = Engine::new(&config())?;
        let slots = Arc::new(Semaphore::new(POOL_SLOTS as usize));
        Ok(Self(Arc::new(Shared {
            linker: Sandbox::linker(&engine)?,
            ticker: spawn_ticker(&engine, &slots)?,
            compiler: Semaphore::new(1),
            engine,
            slots,
        })))
    }

    /// Compiles a component on a blocking thread, and checks it against the WIT.
    pub async fn compile(&self, bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Plugin, LoadError> {
        match bytes.as_ref() {
            [0, b'a', b's', b'm', _, _, 0, 0, ..] => return Err(LoadError::CoreModule),
            [0, b'a', b's', b'm', ..] => {}
            _ => return Err(LoadError::NotWasm),
        }
        let digest = crate::digest(bytes.as_ref());
        let engine = self.0.engine.clone();
        let component = {
            let _turn = self.0.compiler.acquire().await;
            tokio::task::spawn_blocking(move || Component::from_binary(&engine, bytes.as_ref()))
                .await
                .map_err(|panic| LoadError::Invalid(one_line(&panic.to_string())))?
                .map_err(|error| LoadError::Invalid(one_line(&format!("{error:#}"))))?
        };
        let linked = self.0.linker.instantiate_pre(&component);
        let linked = linked.map_err(|error| LoadError::Import(one_line(&format!("{error:#}"))))?;
        Plugin::inspect(self.clone(), linked, digest).await
    }

    /// Runs `call` on a fresh instance, which is thrown away afterwards.
    pub(crate) async fn run<T>(
        &self,
        linked: &InstancePre<Sandbox>,
        limits: Limits,
        call: impl AsyncFnOnce(&mut Store<Sandbox>, Instance) -> wasmtime::Result<T>,
    ) -> Result<T, CallError> {
        let _slot = self.0.slots.acquire().await;
        self.0.ticker.unpark();
        let mut store = Sandbox::store(&self.0.engine, limits);
        let work = async {
            let instance = linked.instantiate_async(&mut store).await?;
            call(&mut store, instance).await
        };
        let outcome = match tokio::time::timeout(limits.timeout, work).await {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(error)) => Err(store.data().explain(&error)),
            Err(_) => Err(CallError::Deadline(limits.timeout)),
        };
        store.data().log.flush();
        outcome
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.slots.close();
        self.ticker.unpark();
    }
}

fn config() -> Config {
    // Per component. Those built from Python and JavaScript link many core modules.
    const MODULES: u32 = 64;
    const MEMORIES: u32 = 2;
    const TABLES: u32 = 8;
    const KEEP_RESIDENT: usize = 256 << 10;

    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(POOL_SLOTS)
        .total_stacks(POOL_SLOTS)
        .max_core_instances_per_component(MODULES)
        .total_core_instances(POOL_SLOTS * MODULES)
        .max_memories_per_component(MEMORIES)
        .total_memories(POOL_SLOTS * MEMORIES)
        .max_tables_per_component(TABLES)
        .total_tables(POOL_SLOTS * TABLES)
        .max_memory_size(Limits::MAX.memory)
        .max_unused_warm_slots(4)
        .linear_memory_keep_resident(KEEP_RESIDENT)
        .table_keep_resident(KEEP_RESIDENT)
        .pagemap_scan(Enabled::Auto);

    let mut config = Config::new();
    config
        .allocation_strategy(pool)
        // The default reserves 4 GiB of address space for each memory.
        .memory_reservation(Limits::MAX.memory as u64)
        .epoch_interruption(true)
        // The same input must give the same answer on every machine.
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true)
        .wasm_backtrace_max_frames(None);
    config
}

/// Advances the epoch while any call runs. An idle operator is not woken by it.
fn spawn_ticker(engine: &Engine, slots: &Arc<Semaphore>) -> std::io::Result<Thread> {
    let (engine, slots) = (engine.clone(), Arc::clone(slots));
    let tick = move || {
        while !slots.is_closed() {
            if slots.available_permits() == POOL_SLOTS as usize {
                thread::park();
            }
            thread::sleep(TIME_SLICE);
            engine.increment_epoch();
        }
    };
    Ok(thread::Builder::new().name("plugin-epochs".into()).spawn(tick)?.thread().clone())
}
