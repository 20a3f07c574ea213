use std::path::Path;
use std::sync::LazyLock;

use trimtab_build::Module;
use trimtab_policy::wit::common::{Context, Subject};
use trimtab_policy::wit::slot_planning::{Cluster, Health, Shard, SlotRange};
use trimtab_policy::{Limits, Policy, Runtime, builtin};

pub const NOW: u64 = 1_800_000_000_000;

/// No test depends on how fast the machine is.
pub const PATIENT: Limits = Limits { memory: 64 << 20, ..Limits::MAX };

pub fn module(name: &str) -> &'static Module {
    static MODULES: LazyLock<Vec<Module>> = LazyLock::new(|| {
        let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugins");
        trimtab_build::build_members(&workspace, &["rogue", "surge-only", "wasi-user"], &scratch).unwrap()
    });
    MODULES.iter().find(|module| module.name == name).unwrap()
}

/// A built-in, or one of `tests/plugins`.
pub fn component(name: &str) -> Vec<u8> {
    builtin::component(name).map_or_else(|| module(name).to_component().unwrap(), <[u8]>::to_vec)
}

pub async fn policy(name: &str, settings: &str, limits: Limits) -> Policy {
    let plugin = Runtime::new().unwrap().compile(component(name)).await.unwrap();
    plugin.configure(settings.into(), limits).await.unwrap()
}

pub fn context() -> Context {
    let (kind, namespace, name) = ("ValkeyCluster".into(), "shop".into(), "carts".into());
    let subject = Subject { kind, namespace, name, generation: 1, labels: vec![], annotations: vec![] };
    Context { subject, now: NOW, facts: vec![] }
}

pub fn range(first: u16, last: u16) -> Vec<SlotRange> {
    vec![SlotRange { first, last }]
}

pub fn shard(index: u32, slots: Vec<SlotRange>) -> Shard {
    Shard {
        index,
        health: Health::Healthy,
        draining: false,
        slots,
        keys: 0,
        used_memory: 0,
        data_memory: 0,
        memory_limit: None,
        eviction_policy: "noeviction".into(),
        replicas_in_sync: 1,
        facts: vec![],
    }
}

/// Two shards with half the slots each, and a third with none.
pub fn cluster() -> Cluster {
    let shards = vec![shard(0, range(0, 8191)), shard(1, range(8192, 16_383)), shard(2, vec![])];
    Cluster { context: context(), shards, unowned: vec![], load: None, migrations: vec![], goal_since: 0 }
}
