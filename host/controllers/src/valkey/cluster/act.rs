//! Carries out a pass's actions, and says so in events.

use std::collections::BTreeSet;

use kube::ResourceExt;
use trimtab_kube::Change;
use trimtab_valkey::{Error, Failover};

use super::Pass;
use super::action::Action;
use super::children::Reasons;
use super::member::Resource;
use super::observe::Connections;
use super::problem::{Problem, Severity};
use super::topology::Topology;
use crate::valkey::names::Position;

const NODE: Reasons = Reasons {
    condition: "ValkeyNodeError",
    event: "ValkeyNode",
    creation_failed: "ValkeyNodeFailed",
    update_failed: "ValkeyNodeFailed",
};

/// What was done to several nodes, for one event about them all.
#[derive(Default)]
struct Tally {
    met: BTreeSet<String>,
    moved: BTreeSet<String>,
    primaries: BTreeSet<String>,
    replicas: BTreeSet<String>,
}

impl Pass<'_> {
    /// Hands every wanted node whatever needs no new pod, such as live config or a claim's size. Says
    /// whether any was changed.
    pub(super) async fn refresh_nodes(&mut self, topology: &Topology<'_>, done: &[Action]) -> bool {
        // What this pass read of a node that it then rolled is out of date.
        let is_handled = |at| done.contains(&Action::RollNode(at));
        let mut has_changed = false;
        for member in topology.members.iter().filter(|member| member.exists() && !is_handled(member.at)) {
            // Applying a surplus node that an earlier pass has deleted would bring it back.
            if !topology.shape.wants(member.at) {
                continue;
            }
            let node = match self.node_at(member.at) {
                Some(node) if member.resource == Resource::Outdated => {
                    self.blueprint.touched_up(member.at, node)
                }
                node => self.blueprint.node(member.at, node.map(|node| &**node)),
            };
            has_changed |= self.apply(&self.context.nodes, node, &NODE).await != Some(Change::None);
        }
        has_changed
    }

    async fn write_node(&mut self, at: Position) -> Option<Change> {
        let node = self.blueprint.node(at, self.node_at(at).map(|node| &**node));
        self.apply(&self.context.nodes, node, &NODE).await
    }

    /// A failure is noted and does not stop the rest: each action was found safe by itself.
    /// `motive` is the planner's reason for any slots that are assigned or moved.
    pub(super) async fn act(
        &mut self,
        actions: &[Action],
        topology: &Topology<'_>,
        servers: &Connections,
        motive: &str,
    ) {
        let mut tally = Tally::default();
        for action in actions {
            tracing::debug!(?action);
            match action {
                Action::CreateNode(at) => drop(self.write_node(*at).await),
                Action::RollNode(at) => {
                    self.events
                        .normal("WorkloadRollPermitted", format!("{} may replace its pod", self.name(*at)));
                    self.write_node(*at).await;
                }
                Action::DeleteNode(at) => self.delete_node(*at).await,
                _ => match send(action, servers).await {
                    Ok(()) => self.announce(action, topology, motive, &mut tally),
                    Err(error) => self.complain(action, topology, &error),
                },
            }
        }
        for (reason, names, what) in [
            ("ClusterMeetBatch", tally.met, "were introduced to the cluster"),
            ("StaleAddressesHealed", tally.moved, "were met at their new addresses"),
            ("PrimariesCreated", tally.primaries, "were given slots"),
            ("ReplicasAttached", tally.replicas, "became replicas"),
        ] {
            if !names.is_empty() {
                self.events.normal(reason, format!("{} {what}", Vec::from_iter(names).join(", ")));
            }
        }
    }

    pub(super) fn name(&self, at: Position) -> String {
        at.node_name(&self.key.name)
    }

    async fn delete_node(&mut self, at: Position) {
        let Some(node) = self.node_at(at) else { return };
        match self.context.shared.writer.delete(&**node).await {
            Ok(true) => self.events.normal("ValkeyNodeDeleted", format!("ValkeyNode {}", node.name_any())),
            Ok(false) => {}
            Err(error) => self.fail(NODE.condition, NODE.update_failed, &error),
        }
    }

    fn announce(&self, action: &Action, topology: &Topology, motive: &str, tally: &mut Tally) {
        let events = &self.events;
        match action {
            Action::Meet { peer, has_moved, .. } => {
                let name = topology
                    .members
                    .iter()
                    .find(|member| member.ip == Some(*peer))
                    .map(|member| member.name.clone());
                if *has_moved { tally.moved.extend(name) } else { tally.met.extend(name) }
            }
            Action::Forget { peer, lost_slots: 0, .. } => {
                events.normal("StaleNodeForgotten", format!("node {peer} is gone"))
            }
            Action::Forget { peer, lost_slots, .. } => {
                events.warning(
                    "ShardLost",
                    format!(
                        "node {peer} is gone with no replica, and so are the keys of its {lost_slots} slots"
                    ),
                );
            }
            Action::Replicate { on, primary } => {
                events.normal("ReplicaCreated", format!("{} replicates node {primary}", self.name(*on)));
                tally.replicas.insert(self.name(*on));
            }
            Action::HandOver { to } => {
                events.normal("FailoverInitiated", format!("{} is to become the primary", self.name(*to)))
            }
            Action::Promote { replica, how } => {
                let way = if *how == Failover::Takeover {
                    "takes over from"
                } else {
                    "stands for election to succeed"
                };
                events.normal("ReplicasTakenOver", format!("{} {way} its dead primary", self.name(*replica)));
            }
            Action::Assign { to, slots } => {
                events.normal("PrimaryCreated", format!("{} got slots {slots}: {motive}", self.name(*to)));
                tally.primaries.insert(self.name(*to));
            }
            Action::Migrate { from, to, slots, .. } => {
                self.context.metrics.count_migration(self.key);
                let reason =
                    if from.shard >= topology.shape.shards { "SlotsDraining" } else { "SlotsRebalancing" };
                events.normal(
                    reason,
                    format!(
                        "moving {} slots ({slots}) from shard {} to shard {}: {motive}",
                        slots.len(),
                        from.shard,
                        to.shard
                    ),
                );
            }
            Action::CancelMigrations(at) => {
                events.warning(
                    "SlotRebalanceFailed",
                    format!(
                        "the moves from shard {} were stopped: a target is nearly out of memory",
                        at.shard
                    ),
                );
            }
            _ => {}
        }
    }

    fn complain(&mut self, action: &Action, topology: &Topology, error: &Error) {
        let (event, reason) = match action {
            // Both only save time, and may lose a race.
            Action::SetEpoch { .. } | Action::Reset(_) => return,
            Action::Meet { .. } => ("ClusterMeetFailed", "NodeAddFailed"),
            Action::Forget { .. } => ("NodeForgetFailed", "NodeForgetFailed"),
            Action::Replicate { .. } | Action::Lead(_) => ("ReplicaCreationFailed", "NodeAddFailed"),
            Action::HandOver { .. } | Action::Promote { .. } => ("FailoverFailed", "FailoverFailed"),
            Action::Assign { .. } => ("SlotAssignmentFailed", "NodeAddFailed"),
            Action::Migrate { from, .. } if from.shard >= topology.shape.shards => {
                ("DrainFailed", "RebalanceFailed")
            }
            _ => ("SlotRebalanceFailed", "RebalanceFailed"),
        };
        let message = format!("{}: {error}", self.name(action.subject()));
        self.events.warning(event, &message);
        let is_refusal = matches!(error, Error::Rejected { .. } | Error::Forbidden(_));
        self.problems.push(Problem {
            severity: if is_refusal { Severity::Degraded } else { Severity::Passing },
            reason,
            message,
        });
    }
}

async fn send(action: &Action, servers: &Connections) -> Result<(), Error> {
    let server =
        servers.get(&action.subject()).ok_or_else(|| Error::Connection("it did not answer".into()))?;
    match action {
        Action::Reset(_) => server.reset().await,
        Action::SetEpoch { epoch, .. } => server.set_config_epoch(*epoch).await,
        Action::Meet { peer, .. } => server.meet(*peer).await,
        Action::Forget { peer, .. } => server.forget(peer).await,
        Action::Replicate { primary, .. } => server.replicate(primary).await,
        Action::Lead(_) => server.stop_replicating().await,
        Action::HandOver { .. } => server.fail_over(Failover::Coordinated).await,
        Action::Promote { how, .. } => server.fail_over(*how).await,
        Action::Assign { slots, .. } => server.add_slots(slots).await,
        Action::Migrate { slots, target, .. } => server.migrate(slots, target).await,
        Action::CancelMigrations(_) => server.cancel_migrations().await,
        Action::CreateNode(_) | Action::RollNode(_) | Action::DeleteNode(_) => Ok(()),
    }
}
