use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Exporter, Placement, Server};
use crate::is_default;

/// The server that is wanted. A cluster writes this for its nodes, one at a time.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "valkey.io",
    version = "v1alpha1",
    kind = "ValkeyNode",
    namespaced,
    status = "ValkeyNodeStatus",
    doc = "One Valkey server, usually a member of a ValkeyCluster.",
    printcolumn = r#"{"name": "Ready", "type": "boolean", "jsonPath": ".status.ready"}"#,
    printcolumn = r#"{"name": "Role", "type": "string", "jsonPath": ".status.role"}"#,
    printcolumn = r#"{"name": "Pod", "type": "string", "jsonPath": ".status.podName"}"#,
    printcolumn = r#"{"name": "IP", "type": "string", "jsonPath": ".status.podIP", "priority": 1}"#,
    printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#
)]
#[serde(rename_all = "camelCase")]
#[schemars(transform = super::rules::for_node)]
pub struct ValkeyNodeSpec {
    #[serde(flatten)]
    pub server: Server,
    #[serde(flatten)]
    pub placement: Placement,
    #[serde(default, skip_serializing_if = "is_default")]
    pub exporter: Exporter,
    /// The ConfigMap with valkey.conf and the scripts. If empty, the node makes its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub server_config_map_name: String,
    /// The Secret with users.acl.
    #[serde(default, rename = "usersACLSecretName", skip_serializing_if = "is_default")]
    pub users_acl_secret_name: String,
    /// Identifies the directives that need a restart.
    #[serde(default, skip_serializing_if = "is_default")]
    pub server_config_hash: String,
    /// Accepted for nodes that valkey-operator wrote, and not used.
    #[serde(default, skip_serializing_if = "is_default")]
    pub workload_revision: String,
}

/// The server as it was last seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ValkeyNodeStatus {
    /// The generation that this status describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// A hash of the spec and the restart annotation that this status describes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub observed_revision: String,
    /// Whether the pod runs this spec and is ready.
    #[serde(default)]
    pub ready: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub pod_name: String,
    #[serde(default, rename = "podIP", skip_serializing_if = "is_default")]
    pub pod_ip: String,
    /// Tells pods of the same name apart.
    #[serde(default, rename = "podUID", skip_serializing_if = "is_default")]
    pub pod_uid: String,
    /// primary or replica.
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: String,
    /// Its id in CLUSTER NODES. It lasts as long as the pod, or with persistence the volume.
    #[serde(default, rename = "nodeID", skip_serializing_if = "is_default")]
    pub node_id: String,
    /// The keys of config that were set live, and go back to their defaults when removed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub live_config_keys: Vec<String>,
    /// The SHA-256 of the users.acl that is in effect.
    #[serde(default, skip_serializing_if = "is_default")]
    pub acl_hash: String,
    /// Ready, LiveConfigApplied, ACLApplied and those of the claim.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}
