//! Asks the slot planner, and turns its answer into actions and status.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::ResourceExt;
use trimtab_api::valkey::SlotPlanStatus;
use trimtab_binding::{Choice, Decision, context, millis};
use trimtab_kube::fingerprint;
use trimtab_policy::Interface;
use trimtab_policy::wit::slot_planning::{Cluster, MigrationState, Plan};

use super::Pass;
use super::action::Action;
use super::decide::slots::pace::{self, Obstacle, Pace};
use super::decide::slots::{from_ranges, question};
use super::meter::{self, Meter};
use super::observe::Connections;
use super::problem::Problem;
use super::topology::Topology;

/// The window that a planner gets however short a one it asks for.
const SHORTEST_WINDOW: Duration = Duration::from_secs(1);

pub struct Planning {
    pub actions: Vec<Action>,
    pub status: SlotPlanStatus,
    /// The planner's name and reason.
    pub motive: String,
    /// Whether slots are known to be on their way or due to be.
    pub is_unfinished: bool,
    /// Why the moves wait.
    pub waiting: Option<String>,
    /// Why there is no plan.
    pub held: Option<String>,
    pub look_again: Option<Duration>,
    /// A running import could overfill its target. No plugin is asked then, since a slow one
    /// would delay the next measurement.
    pub is_watching_memory: bool,
}

impl Pass<'_> {
    pub(super) async fn plan_slots(
        &mut self,
        topology: &Topology<'_>,
        servers: &Connections,
        meter: &mut Meter,
    ) -> Planning {
        let choice = self.context.shared.bindings.choose(self.cluster, Interface::SlotPlanning);
        let now = Timestamp::now();
        let mut planning = Planning {
            actions: Vec::new(),
            status: self.slot_status(&choice, topology, now),
            motive: String::new(),
            is_unfinished: topology.is_migrating(),
            waiting: None,
            held: None,
            look_again: None,
            is_watching_memory: false,
        };
        let Some(mut cluster) =
            question::ask(topology, context(self.cluster, now), millis(planning.status.since.0))
        else {
            return planning;
        };
        let running =
            cluster.migrations.iter().filter(|migration| migration.state == MigrationState::Running);
        planning.status.moving = running.map(|migration| from_ranges(&migration.slots).len() as i32).sum();
        if pace::could_overfill(&cluster) {
            let before = self.cluster.status.as_ref().and_then(|status| status.slot_plan.as_ref());
            planning.status.waiting = before.map_or(0, |before| before.waiting);
            planning.waiting = Some("a target is near its memory limit".into());
            planning.actions = pace::emergency_stops(topology, &cluster);
            return Planning { is_watching_memory: true, ..planning };
        }

        if self.blueprint.is_refused {
            return planning;
        }

        match choice.wishes().and_then(|wishes| wishes.load_window) {
            Some(window) => {
                let (load, due) = meter
                    .measure(Duration::from_millis(window).max(SHORTEST_WINDOW), topology, servers)
                    .await;
                (cluster.load, planning.look_again) = (load, Some(due));
            }
            None => *meter = Meter::default(),
        }

        match choice.ask(&cluster, &self.events).await {
            Decision::Made { answer, by } => {
                planning.motive = format!("{} (policy {by})", answer.reason);
                self.follow(&pace::condense(answer), &cluster, topology, servers, &mut planning).await;
            }
            Decision::Held(cause) => {
                // Without a plan, only a change of shape shows that slots are owed.
                let is_owed = !cluster.unowned.is_empty()
                    || cluster.shards.iter().any(|it| it.draining != it.slots.is_empty());
                // A policy with nothing loaded may just be compiling; its own status tells.
                if is_owed && choice.revision().is_some() {
                    self.problems.push(Problem::spec("RebalanceFailed", &cause));
                }
                planning.is_unfinished |= is_owed;
                planning.held = Some(cause);
            }
        }
        planning
    }

    async fn follow(
        &mut self,
        plan: &Plan,
        cluster: &Cluster,
        topology: &Topology<'_>,
        servers: &Connections,
        planning: &mut Planning,
    ) {
        let pace = Pace { topology, cluster, plan };
        let to_count = pace.sources_to_count();
        let sources = topology.shards.iter().filter(|shard| to_count.contains(&shard.index));
        let sources: Vec<_> = sources.filter_map(|shard| servers.get(&shard.primary()?.at)).collect();
        // Without counts, all of a shard's slots are taken to be alike.
        let keys = meter::read(sources.into_iter()).await.unwrap_or_default();
        let step = pace.step(&keys.into_iter().map(|(slot, counters)| (slot, counters.keys)).collect());

        let is_idle = plan.moves.is_empty()
            && plan.assignments.is_empty()
            && !plan.unfinished
            && !topology.is_migrating();
        if is_idle
            && (!cluster.unowned.is_empty()
                || cluster.shards.iter().any(|shard| shard.draining && !shard.slots.is_empty()))
        {
            let message =
                format!("the plan leaves slots unowned or on a shard that is to go: {}", planning.motive);
            self.problems.push(Problem::spec("RebalanceFailed", message));
        }
        match step.obstacle {
            Some(Obstacle::Failing(message)) => {
                let is_draining = topology.surplus_shards().next().is_some();
                self.events
                    .warning(if is_draining { "DrainFailed" } else { "SlotRebalanceFailed" }, &message);
                self.problems.push(Problem::spec("RebalanceFailed", message));
            }
            Some(Obstacle::Waiting(cause)) => planning.waiting = Some(cause),
            None => {}
        }
        let started = step
            .actions
            .iter()
            .map(|action| if let Action::Migrate { slots, .. } = action { slots.len() } else { 0 });
        let started = started.sum::<usize>() as i32;
        planning.status.moving += started;
        planning.status.waiting =
            plan.moves.iter().map(|planned| from_ranges(&planned.slots).len() as i32).sum::<i32>() - started;
        planning.is_unfinished |= !is_idle;
        planning.look_again =
            planning.look_again.into_iter().chain(plan.look_again.map(Duration::from_millis)).min();
        planning.actions.extend(step.actions);
    }

    fn slot_status(&self, choice: &Choice, topology: &Topology, now: Timestamp) -> SlotPlanStatus {
        let cluster = self.cluster;
        let before = cluster.status.as_ref().and_then(|status| status.slot_plan.as_ref());
        let goal = choice.revision().map(|it| {
            fingerprint(&(cluster.metadata.generation, cluster.labels(), cluster.annotations(), it))
        });
        // In whole seconds, as status and Valkey both keep time.
        let now = Time(Timestamp::from_second(now.as_second()).unwrap_or(now));
        let (goal, since) =
            match before.filter(|before| goal.as_ref().is_none_or(|goal| *goal == before.goal)) {
                Some(before) => (before.goal.clone(), before.since.clone()),
                None => (goal.unwrap_or_default(), now),
            };
        let slots = topology.shards.iter().map(|shard| topology.shard_slots(shard).len() as i32).collect();
        SlotPlanStatus { policy: choice.name(), goal, since, slots, moving: 0, waiting: 0 }
    }
}
