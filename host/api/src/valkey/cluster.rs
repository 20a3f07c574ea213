use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::CustomResource;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::{Exporter, Placement, Scheduling, Server, Tls, User};
use crate::is_default;

/// The cluster that is wanted.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "valkey.io",
    version = "v1alpha1",
    kind = "ValkeyCluster",
    namespaced,
    status = "ValkeyClusterStatus",
    doc = "A sharded Valkey cluster.",
    printcolumn = r#"{"name": "State", "type": "string", "jsonPath": ".status.state"}"#,
    printcolumn = r#"{"name": "Reason", "type": "string", "jsonPath": ".status.reason"}"#,
    printcolumn = r#"{"name": "ReadyShards", "type": "integer", "jsonPath": ".status.readyShards", "priority": 1}"#,
    printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
#[schemars(transform = super::rules::for_cluster)]
pub struct ValkeyClusterSpec {
    /// How many primaries share the hash slots.
    #[schemars(range(min = 1, max = 16_384))]
    pub shards: i32,
    /// How many replicas each primary has.
    #[serde(default)]
    #[schemars(range(min = 0))]
    pub replicas: i32,
    #[serde(flatten)]
    pub server: Server,
    #[serde(default = "exporter_on")]
    pub exporter: Exporter,
    /// Changes are applied without a restart.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub users: Vec<User>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub networking: Networking,
    #[serde(default, skip_serializing_if = "is_default")]
    pub scheduling: Scheduling,
    #[serde(flatten)]
    pub placement: Placement,
    /// An object with mode Cluster (the default) or Disabled, or the string Managed or Disabled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "disruption_budget")]
    pub pod_disruption_budget: Option<DisruptionBudget>,
}

fn exporter_on() -> Exporter {
    Exporter { enabled: true, ..Exporter::default() }
}

/// With no type, `pattern` checks the string form and `properties` the object form.
fn disruption_budget(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "x-kubernetes-preserve-unknown-fields": true,
        "pattern": "^(Managed|Disabled)$",
        "properties": {"mode": {"type": "string", "enum": ["Cluster", "Disabled"]}},
    })
}

impl ValkeyClusterSpec {
    pub fn tls_secret(&self) -> Option<&str> {
        self.networking.tls.as_ref().and_then(Tls::secret_name).or(self.server.tls_secret())
    }

    pub fn wants_disruption_budget(&self) -> bool {
        use DisruptionBudget::{Block, Word};
        !matches!(
            self.pod_disruption_budget,
            Some(Word(BudgetMode::Disabled) | Block { mode: BudgetMode::Disabled })
        )
    }
}

/// How clients and nodes connect. Its tls overrides the one directly under spec.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Networking {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected Managed, Disabled, or an object with a mode")]
pub enum DisruptionBudget {
    Word(BudgetMode),
    Block {
        #[serde(default)]
        mode: BudgetMode,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum BudgetMode {
    #[default]
    #[serde(alias = "Managed")]
    Cluster,
    Disabled,
}

/// The conditions in one word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum ClusterState {
    #[default]
    Initializing,
    Reconciling,
    Ready,
    Degraded,
    Failed,
}

/// The cluster as it was last seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ValkeyClusterStatus {
    /// The generation that this status describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    #[serde(default)]
    pub state: ClusterState,
    /// The reason of the condition that decided the state.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: String,
    /// The message of the condition that decided the state.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: String,
    /// How many shards have a primary.
    #[serde(default)]
    pub shards: i32,
    /// How many also have all their replicas in sync.
    #[serde(default)]
    pub ready_shards: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slot_plan: Option<SlotPlanStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollout: Option<RolloutStatus>,
    /// Ready, Progressing, Degraded, ClusterFormed, SlotsAssigned and warnings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

/// Where the hash slots are, and how many have yet to move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SlotPlanStatus {
    /// The ReconcilePolicy that plans the slots, or builtin: and the default's name.
    pub policy: String,
    /// A hash of the spec's generation, the labels, the annotations and the policy.
    pub goal: String,
    /// When the goal last changed.
    pub since: Time,
    /// How many slots each shard owns, by index.
    #[serde(default)]
    pub slots: Vec<i32>,
    /// How many slots are being moved.
    #[serde(default)]
    pub moving: i32,
    /// How many more the plan wants moved.
    #[serde(default)]
    pub waiting: i32,
}

/// The new pods that the cluster is waiting for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RolloutStatus {
    /// Identifies their pod template. The clock starts again when it changes.
    pub revision: String,
    /// When the wait for them began.
    pub started_at: Time,
    /// When one of them last got further.
    pub last_progress_at: Time,
}
