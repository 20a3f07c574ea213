use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Affinity, Toleration, TopologySpreadConstraint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::is_default;

// The fields that go into the pod as they are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    /// As in a pod.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tolerations: Vec<Toleration>,
    /// As in a pod.
    #[serde(default, skip_serializing_if = "is_default")]
    pub node_selector: BTreeMap<String, String>,
    /// As in a pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub affinity: Option<Affinity>,
    /// As in a pod.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(length(max = 64))]
    pub topology_spread_constraints: Vec<TopologySpreadConstraint>,
    /// As in a pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority_class_name: Option<String>,
}

impl Placement {
    /// Takes from `older` each field that is not set here.
    pub fn or(self, older: &Self) -> Self {
        fn either<T: Clone + Default + PartialEq>(newer: T, older: &T) -> T {
            if is_default(&newer) { older.clone() } else { newer }
        }
        Self {
            tolerations: either(self.tolerations, &older.tolerations),
            node_selector: either(self.node_selector, &older.node_selector),
            affinity: either(self.affinity, &older.affinity),
            topology_spread_constraints: either(
                self.topology_spread_constraints,
                &older.topology_spread_constraints,
            ),
            priority_class_name: either(self.priority_class_name, &older.priority_class_name),
        }
    }
}

/// Where the pods run. A field set here overrides the one of the same name directly under spec.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scheduling {
    #[serde(flatten)]
    pub placement: Placement,
    #[serde(default, skip_serializing_if = "is_default")]
    pub node: NodeScheduling,
    #[serde(default, skip_serializing_if = "is_default")]
    pub zone: ZoneScheduling,
}

/// Across machines, by kubernetes.io/hostname.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NodeScheduling {
    #[serde(default, skip_serializing_if = "is_default")]
    pub spread: Spread,
}

/// Across zones, by topology.kubernetes.io/zone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ZoneScheduling {
    #[serde(default, skip_serializing_if = "is_default")]
    pub spread: Spread,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pinning: Option<Pinning>,
}

/// Which pods to keep apart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spread {
    /// The pods of one shard.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shard: SpreadRule,
    /// Node 0 of every shard, which starts as its primary.
    #[serde(default, skip_serializing_if = "is_default")]
    pub primaries: SpreadRule,
    /// All the cluster's pods.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pods: SpreadRule,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SpreadRule {
    #[serde(default)]
    pub mode: SpreadMode,
}

/// Preferred yields to the scheduler's other concerns; Required leaves a pod pending instead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum SpreadMode {
    #[default]
    Disabled,
    Preferred,
    Required,
}

/// Gives each pod a fixed zone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pinning {
    /// Node n of shard s goes to entry (s + n) modulo the length of this list.
    #[schemars(
        length(min = 1, max = 32),
        inner(length(max = 63), pattern(r"^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$")),
        extend("x-kubernetes-validations" = [
            {"rule": "self.all(a, self.exists_one(b, a == b))", "message": "a zone cannot be listed twice"},
            {"rule": "self == oldSelf", "message": "the zones cannot be changed while pinning is set"},
        ])
    )]
    pub zones: Vec<String>,
}
