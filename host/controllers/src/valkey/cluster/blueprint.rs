//! The ValkeyNodes that a cluster's spec calls for.

use std::sync::Arc;

use kube::ResourceExt;
use trimtab_api::valkey::{ReclaimPolicy, Server, Tls, ValkeyCluster, ValkeyNode, ValkeyNodeSpec};

use super::problem::{Problem, Severity};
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
    /// The spec's size or name cannot work. `shape` is then what exists, which is only kept in repair.
    pub is_refused: bool,
}

impl<'a> Blueprint<'a> {
    /// Where the spec is unfit, the `existing` nodes' last good version stands in for it.
    pub fn new(cluster: &'a ValkeyCluster, existing: &[Arc<ValkeyNode>]) -> Self {
        let spec = &cluster.spec;
        let shape = Shape { shards: spec.shards.unsigned_abs(), replicas: spec.replicas.unsigned_abs() };
        let server = Server { tls: spec.tls_secret().map(Tls::from_secret), ..spec.server.clone() };
        let mut blueprint =
            Self { cluster, shape, server, problems: Vec::new(), is_usable: true, is_refused: false };
        if let Err(message) = names::validate(&cluster.name_any(), shape.last()) {
            blueprint.refuse(message, existing);
        }
        let is_ready = |node: &&Arc<ValkeyNode>| node.status.as_ref().is_some_and(|status| status.ready);
        let last_good = existing.iter().find(is_ready).or(existing.first()).map(|node| &node.spec.server);

        if let Err(cause) = config::render(&blueprint.server, Purpose::MEMBER) {
            blueprint.problems.push(Problem::spec("ConfigMapError", cause));
            blueprint.server.config = last_good.map(|server| server.config.clone()).unwrap_or_default();
            blueprint.is_usable &= last_good.is_some();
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

    fn refuse(&mut self, message: String, existing: &[Arc<ValkeyNode>]) {
        let positions = || existing.iter().filter_map(|node| Position::of(&node.metadata));
        let shards = positions().map(|at| at.shard.saturating_add(1)).max().unwrap_or_default();
        self.shape = Shape { shards, replicas: positions().map(|at| at.index).max().unwrap_or_default() };
        let severity = if existing.is_empty() { Severity::Failed } else { Severity::Degraded };
        self.problems.push(Problem { severity, reason: "InvalidSpec", message });
        (self.is_usable, self.is_refused) = (false, true);
    }

    /// A node that is not to be rolled yet, with the changes that need no new pod.
    pub fn touched_up(&self, at: Position, existing: &ValkeyNode) -> ValkeyNode {
        let mut node = self.node(at, Some(existing));
        let wanted = std::mem::replace(&mut node.spec, existing.spec.clone()).server;
        node.annotations_mut().remove(names::RESTART);
        node.annotations_mut()
            .extend(existing.annotations().get(names::RESTART).map(|it| (names::RESTART.into(), it.clone())));
        let server = &mut node.spec.server;
        server.persistence = wanted.persistence;
        // A higher maxmemory must not arrive ahead of the memory limit that goes with it.
        if server.resources == wanted.resources {
            let rolled = config::rolled(&wanted.config);
            server.config = config::rolled(&server.config);
            server.config.extend(wanted.config.into_iter().filter(|(key, _)| !rolled.contains_key(key)));
        }
        node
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
            let message = "users has no entry named default, \
                           so whoever can reach a pod may do anything without a password";
            warnings.push(("DefaultUserOpen", message.into()));
        }
        warnings
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use trimtab_kube::from_json;

    use super::*;
    use crate::valkey::node::revision;

    const FIRST: Position = Position { shard: 0, index: 0 };

    fn cluster(annotations: Value, spec: Value) -> ValkeyCluster {
        from_json(&json!({"metadata": {"name": "c", "uid": "u", "annotations": annotations}, "spec": spec}))
            .unwrap()
    }

    #[test]
    fn a_node_that_awaits_its_turn_gets_live_changes_and_keeps_its_pod() {
        let persistence = |policy| json!({"size": "1Gi", "reclaimPolicy": policy});
        let before = cluster(
            json!({}),
            json!({"shards": 1, "persistence": persistence("Delete"), "config": {"maxclients": "9"}}),
        );
        let existing = Blueprint::new(&before, &[]).node(FIRST, None);
        let config = json!({"hz": "20", "maxmemory": "1gb"});
        let after = cluster(
            json!({names::RESTART: "1"}),
            json!({"shards": 1, "persistence": persistence("Retain"), "config": config}),
        );

        let node = Blueprint::new(&after, &[]).touched_up(FIRST, &existing);
        assert_eq!(revision(&node), revision(&existing));
        assert_eq!(Vec::from_iter(node.spec.server.config.keys()), ["maxmemory"]);
        assert_eq!(node.spec.server.persistence.unwrap().reclaim_policy, ReclaimPolicy::Retain);
    }

    #[test]
    fn a_size_that_cannot_work_leaves_the_cluster_the_shape_that_it_has() {
        let (before, after) =
            (cluster(json!({}), json!({"shards": 2})), cluster(json!({}), json!({"shards": 3000})));
        let nodes = [0, 1]
            .map(|shard| Arc::new(Blueprint::new(&before, &[]).node(Position { shard, index: 0 }, None)));
        let blueprint = Blueprint::new(&after, &nodes);
        assert_eq!((blueprint.shape, blueprint.is_usable), (Shape { shards: 2, replicas: 0 }, false));
        assert_eq!(blueprint.problems[0].severity, Severity::Degraded);
    }
}
