//! The ValkeyCluster controller.
//!
//! | Stage | Modules | I/O |
//! |---|---|---|
//! | prepare | [`blueprint`], [`children`], [`users`] | Kubernetes |
//! | observe | [`observe`] into [`member`]s, merged into a [`topology`] | Valkey, all nodes at once |
//! | decide | [`decide`]; [`planning`] asks the slot planner | none but plugins and measurements |
//! | act | [`act`] carries out [`action`]s | both |
//! | report | [`health`], [`rollout`], [`report`] | Kubernetes |
//!
//! No stage ends a pass early. What goes wrong becomes a [`Problem`], and the rest goes on.

mod act;
mod action;
mod blueprint;
mod children;
mod decide;
mod failovers;
mod health;
mod member;
mod meter;
mod observe;
mod planning;
mod problem;
mod report;
mod rollout;
mod scheduling;
mod topology;
mod users;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use blueprint::Blueprint;
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::ResourceExt;
use problem::Problem;
use report::Findings;
use topology::Topology;
use trimtab_api::valkey::{ClusterState, ValkeyCluster, ValkeyNode};
use trimtab_kube::{Error, Events, Key, Next, Reconciler, SecretMemory, is_controlled_by};
use trimtab_valkey::Link;

use super::Context;
use super::names::{self, Position};

/// Valkey has no watch. While work is in flight it is polled after a tenth of the time since the
/// last action, within these bounds, so a quick step is followed at once and a slow one costs little.
const FASTEST_POLL: Duration = Duration::from_millis(20);
const SLOWEST_POLL: Duration = Duration::from_secs(2);
/// While slots move, a target's memory must be watched.
const MIGRATION_POLL: Duration = Duration::from_millis(100);
const RECHECK: Duration = Duration::from_secs(10);

pub struct Controller(pub(super) Arc<Context>);

#[derive(Default)]
pub struct Memory {
    uid: Option<String>,
    links: BTreeMap<Position, Link>,
    passwords: Option<Arc<Secret>>,
    secrets: SecretMemory,
    failovers: failovers::Failovers,
    meter: meter::Meter,
    rollout: rollout::Watch,
    /// The latest actions, and since when they have been the latest.
    latest: Option<(Vec<action::Action>, Instant)>,
}

/// One pass over one cluster. Its methods are in the modules above.
struct Pass<'a> {
    context: &'a Context,
    key: &'a Key,
    cluster: &'a ValkeyCluster,
    nodes: &'a [Arc<ValkeyNode>],
    pods: &'a [Arc<Pod>],
    blueprint: &'a Blueprint<'a>,
    events: Events,
    problems: Vec<Problem>,
}

impl Reconciler for Controller {
    const KIND: &str = "ValkeyCluster";
    type Memory = Memory;
    type Error = Error;

    async fn pass(&self, key: &Key, memory: &mut Memory) -> Result<Next, Error> {
        let context = &*self.0;
        let cluster = context.shared.writer.subject(&context.clusters, key).await?;
        // Garbage collection does the rest; recreating children would keep it from ever ending.
        let Some(cluster) = cluster.filter(|cluster| cluster.metadata.deletion_timestamp.is_none()) else {
            context.metrics.forget(key);
            return Ok(Next::Gone);
        };
        if memory.uid != cluster.uid() {
            *memory = Memory { uid: cluster.uid(), ..Memory::default() };
        }

        let of_cluster = (names::CLUSTER, key.name.as_str());
        let mut nodes = context.nodes.labelled(key, of_cluster)?;
        // Those of an earlier cluster of this name are on their way out; orphans are adopted.
        nodes.retain(|node| {
            node.owner_references().is_empty() || is_controlled_by(&node.metadata, &cluster.metadata)
        });
        let pods = context.pods.labelled(&key.sibling(names::child(&key.name)), of_cluster)?;
        let blueprint = Blueprint::new(&cluster, &nodes);
        let (events, problems) = (context.shared.recorder.about(&*cluster), blueprint.problems.clone());
        Pass {
            context,
            key,
            cluster: &cluster,
            nodes: &nodes,
            pods: &pods,
            blueprint: &blueprint,
            events,
            problems,
        }
        .run(memory)
        .await
    }
}

impl Pass<'_> {
    async fn run(mut self, memory: &mut Memory) -> Result<Next, Error> {
        let shape = self.blueprint.shape;
        if self.blueprint.is_refused && self.nodes.is_empty() {
            return self.report(None).await.map(|_| Next::OnChange);
        }

        self.ensure_service().await;
        let has_config = self.ensure_config_map().await;
        let passwords = self.ensure_passwords(&mut memory.passwords).await;
        let trusts = self.read_certificates(&mut memory.secrets).await;

        let (members, servers) = self.observe(passwords.as_deref(), &trusts, &mut memory.links).await;
        let topology = Topology::new(shape, &members);
        let users = match &passwords {
            Some(passwords) => self.ensure_users(passwords, &servers, &mut memory.secrets).await,
            None => None,
        };
        self.ensure_budget(topology.is_redundant()).await;

        // A new pod needs all of these, so without one of them no pod is replaced.
        let has_certificate = self.blueprint.server.tls_secret().is_none_or(|name| trusts.contains_key(name));
        let has_spec = self.blueprint.is_usable && has_config && has_certificate && users.is_some();
        let mut actions = decide::actions(&topology, has_spec);
        self.pace_failovers(&mut memory.failovers, &topology, &mut actions);
        // Before any plugin is asked, so that a slow one cannot hold up repair.
        self.act(&actions, &topology, &servers, "").await;
        let mut planning = self.plan_slots(&topology, &servers, &mut memory.meter).await;
        self.act(&planning.actions, &topology, &servers, &planning.motive).await;
        actions.append(&mut planning.actions);
        let has_changed_nodes = has_spec && self.refresh_nodes(&topology, &actions).await;
        self.nudge_nodes(&topology, users.as_ref());

        self.diagnose(&topology);
        let (rollout, judge_again) = match planning.is_watching_memory {
            true => (self.cluster.status.as_ref().and_then(|status| status.rollout.clone()), None),
            false => self.supervise(&topology, &mut memory.rollout).await,
        };
        let pending = self.pending(&topology, &planning, users.as_ref(), has_changed_nodes);
        let wishes = [judge_again, planning.look_again, topology.is_migrating().then_some(MIGRATION_POLL)];
        let state = self.report(Some(Findings { topology: &topology, planning, rollout, pending })).await?;

        let poll = memory.poll(actions, state == ClusterState::Ready);
        Ok(Next::After(wishes.into_iter().flatten().fold(poll, Duration::min).max(FASTEST_POLL)))
    }
}

impl Memory {
    fn poll(&mut self, actions: Vec<action::Action>, is_ready: bool) -> Duration {
        if is_ready {
            self.latest = None;
            return RECHECK;
        }
        // Repeating the same actions is no sign of progress.
        self.latest.take_if(|(latest, _)| !actions.is_empty() && *latest != actions);
        let (_, since) = self.latest.get_or_insert((actions, Instant::now()));
        SLOWEST_POLL.min(since.elapsed() / 10)
    }
}
