//! What the nodes' own state adds to a pass's problems, and what the cluster is still waiting for.

use trimtab_api::valkey::ValkeyNodeStatus;
use trimtab_kube::find_condition;
use trimtab_kube::pod::PodExt;
use trimtab_valkey::{Error, SLOT_COUNT};

use super::Pass;
use super::member::{Member, Resource};
use super::planning::Planning;
use super::problem::Problem;
use super::topology::{Head, Shard, Topology};
use super::users::Users;
use crate::valkey::dial::Silence;
use crate::valkey::node::{self, trouble};

/// Work in progress: the reasons of the Ready and Progressing conditions, and their message.
pub struct Pending {
    pub ready: &'static str,
    pub progressing: &'static str,
    pub message: String,
}

impl<'a> Pass<'a> {
    fn node_status(&self, member: &Member) -> Option<&'a ValkeyNodeStatus> {
        node::current_status(self.node_at(member.at)?)
    }

    /// Faults that will not pass by themselves.
    pub(super) fn diagnose(&mut self, topology: &Topology) {
        let wanted =
            topology.wanted_shards().flat_map(|shard| shard.members).filter(|member| member.exists());
        let found: Vec<_> = wanted.filter_map(|member| self.diagnose_member(member)).collect();
        self.problems.extend(found);
        if let Some(rival) = topology.rival_primaries().next().filter(|_| topology.is_agreed) {
            let message =
                format!("{} owns slots beside its shard's primary; move them there by hand", rival.name);
            self.problems.push(Problem::spec("SplitShard", message));
        }
    }

    fn diagnose_member(&self, member: &Member) -> Option<Problem> {
        let (pod, name) = (self.pod_at(member.at), &member.name);
        if let Some(cause) = pod.and_then(|pod| pod.unschedulable()) {
            let message = format!("the pod of {name} cannot be scheduled: {cause}");
            // A new claim is unbound for a moment, and the scheduler says so in the same way.
            if !cause.contains("PersistentVolumeClaim") {
                self.events.warning("PodUnschedulable", &message);
                return Some(Problem::spec("PodUnschedulable", message));
            }
        }
        if let Some(cause) = pod
            .and_then(|pod| trouble::refused_directive(pod))
            .filter(|_| member.resource == Resource::Current)
        {
            return Some(Problem::spec("ConfigMapError", format!("{cause} (tried on {name})")));
        }
        match &member.report {
            Err(Silence::Failed(error @ (Error::Login | Error::Forbidden(_)))) => {
                return Some(Problem::spec("SystemUsersACLError", format!("{name}: {error}")));
            }
            Err(Silence::Failed(error @ Error::Tls(_))) if member.is_ready => {
                return Some(Problem::spec("TLSError", format!("{name}: {error}")));
            }
            Err(Silence::Failed(Error::Rejected { message, .. }))
                if message.contains("unknown subcommand") =>
            {
                return Some(Problem::spec(
                    "ValkeyNodeError",
                    format!("image: {name} does not run Valkey 9.0 or later"),
                ));
            }
            _ => {}
        }
        let is_fault = |reason: &str| {
            ["Error", "ApplyFailed", "Infeasible"].iter().any(|ending| reason.ends_with(ending))
        };
        let fault =
            self.node_status(member)?.conditions.iter().find(|condition| is_fault(&condition.reason))?;
        Some(Problem::spec("ValkeyNodeError", format!("{name}: {}", fault.message)))
    }

    /// Why a member does not play its part.
    fn shortfall(&self, shard: &Shard, member: &Member) -> String {
        let name = &member.name;
        match (&member.report, self.pod_at(member.at)) {
            (_, Some(pod)) if !pod.is_ready() && member.report.is_err() => trouble::describe(pod),
            (Err(silence), _) => format!("{name} does not answer: {silence}"),
            _ if member.is_leaving => format!("{name} is stopping"),
            _ if member.is_taking_in_data() => format!("{name} is taking in its data"),
            _ if !shard.is_sound(member) => format!("{name} is not in sync with a primary"),
            (_, Some(pod)) if !pod.is_ready() => trouble::describe(pod),
            _ => format!("{name} is not ready"),
        }
    }

    /// The first thing that is not yet as the spec says.
    pub(super) fn pending(
        &self,
        topology: &Topology,
        planning: &Planning,
        users: Option<&Users>,
        has_changed_nodes: bool,
    ) -> Option<Pending> {
        let pending = |ready, progressing, message: String| Some(Pending { ready, progressing, message });
        let members = || topology.in_wanted_shards();
        let lagging =
            |(shard, member): &(&Shard, &Member)| topology.shape.wants(member.at) && !shard.is_sound(member);

        if let Some(shard) = topology.shards.iter().find(|it| {
            it.primary().is_none() && (it.index < topology.shape.shards || matches!(it.head, Head::Absent(_)))
        }) {
            let former = if let Head::Absent(id) = shard.head { topology.member_with(id) } else { None };
            let cause = self.shortfall(shard, former.unwrap_or(&shard.members[0]));
            return pending(
                "MissingShards",
                "AddingNodes",
                format!("shard {} has no primary: {cause}", shard.index),
            );
        }
        if topology.is_rolling() {
            let left = members().filter(|(_, member)| member.resource == Resource::Outdated).count();
            let awaited = members().find(|(shard, it)| {
                !shard.is_sound(it) || (it.resource == Resource::Current && !it.is_ready)
            });
            let cause = awaited
                .map(|(shard, member)| format!("; {}", self.shortfall(shard, member)))
                .unwrap_or_default();
            return pending("UpdatingNodes", "UpdatingNodes", format!("nodes left to update: {left}{cause}"));
        }
        if let Some((shard, member)) = members().find(lagging) {
            return pending("MissingReplicas", "AddingNodes", self.shortfall(shard, member));
        }
        if planning.is_unfinished || topology.served_slots() < SLOT_COUNT {
            let (status, cause) = (
                &planning.status,
                planning.held.as_ref().or(planning.waiting.as_ref()).unwrap_or(&planning.motive),
            );
            return pending(
                "Reconciling",
                "RebalancingSlots",
                format!("{} slots are moving and {} waiting: {cause}", status.moving, status.waiting),
            );
        }
        if let Some(member) = topology.members.iter().find(|member| !topology.shape.wants(member.at)) {
            return pending("Reconciling", "Reconciling", format!("{} is to be removed", member.name));
        }
        if let Some((shard, member)) = members().find(|(_, member)| !member.is_ready) {
            return pending("Reconciling", "Reconciling", self.shortfall(shard, member));
        }
        let is_serving = topology
            .participants()
            .all(|(_, report)| report.is_serving && report.peers.handshakes.is_empty());
        if !topology.is_agreed || !is_serving || !topology.strangers().is_empty() {
            return pending("Reconciling", "Reconciling", "the nodes do not agree yet".into());
        }
        let has_live_settings = |member: &Member| {
            self.node_status(member).is_some_and(|status| {
                let is_applied = |kind: &&str| {
                    find_condition(&status.conditions, kind).is_none_or(|it| it.status == "True")
                };
                users.is_some_and(|users| users.is_current && users.file_hash == status.acl_hash)
                    && node::LIVE_CONDITIONS.iter().all(is_applied)
            })
        };
        let (_, behind) = members().find(|(_, member)| has_changed_nodes || !has_live_settings(member))?;
        pending(
            "Reconciling",
            "Reconciling",
            format!("{} has yet to get its users, config or certificate", behind.name),
        )
    }

    /// Wakes the nodes whose status lags behind what this pass has seen or written.
    pub(super) fn nudge_nodes(&self, topology: &Topology, users: Option<&Users>) {
        for (member, report) in topology.members.iter().filter_map(|member| Some((member, member.active()?)))
        {
            let is_current = self.node_status(member).is_some_and(|status| {
                status.node_id == report.peers.myself.id.0
                    && (status.role == "replica") == report.info.is_replica()
                    && users.is_none_or(|users| users.file_hash == status.acl_hash || is_refusing(status))
            });
            if !is_current {
                self.context.node_queue.wake(self.key.sibling(&member.name));
            }
        }
    }
}

/// A node that has tried and failed retries by its own timer.
fn is_refusing(status: &ValkeyNodeStatus) -> bool {
    node::LIVE_CONDITIONS
        .iter()
        .any(|kind| find_condition(&status.conditions, kind).is_some_and(|it| it.status == "False"))
}
