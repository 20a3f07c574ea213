//! ValkeyCluster and ValkeyNode.
//!
//! ```text
//! ValkeyCluster ─┬─ Service, PDB, ConfigMap, two Secrets
//!                └─ ValkeyNode × shards × (1 + replicas) ─┬─ StatefulSet or Deployment ── Pod
//!                                                         └─ claim (not owned)
//! ```
//!
//! [`cluster`] looks after what the servers are to each other, and decides when a node's spec may
//! change. [`node`] makes one server match its spec.

mod acl;
mod cluster;
mod config;
mod dial;
mod metrics;
mod names;
mod node;

use std::sync::Arc;

use k8s_openapi::api::apps::v1::{Deployment, StatefulSet};
use k8s_openapi::api::core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Secret, Service};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::ObjectMeta;
use kube::runtime::watcher;
use prometheus_client::registry::Registry;
use trimtab_api::valkey::{ValkeyCluster, ValkeyNode};
use trimtab_kube::{Cache, Key, Queue, Secrets};

use crate::Shared;

/// What the two controllers work with.
struct Context {
    shared: Shared,
    clusters: Cache<ValkeyCluster>,
    nodes: Cache<ValkeyNode>,
    services: Cache<Service>,
    budgets: Cache<PodDisruptionBudget>,
    config_maps: Cache<ConfigMap>,
    own_secrets: Cache<Secret>,
    stateful_sets: Cache<StatefulSet>,
    deployments: Cache<Deployment>,
    claims: Cache<PersistentVolumeClaim>,
    pods: Cache<Pod>,
    users_secrets: Secrets,
    cluster_queue: Queue,
    node_queue: Queue,
    metrics: metrics::Metrics,
}

/// Starts both controllers, and returns once their caches are filled.
pub async fn start(shared: Shared, registry: &mut Registry) {
    let client = &shared.client.clone();
    let (all, children) = (watcher::Config::default, || watcher::Config::default().labels(names::MANAGED));
    let context = Arc::new(Context {
        shared,
        clusters: Cache::watch(client, all()),
        nodes: Cache::watch(client, all()),
        services: Cache::watch(client, children()),
        budgets: Cache::watch(client, children()),
        config_maps: Cache::watch(client, children()),
        own_secrets: Cache::watch(client, children()),
        stateful_sets: Cache::watch(client, children()),
        deployments: Cache::watch(client, children()),
        claims: Cache::watch(client, children()),
        pods: Cache::watch(client, children()),
        users_secrets: Secrets::watch(client),
        cluster_queue: Queue::default(),
        node_queue: Queue::default(),
        metrics: metrics::Metrics::register(registry),
    });
    context.synced().await;
    context.connect_watches();
    context.cluster_queue.start(cluster::Controller(Arc::clone(&context)));
    context.node_queue.start(node::Controller(Arc::clone(&context)));
}

impl Context {
    async fn synced(&self) {
        tokio::join!(
            self.clusters.synced(),
            self.nodes.synced(),
            self.services.synced(),
            self.budgets.synced(),
            self.config_maps.synced(),
            self.own_secrets.synced(),
            self.stateful_sets.synced(),
            self.deployments.synced(),
            self.claims.synced(),
            self.pods.synced(),
        );
    }

    fn connect_watches(&self) {
        let itself = |meta: &ObjectMeta| Some(Key::of(meta));
        let instance = |meta: &ObjectMeta| Key::from_label(meta, names::INSTANCE);
        let cluster = |meta: &ObjectMeta| Key::from_label(meta, names::CLUSTER);

        let clusters = &self.cluster_queue;
        self.shared.bindings.subscribe(clusters);
        self.clusters.on_edit(clusters.waker(itself));
        self.services.on_change(clusters.waker(instance));
        self.budgets.on_change(clusters.waker(instance));
        self.config_maps.on_change(clusters.waker(instance));
        self.own_secrets.on_change(clusters.waker(instance));
        self.nodes.on_change(clusters.waker(cluster));
        self.pods.on_change(clusters.waker(cluster));

        let nodes = &self.node_queue;
        self.nodes.on_change(nodes.waker(itself));
        self.config_maps.on_change(nodes.waker(instance));
        self.stateful_sets.on_change(nodes.waker(instance));
        self.deployments.on_change(nodes.waker(instance));
        self.claims.on_change(nodes.waker(instance));
        self.pods.on_change(nodes.waker(instance));
    }
}
