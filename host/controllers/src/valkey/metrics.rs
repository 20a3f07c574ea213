//! valkey-operator's metrics, under their names, so that dashboards and alerts carry over.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;
use trimtab_api::valkey::ClusterState::{self, Degraded, Failed, Initializing, Ready, Reconciling};
use trimtab_api::valkey::ValkeyClusterStatus;
use trimtab_kube::Key;

type Labels = Vec<(&'static str, String)>;

const STATES: [(ClusterState, &str); 5] = [
    (Initializing, "Initializing"),
    (Reconciling, "Reconciling"),
    (Ready, "Ready"),
    (Degraded, "Degraded"),
    (Failed, "Failed"),
];
const PROACTIVE: Option<(&str, &str)> = Some(("type", "proactive"));

#[derive(Default)]
pub struct Metrics {
    state: Family<Labels, Gauge>,
    shards: Family<Labels, Gauge>,
    ready_shards: Family<Labels, Gauge>,
    failovers: Family<Labels, Counter>,
    migrations: Family<Labels, Counter>,
}

fn labels(cluster: &Key, extra: Option<(&'static str, &str)>) -> Labels {
    let identity = [("valkey_cluster", cluster.name.as_str()), ("target_namespace", &cluster.namespace)];
    identity.into_iter().chain(extra).map(|(name, value)| (name, value.into())).collect()
}

impl Metrics {
    pub fn register(registry: &mut Registry) -> Self {
        let metrics = Self::default();
        let registry = registry.sub_registry_with_prefix("valkey_operator");
        registry.register(
            "build",
            "The operator's version",
            Info::new([("version", env!("CARGO_PKG_VERSION"))]),
        );
        registry.register(
            "cluster_state_info",
            "1 for the state that a cluster is in",
            metrics.state.clone(),
        );
        registry.register("cluster_shards", "Shards that have a primary", metrics.shards.clone());
        registry.register(
            "cluster_shards_ready",
            "Shards with all replicas in sync",
            metrics.ready_shards.clone(),
        );
        registry.register(
            "failovers",
            "Failovers completed ahead of a roll or a removal",
            metrics.failovers.clone(),
        );
        registry.register("slot_migration_batches", "Slot migrations started", metrics.migrations.clone());
        metrics
    }

    pub fn observe(&self, cluster: &Key, status: &ValkeyClusterStatus) {
        for (state, name) in STATES {
            self.state
                .get_or_create(&labels(cluster, Some(("state", name))))
                .set((state == status.state).into());
        }
        self.shards.get_or_create(&labels(cluster, None)).set(status.shards.into());
        self.ready_shards.get_or_create(&labels(cluster, None)).set(status.ready_shards.into());
        // Counters exist from the start, so that the first increase shows in a rate.
        self.failovers.get_or_create(&labels(cluster, PROACTIVE)).inc_by(0);
        self.migrations.get_or_create(&labels(cluster, None)).inc_by(0);
    }

    pub fn count_failover(&self, cluster: &Key) {
        self.failovers.get_or_create(&labels(cluster, PROACTIVE)).inc();
    }

    pub fn count_migration(&self, cluster: &Key) {
        self.migrations.get_or_create(&labels(cluster, None)).inc();
    }

    pub fn forget(&self, cluster: &Key) {
        for (_, name) in STATES {
            self.state.remove(&labels(cluster, Some(("state", name))));
        }
        self.shards.remove(&labels(cluster, None));
        self.ready_shards.remove(&labels(cluster, None));
        self.failovers.remove(&labels(cluster, PROACTIVE));
        self.migrations.remove(&labels(cluster, None));
    }
}
