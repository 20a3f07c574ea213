use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition, JSONSchemaProps, JSONSchemaPropsOrArray, JSONSchemaPropsOrBool,
};
use kube::CustomResourceExt;
use schemars::{Schema, SchemaGenerator, json_schema};

use crate::policy::ReconcilePolicy;
use crate::valkey::{ValkeyCluster, ValkeyNode};

/// Fields of Kubernetes' own types. Their inner descriptions would push a CRD past the size that
/// `kubectl apply` can record.
const BORROWED: [&str; 11] = [
    "affinity",
    "conditions",
    "containers",
    "imagePullSecrets",
    "namespaceSelector",
    "podSecurityContext",
    "resources",
    "securityContext",
    "selector",
    "tolerations",
    "topologySpreadConstraints",
];

/// Every CRD that the operator needs.
pub fn crds() -> Vec<CustomResourceDefinition> {
    let mut crds = vec![ReconcilePolicy::crd(), ValkeyCluster::crd(), ValkeyNode::crd()];
    let versions = crds.iter_mut().flat_map(|crd| &mut crd.spec.versions);
    for schema in versions.filter_map(|version| version.schema.as_mut()?.open_api_v3_schema.as_mut()) {
        trim_descriptions(schema, false);
    }
    crds
}

fn trim_descriptions(schema: &mut JSONSchemaProps, is_borrowed: bool) {
    if let Some(JSONSchemaPropsOrArray::Schema(items)) = &mut schema.items {
        items.description = None;
        trim_descriptions(items, is_borrowed);
    }
    if let Some(JSONSchemaPropsOrBool::Schema(values)) = &mut schema.additional_properties {
        values.description = None;
    }
    for (name, property) in schema.properties.iter_mut().flatten() {
        if is_borrowed {
            property.description = None;
        }
        trim_descriptions(property, is_borrowed || BORROWED.contains(&name.as_str()));
    }
}

/// A Kubernetes quantity that is not negative.
pub(crate) fn quantity(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "x-kubernetes-int-or-string": true,
        "pattern": r"^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[mkMGTPE]|[eE][+-]?[0-9]+)?$",
    })
}
