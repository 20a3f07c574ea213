use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Container, LocalObjectReference, PodSecurityContext, ResourceRequirements, SecurityContext,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::is_default;

// The fields that a cluster hands down to its nodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Server {
    /// Valkey 9.0 or later. valkey/valkey:9.0.0 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// For pulling any of the pods' images.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub image_pull_secrets: Vec<LocalObjectReference>,
    /// For the server container.
    #[serde(default, skip_serializing_if = "is_default")]
    pub resources: ResourceRequirements,
    /// For the whole pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_security_context: Option<PodSecurityContext>,
    #[serde(default)]
    #[schemars(extend("x-kubernetes-validations" = [
        {"rule": "self == oldSelf", "message": "workloadType cannot be changed"},
    ]))]
    pub workload_type: WorkloadType,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub persistence: Option<Persistence>,
    /// Directives for valkey.conf. maxmemory, maxmemory-policy and maxclients are applied live;
    /// a change of any other rolls the pods.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub config: BTreeMap<String, String>,
    /// Merged by name into server and metrics-exporter. Other names are added to the pod.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub containers: Vec<Container>,
    /// By default 30, or 10 more than cluster-manual-failover-timeout if that is longer.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub termination_grace_period_seconds: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,
}

/// What runs each node's one pod.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum WorkloadType {
    #[default]
    StatefulSet,
    Deployment,
}

/// A volume for each node. It cannot be added or removed later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    {
        "rule": "!quantity(string(self.size)).isLessThan(quantity(string(oldSelf.size)))",
        "message": "size cannot shrink",
    },
    {
        "rule": "has(self.storageClassName) == has(oldSelf.storageClassName) && \
                 (!has(self.storageClassName) || self.storageClassName == oldSelf.storageClassName)",
        "message": "storageClassName cannot be changed",
    },
]))]
pub struct Persistence {
    /// It can only grow.
    #[schemars(schema_with = "crate::crd::quantity")]
    pub size: Quantity,
    /// The cluster's default class if unset.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub storage_class_name: Option<String>,
    #[serde(default)]
    pub reclaim_policy: ReclaimPolicy,
}

/// What becomes of a node's claim when the node is deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum ReclaimPolicy {
    #[default]
    Retain,
    Delete,
}

/// A Prometheus exporter beside each server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Exporter {
    /// A block that leaves this out turns the exporter off.
    #[serde(default, skip_serializing_if = "is_default")]
    pub enabled: bool,
    /// oliver006/redis_exporter:v1.80.0 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The exporter's command-line arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// For the exporter's container.
    #[serde(default, skip_serializing_if = "is_default")]
    pub resources: ResourceRequirements,
    /// For the exporter's container.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub security_context: Option<SecurityContext>,
}

/// TLS for clients, replication and the cluster bus. The two spellings mean the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.certificate) || has(self.certificates)",
    "message": "set certificates.server.secretName",
}]))]
pub struct Tls {
    #[serde(skip_serializing_if = "Option::is_none")]
    certificate: Option<Certificate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    certificates: Option<Certificates>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Certificates {
    server: Certificate,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Certificate {
    /// A Secret with ca.crt, tls.crt and tls.key.
    #[schemars(length(min = 1, max = 253))]
    secret_name: String,
}

impl Tls {
    /// In the newest spelling.
    pub fn from_secret(name: &str) -> Self {
        Self {
            certificate: None,
            certificates: Some(Certificates { server: Certificate { secret_name: name.into() } }),
        }
    }

    pub fn secret_name(&self) -> Option<&str> {
        let newest = self.certificates.as_ref().map(|certificates| &certificates.server);
        newest.or(self.certificate.as_ref()).map(|certificate| certificate.secret_name.as_str())
    }
}

impl Server {
    pub fn tls_secret(&self) -> Option<&str> {
        self.tls.as_ref()?.secret_name()
    }
}
