//! The ValkeyNodes that a cluster's spec calls for.

use std::sync::Arc;

use kube::ResourceExt;
use trimtab_api::valkey::{ReclaimPolicy, Server, Tls, ValkeyCluster, ValkeyNode, ValkeyNodeSpec};

use super::problem::Problem;
use super::scheduling;
use super::topology::Shape;
use crate::valkey::config::{self, Purpose};
use crate::valkey::names::{self, Position};

/// Kubernetes' own default, which is left unwritten.
const USUAL_GRACE_SECONDS: i64 = 30;
/// On a node that exists only for a roll, and whose claim therefore goes with it.
const TEMPORARY: &str = "trimtab.dev/temporary";

pub struct Blueprint<'a> {
    pub cluster: &'a ValkeyCluster,
    pub shape: Shape,
    pub server: Server,
    /// Why part of the spec is not handed to the nodes.
    pub problems: Vec<Problem>,
    /// False if there is no earlier version of that part to go on with.
    pub is_usable: bool,
}

impl<'a> Blueprint<'a> {
    /// Where the spec is unfit, the `existing` nodes' last good version stands in for it.
    pub fn new(cluster: &'a ValkeyCluster, existing: &[Arc<ValkeyNode>]) -> Self {
        let spec = &cluster.spec;
        let shape = Shape { shards: spec.shards.unsigned_abs(), replicas: spec.replicas.unsigned_abs() };
        let server = Server { tls: spec.tls_secret().map(Tls::from_secret), ..spec.server.clone() };
        let mut blueprint = Self { cluster, shape, server, problems: Vec::new(), is_usable: true };
        let is_ready = |node: &&Arc<ValkeyNode>| node.status.as_ref().is_some_and(|status| status.ready);
        let last_good = existing.iter().find(is_ready).or(existing.first()).map(|node| &node.spec.server);

        if let Err(cause) = config::render(&blueprint.server, Purpose::MEMBER) {
            blueprint.problems.push(Problem::spec("ConfigMapError", cause));
            blueprint.server.config = last_good.map(|server| server.config.clone()).unwrap_or_default();
            blueprint.is_usable = last_good.is_some();
        }
        // Nodes with TLS and nodes without cannot talk, so a roll would split the cluster.
        let has_run = |node: &&Arc<ValkeyNode>| {
            node.status.as_ref().is_some_and(|it| it.ready || !it.node_id.is_empty())
        };
        if let Some(running) = existing.iter().find(has_run).map(|node| &node.spec.server)
            && running.tls.is_some() != blueprint.server.tls.is_some()
        {
            blueprint
                .problems
                .push(Problem::spec("TLSError", "tls: it cannot be turned on or off in a running cluster"));
            blueprint.server.tls = running.tls.clone();
        }

        let server = &mut blueprint.server;
        let needed = config::handover_seconds(&server.config);
        server.termination_grace_period_seconds =
            server.termination_grace_period_seconds.or((needed > USUAL_GRACE_SECONDS).then_some(needed));
        blueprint
    }

    pub fn node(&self, at: Position, existing: Option<&ValkeyNode>) -> ValkeyNode {
        let (cluster, name) = (self.cluster, self.cluster.name_any());
        let spec = ValkeyNodeSpec {
            server: self.server.clone(),
            placement: scheduling::placement(&cluster.spec, &name, at),
            exporter: cluster.spec.exporter.clone(),
            server_config_map_name: names::child(&name),
            users_acl_secret_name: names::acl_secret(&name),
            server_config_hash: config::hash(&self.server),
            workload_revision: String::new(),
        };
        let mut node = ValkeyNode { metadata: names::node_meta(cluster, at), spec, status: None };
        // Removing the annotation asks for nothing, so a node keeps the value that it has.
        let restart = [Some(cluster.annotations()), existing.map(ResourceExt::annotations)];
        let restart = restart.into_iter().flatten().find_map(|annotations| annotations.get(names::RESTART));
        node.annotations_mut().extend(restart.map(|value| (names::RESTART.into(), value.clone())));
        if !self.shape.wants(at) && existing.is_none_or(|node| node.annotations().contains_key(TEMPORARY)) {
            node.annotations_mut().insert(TEMPORARY.into(), "true".into());
            node.spec
                .server
                .persistence
                .iter_mut()
                .for_each(|persistence| persistence.reclaim_policy = ReclaimPolicy::Delete);
        }
        node
    }

    /// What is allowed but probably not meant, as reasons and messages.
    pub fn warnings(&self) -> Vec<(&'static str, String)> {
        let mut warnings = Vec::new();
        let needed = config::handover_seconds(&self.server.config);
        if let Some(grace) = self.server.termination_grace_period_seconds.filter(|&grace| grace < needed) {
            let message = format!(
                "terminationGracePeriodSeconds is {grace}, and a primary may need {needed} to hand over"
            );
            warnings.push(("GracePeriodTooShort", message));
        }
        let overridden = config::overridden(&self.server, Purpose::MEMBER);
        if !overridden.is_empty() {
            warnings.push((
                "ConfigOverridden",
                format!("config: the operator sets {} itself", overridden.join(", ")),
            ));
        }
        if self.cluster.spec.users.iter().all(|user| user.name != "default") {
            let message = "users has no entry named default, so whoever can reach a pod may do anything without a password";
            warnings.push(("DefaultUserOpen", message.into()));
        }
        warnings
    }
}
