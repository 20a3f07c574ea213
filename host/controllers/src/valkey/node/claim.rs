//! A node's PersistentVolumeClaim. Nothing owns it, so only an explicit `Delete` removes data.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::ResourceExt;
use serde_json::json;
use trimtab_api::valkey::{Persistence, ValkeyNode};
use trimtab_kube::quantity::whole_units;
use trimtab_kube::{Conditions, Error, Key, from_json, is_controlled_by};

use super::Fault;
use crate::valkey::{Context, names};

pub const FINALIZER: &str = "valkey.io/persistent-volume-cleanup";
pub const READY: &str = "PersistentVolumeClaimReady";
pub const SIZE_READY: &str = "PersistentVolumeClaimSizeReady";

/// Creates the claim or grows it, and says whether it is bound.
pub async fn ensure(
    context: &Context,
    node: &ValkeyNode,
    persistence: &Persistence,
    conditions: &mut Conditions<'_>,
) -> Result<bool, Fault> {
    let (writer, size) = (&context.shared.writer, &persistence.size);
    let mut metadata = names::node_child_meta(node, names::claim(&node.name_any()));
    metadata.owner_references = None;
    let request = json!({"requests": {"storage": size}});
    let spec = json!({
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": persistence.storage_class_name,
        "resources": request,
    });
    let desired: PersistentVolumeClaim = from_json(&json!({"metadata": metadata, "spec": spec}))?;
    let claim = match writer.claim(&context.claims, &desired).await? {
        Some(claim) => claim,
        None => writer.create(&context.claims, &desired).await?,
    };

    let (name, status) = (claim.name_any(), claim.status.clone().unwrap_or_default());
    if status.phase.as_deref() != Some("Bound") {
        conditions.set(READY, false, "PersistentVolumeClaimPending", format!("claim {name} is not bound"));
        return Ok(false);
    }
    conditions.set(READY, true, "PersistentVolumeClaimBound", format!("claim {name} is bound"));

    let falls_short = |held: Option<&Quantity>| held.and_then(whole_units) < whole_units(size);
    let requested =
        claim.spec.as_ref().and_then(|spec| spec.resources.as_ref()?.requests.as_ref()?.get("storage"));
    let mut refusal = None;
    if falls_short(requested) {
        match writer.patch(&context.claims, &claim, json!({"spec": {"resources": request}})).await {
            Err(error) if error.is_transient() => return Err(error.into()),
            outcome => refusal = outcome.err().map(|error| error.to_string()),
        }
    }
    let stage = status.allocated_resource_statuses.as_ref().and_then(|stages| stages.get("storage"));
    let (reason, message) = match (refusal, stage) {
        _ if !falls_short(status.capacity.as_ref().and_then(|capacity| capacity.get("storage"))) => {
            conditions.set(
                SIZE_READY,
                true,
                "PersistentVolumeClaimSizeSatisfied",
                format!("claim {name} holds {}", size.0),
            );
            return Ok(true);
        }
        (Some(refusal), _) => ("PersistentVolumeClaimResizeInfeasible", refusal),
        (_, Some(stage)) if stage.ends_with("Infeasible") => {
            ("PersistentVolumeClaimResizeInfeasible", stage.clone())
        }
        (_, Some(stage)) if stage.ends_with("InProgress") => {
            ("PersistentVolumeClaimResizeInProgress", stage.clone())
        }
        _ => ("PersistentVolumeClaimResizePending", "it has been asked to".into()),
    };
    conditions.set(
        SIZE_READY,
        false,
        reason,
        format!("claim {name} has yet to grow to {}: {message}", size.0),
    );
    Ok(true)
}

/// For a deleted node with the finalizer: workload, then pod, then claim. Watches bring each next step.
pub async fn reclaim(context: &Context, node: &ValkeyNode, has_pods: bool) -> Result<(), Error> {
    let (writer, key) = (&context.shared.writer, Key::of(&node.metadata));
    // `--cascade=orphan` asks for the workload to keep running, which it cannot without its volume.
    let is_orphaning = node.finalizers().iter().any(|finalizer| finalizer == "orphan");
    match context.stateful_sets.get(&key.sibling(names::child(&key.name)))? {
        _ if is_orphaning => {}
        Some(workload) if is_controlled_by(&workload.metadata, &node.metadata) => {
            return writer.delete(&*workload).await.map(drop);
        }
        Some(_) => {}
        None if has_pods => return Ok(()),
        None => {
            if let Some(claim) = context.claims.get(&key.sibling(names::claim(&key.name)))? {
                writer.delete(&*claim).await?;
            }
        }
    }
    writer.set_finalizer(&context.nodes, node, FINALIZER, false).await
}
