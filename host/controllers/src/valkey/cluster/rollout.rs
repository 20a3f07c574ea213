//! Puts the wait for new pods under supervision. A Valkey rollout is only ever reported, never halted.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use trimtab_api::valkey::RolloutStatus;
use trimtab_kube::fingerprint;
use trimtab_policy::wit::rollout_timeout::{Replicas, Transfer};

use super::Pass;
use super::member::{Member, Resource};
use super::problem::Problem;
use super::topology::Topology;
use crate::supervision::{Outcome, Rollout, RolloutPod, Supervision};
use crate::valkey::names::{self, Position};
use crate::valkey::node::{self, trouble};

/// The kind's own limit, for each step of a roll rather than for the whole of it.
const LIMIT: Duration = Duration::from_secs(300);
/// Progress is written to status no more often than this.
const PROGRESS_RESOLUTION: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Watch {
    supervision: Supervision,
    /// Members that are done, and bytes taken in, when progress was last recorded.
    mark: Option<(usize, u64)>,
}

impl Pass<'_> {
    /// Returns what to record, and how soon the judge wants to be asked again.
    pub(super) async fn supervise(
        &mut self,
        topology: &Topology<'_>,
        watch: &mut Watch,
    ) -> (Option<RolloutStatus>, Option<Duration>) {
        let members: Vec<_> = topology.in_wanted_shards().collect();
        let count = |holds: &dyn Fn(&Member, bool) -> bool| {
            members
                .iter()
                .filter(|(shard, member)| holds(member, member.is_ready && shard.is_sound(member)))
                .count()
        };
        let is_new = |member: &Member| member.resource == Resource::Current;
        let (updated, done) = (count(&|it, _| is_new(it)), count(&|it, serves| is_new(it) && serves));
        if updated == done && !topology.is_rolling() {
            *watch = Watch::default();
            return (None, None);
        }

        let first = self.blueprint.node(Position { shard: 0, index: 0 }, None);
        let revision = fingerprint(&(node::revision(&first), updated));
        let transfers: Vec<_> = members.iter().filter_map(|(_, member)| self.transfer(member)).collect();
        let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        let before = self.cluster.status.as_ref().and_then(|status| status.rollout.clone());
        let mut status = (before.filter(|before| before.revision == revision)).unwrap_or(RolloutStatus {
            revision,
            started_at: Time(now),
            last_progress_at: Time(now),
        });
        let mark = (done, transfers.iter().map(|transfer| transfer.done_bytes).sum());
        if *watch.mark.get_or_insert(mark) != mark && now >= status.last_progress_at.0 + PROGRESS_RESOLUTION {
            (watch.mark, status.last_progress_at) = (Some(mark), Time(now));
        }

        let (mut pods, mut lacking) = (Vec::new(), Vec::new());
        for (shard, member) in &members {
            let component = format!("shard-{}", shard.index);
            let revision = if is_new(member) { status.revision.clone() } else { "previous".into() };
            match self.pod_at(member.at) {
                Some(pod) => {
                    pods.push(RolloutPod { pod: trouble::without_values(pod).into(), component, revision })
                }
                None => lacking.push((component, names::child(&member.name))),
            }
        }
        let replicas = Replicas {
            desired: topology.shape.positions().count() as u32,
            total: pods.len() as u32,
            ready: count(&|it, _| it.is_ready) as u32,
            available: count(&|_, serves| serves) as u32,
            updated: updated as u32,
            updated_ready: count(&|it, _| is_new(it) && it.is_ready) as u32,
            updated_available: done as u32,
        };
        let (revision, started_at, last_progress_at) =
            (status.revision.clone(), status.started_at.0, status.last_progress_at.0);
        let rollout = Rollout {
            revision,
            started_at,
            last_progress_at,
            limit: LIMIT,
            replicas,
            pods,
            lacking,
            transfers,
        };
        match watch.supervision.judge(&self.context.shared, self.cluster, rollout).await {
            Ok(Outcome::Pending(delay)) => return (Some(status), Some(delay)),
            Ok(Outcome::TimedOut(message)) => {
                self.events.warning("RolloutTimedOut", &message);
                self.problems.insert(0, Problem::spec("RolloutTimedOut", message));
            }
            Err(error) => self.problems.push(Problem::api("ValkeyNodeError", &error)),
        }
        (Some(status), None)
    }

    fn transfer(&self, member: &Member) -> Option<Transfer> {
        let info = &member.answer().filter(|_| member.is_taking_in_data())?.info;
        let (activity, done, total) = match info.is_loading() {
            true => ("loading", "loading_loaded_bytes", "loading_total_bytes"),
            false => ("syncing", "master_sync_read_bytes", "master_sync_total_bytes"),
        };
        Some(Transfer {
            pod: self.pod_at(member.at)?.metadata.name.clone()?,
            activity: activity.into(),
            done_bytes: info.number(done).unwrap_or_default(),
            total_bytes: info.number(total).filter(|&bytes| bytes > 0),
            started_at: info.number("loading_start_time").map(|seconds| seconds * 1000),
            last_progress_at: None,
            facts: Vec::new(),
        })
    }
}
