//! The ValkeyNode controller: makes one server match its spec.
//!
//! It replaces the pod as soon as the spec's [`revision`] changes. Choosing a safe moment for that
//! is the cluster controller's job.

mod claim;
mod live;
mod pod;
mod serve;
pub mod trouble;
mod workload;

use std::sync::Arc;
use std::time::{Duration, Instant};

use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::ResourceExt;
pub use pod::revision;
use trimtab_api::valkey::{ReclaimPolicy, ValkeyNode, ValkeyNodeStatus};
use trimtab_kube::pod::PodExt;
use trimtab_kube::{Conditions, Error, Events, Key, Next, Reconciler, SecretMemory};
use trimtab_valkey::Link;

use super::config::{self, Purpose};
use super::{Context, dial, names};

/// True while a node's pod lacks a protection that a new one would have.
pub const TEMPLATE_OUTDATED: &str = "PodTemplateOutdated";
pub const LIVE_CONDITIONS: [&str; 3] =
    [serve::CONFIG_APPLIED, serve::ACL_APPLIED, serve::CERTIFICATE_APPLIED];

const RECHECK_SETTLED: Duration = Duration::from_secs(60);
const RECHECK_UNSETTLED: Duration = Duration::from_secs(2);

pub struct Controller(pub(super) Arc<Context>);

#[derive(Default)]
pub struct Memory {
    link: Link,
    secrets: SecretMemory,
    /// The hash of `ca.crt`, and when it was first seen.
    authorities: Option<(String, Instant)>,
}

/// A child that could not be written.
struct Fault {
    reason: &'static str,
    message: String,
    /// Set if trying again may be enough.
    retry: Option<Error>,
}

impl Fault {
    fn because(self, reason: &'static str) -> Self {
        Self { reason, ..self }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self {
            reason: "WorkloadError",
            message: error.to_string(),
            retry: error.is_transient().then_some(error),
        }
    }
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Self { reason: "WorkloadError", message, retry: None }
    }
}

impl Reconciler for Controller {
    const KIND: &str = "ValkeyNode";
    type Memory = Memory;
    type Error = Error;

    async fn pass(&self, key: &Key, memory: &mut Memory) -> Result<Next, Error> {
        let context = &*self.0;
        let writer = &context.shared.writer;
        let Some(node) = writer.subject(&context.nodes, key).await? else { return Ok(Next::Gone) };
        let pods =
            context.pods.labelled(&key.sibling(names::child(&key.name)), (names::INSTANCE, &key.name))?;
        let wants_cleanup = node
            .spec
            .server
            .persistence
            .as_ref()
            .is_some_and(|it| it.reclaim_policy == ReclaimPolicy::Delete);
        if node.metadata.deletion_timestamp.is_some() {
            if wants_cleanup {
                claim::reclaim(context, &node, !pods.is_empty()).await?;
            } else {
                writer.set_finalizer(&context.nodes, &node, claim::FINALIZER, false).await?;
            }
            return Ok(Next::OnChange);
        }
        writer.set_finalizer(&context.nodes, &node, claim::FINALIZER, wants_cleanup).await?;

        let before = node.status.clone().unwrap_or_default();
        let events = context.shared.recorder.about(&*node);
        let mut conditions = Conditions::new(&node.metadata, &before.conditions);
        let children = match self.ensure_children(&node, &mut conditions, &events).await {
            Err(Fault { retry: Some(error), .. }) => return Err(error),
            outcome => outcome,
        };

        let pod = dial::current_pod(&pods).map(|pod| &**pod);
        let mut status = identify(&node, pod, &before);
        let server = serve::Server { context, node: &node, pod, events: &events };
        let seen = server.tend(memory, &mut status, &mut conditions).await?;

        let (reason, message) = match (&children, pod) {
            (Err(fault), _) => (fault.reason, fault.message.clone()),
            (Ok((_, template)), Some(pod))
                if pod.annotations().get(names::REVISION) != template.revision.as_ref() =>
            {
                // A StatefulSet waits for a pod to be ready before it replaces it, however long.
                if !pod.is_ready() && !seen.is_loading && writer.delete(pod).await? {
                    events.normal(
                        "StuckPodReplaced",
                        format!("pod {} was unready and superseded", pod.name_any()),
                    );
                }
                ("PodNotReady", format!("pod {} is being replaced", pod.name_any()))
            }
            (Ok((false, _)), _) => ("PersistentVolumeClaimPending", "its claim is not bound".into()),
            (_, None) => ("PodNotReady", "it has no pod yet".into()),
            (_, Some(pod)) if pod.is_ready() => ("PodRunning", format!("pod {} is ready", pod.name_any())),
            (_, Some(pod)) => ("PodNotReady", trouble::describe(pod)),
        };
        status.ready = reason == "PodRunning";
        conditions.set("Ready", status.ready, reason, message);
        status.conditions = conditions.into_vec();

        let is_settled = status.ready && seen.is_settled;
        writer.set_status(&context.nodes, &node, node.status.as_ref(), status).await?;
        Ok(Next::After(if is_settled { RECHECK_SETTLED } else { RECHECK_UNSETTLED }))
    }
}

impl Controller {
    /// Returns whether the claim, if any, is bound, and the template in force.
    async fn ensure_children(
        &self,
        node: &ValkeyNode,
        conditions: &mut Conditions<'_>,
        events: &Events,
    ) -> Result<(bool, workload::Template), Fault> {
        let context = &*self.0;
        if node.spec.server_config_map_name.is_empty() {
            self.ensure_config_map(node).await.map_err(|fault| fault.because("ConfigMapError"))?;
        }
        let is_bound = match &node.spec.server.persistence {
            Some(persistence) => {
                let claimed = claim::ensure(context, node, persistence, conditions).await;
                claimed.map_err(|fault| fault.because("PersistentVolumeClaimError"))?
            }
            None => true,
        };
        // Even with an unbound claim, since some classes bind only once there is a pod.
        let template = workload::ensure(context, node, events).await?;
        if template.has_drifted {
            let message =
                format!("a newer pod template waits for a spec edit or the annotation {}", names::RESTART);
            conditions.set("WorkloadDrift", true, "AwaitingRollPermit", message);
        }
        if names::cluster_of(node).is_some() && !template.is_guarded {
            let message = "the server does not start through /scripts/start.sh, \
                           so a crash of a primary can empty its replicas";
            conditions.set(TEMPLATE_OUTDATED, true, "NoRestartGuard", message);
        }
        Ok((is_bound, template))
    }

    async fn ensure_config_map(&self, node: &ValkeyNode) -> Result<(), Fault> {
        let purpose = Purpose {
            in_cluster: names::cluster_of(node).is_some(),
            with_users: !node.spec.users_acl_secret_name.is_empty(),
        };
        let file = (config::FILE.into(), config::render(&node.spec.server, purpose)?);
        let config_map = ConfigMap {
            metadata: names::node_child_meta(node, names::child(&node.name_any())),
            data: Some(
                config::SCRIPTS
                    .map(|(name, text)| (name.into(), text.into()))
                    .into_iter()
                    .chain([file])
                    .collect(),
            ),
            ..ConfigMap::default()
        };
        self.0.shared.writer.apply(&self.0.config_maps, config_map).await?;
        Ok(())
    }
}

/// A node's status, unless that predates its spec. The generation alone would not tell, since an
/// annotation can ask for a new pod too.
pub fn current_status(node: &ValkeyNode) -> Option<&ValkeyNodeStatus> {
    node.status.as_ref().filter(|it| {
        it.observed_generation == node.metadata.generation && it.observed_revision == revision(node)
    })
}

/// The part of the status that needs no answer from the server.
fn identify(node: &ValkeyNode, pod: Option<&Pod>, before: &ValkeyNodeStatus) -> ValkeyNodeStatus {
    let pod_uid = pod.and_then(ResourceExt::uid).unwrap_or_default();
    let keeps_id = node.spec.server.persistence.is_some() || pod_uid == before.pod_uid;
    ValkeyNodeStatus {
        observed_generation: node.metadata.generation,
        observed_revision: revision(node),
        pod_name: pod.map(ResourceExt::name_any).unwrap_or_default(),
        pod_ip: pod.and_then(PodExt::ip).map(|ip| ip.to_string()).unwrap_or_default(),
        pod_uid,
        node_id: if keeps_id { before.node_id.clone() } else { String::new() },
        live_config_keys: before.live_config_keys.clone(),
        ..ValkeyNodeStatus::default()
    }
}
