//! The StatefulSet or Deployment that runs a node's one pod.

use k8s_openapi::api::apps::v1::{Deployment, StatefulSet};
use kube::ResourceExt;
use serde_json::{Value, json};
use trimtab_api::valkey::{ValkeyNode, WorkloadType};
use trimtab_kube::{Cache, Change, Events, Object, Writer, fingerprint, from_json, to_json};

use super::{Fault, pod};
use crate::valkey::{Context, names};

/// On a workload: a hash of the template as it was written, before the server's defaults.
const TEMPLATE_HASH: &str = "trimtab.dev/template";

/// What a pod must have to be current.
pub struct Template {
    /// The value of its revision annotation. An adopted template has none.
    pub revision: Option<String>,
    /// Whether it starts through the script that keeps a crashed primary from emptying its replicas.
    pub is_guarded: bool,
    /// Whether this operator would write another for the same spec.
    pub has_drifted: bool,
}

pub async fn ensure(context: &Context, node: &ValkeyNode, events: &Events) -> Result<Template, Fault> {
    let writer = &context.shared.writer;
    match node.spec.server.workload_type {
        WorkloadType::StatefulSet => {
            let own = json!({"serviceName": names::child(&node.name_any())});
            ensure_kind::<StatefulSet>(writer, &context.stateful_sets, node, own, events)
                .await
                .map_err(|it| it.because("StatefulSetError"))
        }
        WorkloadType::Deployment => {
            let own = json!({"strategy": {"type": "Recreate"}});
            ensure_kind::<Deployment>(writer, &context.deployments, node, own, events)
                .await
                .map_err(|it| it.because("DeploymentError"))
        }
    }
}

async fn ensure_kind<K: Object>(
    writer: &Writer,
    cache: &Cache<K>,
    node: &ValkeyNode,
    mut spec: Value,
    events: &Events,
) -> Result<Template, Fault> {
    let revision = pod::revision(node);
    let mut metadata = names::node_child_meta(node, names::child(&node.name_any()));
    spec["replicas"] = 1.into();
    spec["selector"] = json!({"matchLabels": names::node_child_labels(node)});
    spec["template"] = to_json(&pod::template(node)?);
    let hash = fingerprint(&spec["template"]);
    metadata.annotations =
        Some([(names::REVISION.into(), revision.clone()), (TEMPLATE_HASH.into(), hash.clone())].into());
    let desired: K = from_json(&json!({"metadata": metadata, "spec": spec}))?;

    // A workload that is current keeps its template, even if this operator would write another.
    let is_current = |live: &K| live.annotations().get(names::REVISION).is_none_or(|held| *held == revision);
    let Some(live) = writer.claim(cache, &desired).await?.filter(|live| is_current(live)) else {
        if writer.apply(cache, desired).await? == Change::Updated {
            events.normal("WorkloadRollApplied", format!("the pod is being replaced by revision {revision}"));
        }
        return Ok(describe(&spec["template"], false));
    };
    let live_spec = &to_json(&*live)["spec"];
    if !live.annotations().contains_key(names::REVISION)
        || live.owner_references().is_empty()
        || live_spec["replicas"] != 1
    {
        let metadata =
            json!({"annotations": {names::REVISION: revision}, "ownerReferences": metadata.owner_references});
        writer.patch(cache, &live, json!({"metadata": metadata, "spec": {"replicas": 1}})).await?;
    }
    Ok(describe(&live_spec["template"], live.annotations().get(TEMPLATE_HASH) != Some(&hash)))
}

fn describe(template: &Value, has_drifted: bool) -> Template {
    let mut containers = template["spec"]["containers"].as_array().into_iter().flatten();
    Template {
        revision: template["metadata"]["annotations"][names::REVISION].as_str().map(String::from),
        is_guarded: containers.any(|container| container["command"][0] == pod::START_SCRIPT),
        has_drifted,
    }
}
