//! A pass's findings, as status, events and metrics.

use trimtab_api::valkey::{ClusterState, RolloutStatus, ValkeyClusterStatus};
use trimtab_kube::{Conditions, Error, find_condition, is_true};
use trimtab_valkey::SLOT_COUNT;

use super::Pass;
use super::health::Pending;
use super::planning::Planning;
use super::problem::Severity;
use super::topology::Topology;
use crate::valkey::{names, node};

/// What was found by looking at the servers.
pub struct Findings<'a> {
    pub topology: &'a Topology<'a>,
    pub planning: Planning,
    pub rollout: Option<RolloutStatus>,
    pub pending: Option<Pending>,
}

impl Pass<'_> {
    /// With no `findings`, the spec was refused before anything was looked at. Returns the new state.
    pub(super) async fn report(&self, findings: Option<Findings<'_>>) -> Result<ClusterState, Error> {
        let before = self.cluster.status.clone().unwrap_or_default();
        let mut conditions = Conditions::new(&self.cluster.metadata, &before.conditions);
        let mut status = ValkeyClusterStatus {
            observed_generation: self.cluster.metadata.generation,
            ..Default::default()
        };
        self.summarise(
            findings.as_ref().and_then(|findings| findings.pending.as_ref()),
            &before,
            &mut conditions,
        );
        self.warn(&mut conditions);
        if let Some(Findings { topology, planning, rollout, .. }) = findings {
            status.shards = topology.shards.iter().filter(|shard| shard.primary().is_some()).count() as i32;
            status.ready_shards =
                topology.shards.iter().filter(|shard| topology.is_whole(shard)).count() as i32;
            describe_topology(topology, &mut conditions);
            if let Some(cause) = &planning.held {
                conditions.set("SlotPlanHeld", true, "PolicyFailed", cause);
            }
            (status.slot_plan, status.rollout) = (Some(planning.status), rollout);
        }

        status.conditions = conditions.into_vec();
        let deciding = [
            ("Degraded", "True", ClusterState::Degraded),
            ("Ready", "True", ClusterState::Ready),
            ("Progressing", "True", ClusterState::Reconciling),
            ("Ready", "False", ClusterState::Failed),
        ];
        let holds = |(kind, value, state)| {
            Some((find_condition(&status.conditions, kind).filter(|it| it.status == value)?, state))
        };
        if let Some((condition, state)) = deciding.into_iter().find_map(holds) {
            (status.state, status.reason, status.message) =
                (state, condition.reason.clone(), condition.message.clone());
        }
        self.context.metrics.observe(self.key, &status);
        let state = status.state;
        self.context
            .shared
            .writer
            .set_status(&self.context.clusters, self.cluster, self.cluster.status.as_ref(), status)
            .await?;
        Ok(state)
    }

    fn summarise(
        &self,
        pending: Option<&Pending>,
        before: &ValkeyClusterStatus,
        conditions: &mut Conditions,
    ) {
        let worst = self.problems.iter().min_by_key(|problem| problem.severity);
        match (worst, pending) {
            (Some(problem), _) if problem.severity != Severity::Passing => {
                let is_news = conditions.set("Ready", false, problem.reason, &problem.message);
                match pending.filter(|_| problem.severity == Severity::Degraded) {
                    Some(pending) => {
                        conditions.set("Progressing", true, pending.progressing, &pending.message)
                    }
                    None => conditions.set("Progressing", false, problem.reason, &problem.message),
                };
                if problem.severity == Severity::Degraded {
                    conditions.set("Degraded", true, problem.reason, &problem.message);
                }
                if is_news && problem.reason.ends_with("Error") {
                    self.events.warning(problem.reason, &problem.message);
                }
            }
            (Some(problem), None) => {
                conditions.set("Ready", false, "Reconciling", &problem.message);
                conditions.set("Progressing", true, "Reconciling", &problem.message);
            }
            (_, Some(Pending { ready, progressing, message })) => {
                conditions.set("Ready", false, ready, message);
                conditions.set("Progressing", true, progressing, message);
                let was = |kind| {
                    find_condition(&before.conditions, kind).map(|condition| condition.reason.as_str())
                };
                let event = match (*ready, *progressing) {
                    ("MissingShards", _) => "WaitingForShards",
                    ("MissingReplicas", _) => "WaitingForReplicas",
                    ("UpdatingNodes", _) => "WorkloadRollDeferred",
                    (_, "RebalancingSlots") => "SlotsRebalancePending",
                    _ => return,
                };
                if (was("Ready"), was("Progressing")) != (Some(ready), Some(progressing)) {
                    self.events.normal(event, message);
                }
            }
            (None, None) => {
                let shape = self.blueprint.shape;
                let message =
                    format!("{} shards with {} replicas each serve all slots", shape.shards, shape.replicas);
                if conditions.set("Ready", true, "ClusterHealthy", &message) {
                    self.events.normal("ClusterReady", &message);
                }
                conditions.set("Progressing", false, "ReconcileComplete", "the cluster is as its spec says");
            }
        }
    }

    fn warn(&self, conditions: &mut Conditions) {
        let warnings = self.blueprint.warnings();
        if let Some((reason, _)) = warnings.first() {
            let messages: Vec<_> = warnings.iter().map(|(_, message)| message.as_str()).collect();
            if conditions.set("ConfigurationWarning", true, reason, messages.join("; ")) {
                warnings.iter().for_each(|(reason, message)| self.events.warning(reason, message));
            }
        }
        let mut statuses = self.nodes.iter().filter_map(|node| node.status.as_ref());
        if let Some(status) = statuses.find(|status| is_true(&status.conditions, node::TEMPLATE_OUTDATED))
            && let Some(lack) = find_condition(&status.conditions, node::TEMPLATE_OUTDATED)
        {
            let message = format!(
                "in some pods {}; a new value of the annotation {} rolls them",
                lack.message,
                names::RESTART
            );
            conditions.set(node::TEMPLATE_OUTDATED, true, &lack.reason, message);
        }
    }
}

fn describe_topology(topology: &Topology, conditions: &mut Conditions) {
    let slots = format!("{} of {SLOT_COUNT} slots are assigned", SLOT_COUNT - topology.unowned.len());
    let is_assigned = topology.unowned.is_empty();
    conditions.set(
        "SlotsAssigned",
        is_assigned,
        if is_assigned { "AllSlotsAssigned" } else { "SlotsUnassigned" },
        &slots,
    );
    let (reason, message) = if topology.wanted_shards().any(|shard| shard.primary().is_none()) {
        ("MissingShards", "a shard has no primary")
    } else if !topology.wanted_shards().all(|shard| topology.is_whole(shard)) {
        ("MissingReplicas", "a replica is missing or not in sync")
    } else if !is_assigned {
        ("SlotsUnassigned", slots.as_str())
    } else {
        ("TopologyComplete", "every shard has its primary and its replicas")
    };
    conditions.set("ClusterFormed", reason == "TopologyComplete", reason, message);
}
