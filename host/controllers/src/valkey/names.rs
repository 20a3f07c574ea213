//! The names and labels of children. They are valkey-operator's, so that its clusters can be adopted.

use std::collections::BTreeMap;
use std::fmt;

use kube::api::ObjectMeta;
use kube::{Resource, ResourceExt};
use trimtab_api::valkey::{ValkeyCluster, ValkeyNode};
use trimtab_kube::Object;

pub const CLUSTER: &str = "valkey.io/cluster";
pub const SHARD_INDEX: &str = "valkey.io/shard-index";
pub const NODE_INDEX: &str = "valkey.io/node-index";
pub const INSTANCE: &str = "app.kubernetes.io/instance";
/// Selects every child, whichever operator made it.
pub const MANAGED: &str = "app.kubernetes.io/managed-by=valkey-operator";

/// On a cluster, handed down to its nodes: each new value rolls the pods to the newest template.
pub const RESTART: &str = "trimtab.dev/restart";
/// On a workload and its pods: the [`revision`](super::node::revision) that they were made from.
pub const REVISION: &str = "trimtab.dev/revision";
pub const CONFIG_HASH: &str = "valkey.io/config-hash";

pub const SERVER: &str = "server";

pub type Labels = BTreeMap<String, String>;

/// A node's place in its cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub shard: u32,
    pub index: u32,
}

impl Position {
    pub fn of(meta: &ObjectMeta) -> Option<Self> {
        let number = |label| meta.labels.as_ref()?.get(label)?.parse().ok();
        Some(Self { shard: number(SHARD_INDEX)?, index: number(NODE_INDEX)? })
    }

    pub fn node_name(self, cluster: &str) -> String {
        format!("{cluster}-{self}")
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}", self.shard, self.index)
    }
}

/// A cluster's Service, PDB and ConfigMap; a node's workload.
pub fn child(owner: &str) -> String {
    format!("valkey-{owner}")
}

pub fn claim(node: &str) -> String {
    format!("valkey-{node}-data")
}

pub fn acl_secret(cluster: &str) -> String {
    format!("internal-{cluster}-acl")
}

pub fn passwords_secret(cluster: &str) -> String {
    format!("internal-{cluster}-system-passwords")
}

/// The name that a cluster's certificate must be valid for.
pub fn tls_name(cluster: &str, namespace: &str) -> String {
    format!("{}.{namespace}.svc.cluster.local", child(cluster))
}

/// Refuses a cluster whose children could not be created, before any is.
pub fn validate(cluster: &str, last: Position) -> Result<(), String> {
    // A StatefulSet's name and an 11-character hash must fit in a label's value.
    const LONGEST_WORKLOAD: usize = 52;
    // The most that Valkey supports.
    const MOST_NODES: u64 = 2000;
    let workload = child(&last.node_name(cluster));
    if (u64::from(last.shard) + 1) * (u64::from(last.index) + 1) > MOST_NODES {
        Err(format!("shards and replicas: together they make more than {MOST_NODES} nodes"))
    } else if cluster.contains('.') {
        Err("metadata.name: it becomes part of a Service's name, so it cannot hold a dot".into())
    } else if workload.len() > LONGEST_WORKLOAD {
        Err(format!(
            "metadata.name: it makes the workload name {workload} longer than {LONGEST_WORKLOAD} characters"
        ))
    } else {
        Ok(())
    }
}

fn standard_labels(instance: &str, component: &str) -> Labels {
    [
        ("name", "valkey"),
        ("part-of", "valkey"),
        ("managed-by", "valkey-operator"),
        ("instance", instance),
        ("component", component),
    ]
    .map(|(key, value)| (format!("app.kubernetes.io/{key}"), value.into()))
    .into()
}

fn owned_by<K: Object>(owner: &K, name: String, labels: Labels) -> ObjectMeta {
    ObjectMeta {
        name: Some(name),
        namespace: owner.namespace(),
        labels: Some(labels),
        owner_references: owner.controller_owner_ref(&()).map(|mut reference| {
            reference.block_owner_deletion = Some(true);
            vec![reference]
        }),
        ..ObjectMeta::default()
    }
}

/// For a direct child of a cluster, which also gets the cluster's own labels.
pub fn cluster_child_meta(cluster: &ValkeyCluster, name: String) -> ObjectMeta {
    let mut labels = cluster.labels().clone();
    labels.extend(standard_labels(&cluster.name_any(), "valkey-cluster"));
    owned_by(cluster, name, labels)
}

pub fn node_meta(cluster: &ValkeyCluster, at: Position) -> ObjectMeta {
    let name = cluster.name_any();
    let mut labels = cluster.labels().clone();
    labels.extend(standard_labels(&name, "valkey-node"));
    labels.extend([(SHARD_INDEX.into(), at.shard.to_string()), (NODE_INDEX.into(), at.index.to_string())]);
    labels.insert(CLUSTER.into(), name.clone());
    owned_by(cluster, at.node_name(&name), labels)
}

/// The labels of a node's children, and its workload's selector.
pub fn node_child_labels(node: &ValkeyNode) -> Labels {
    let mut labels = standard_labels(&node.name_any(), "valkey-node");
    let inherited =
        [CLUSTER, SHARD_INDEX, NODE_INDEX].into_iter().filter_map(|key| node.labels().get_key_value(key));
    labels.extend(inherited.map(|(key, value)| (key.clone(), value.clone())));
    labels
}

pub fn node_child_meta(node: &ValkeyNode, name: String) -> ObjectMeta {
    owned_by(node, name, node_child_labels(node))
}

/// None for a node that stands alone.
pub fn cluster_of(node: &ValkeyNode) -> Option<&str> {
    node.meta().labels.as_ref()?.get(CLUSTER).map(String::as_str)
}
