//! Which parts of a checked plan may start now. The planner is asked again for the rest.

use std::collections::{BTreeMap, BTreeSet};

use trimtab_policy::check::{bytes_moved, usable_memory};
use trimtab_policy::wit::slot_planning::{
    Assignment, Cluster, Health, Migration, MigrationState, Plan, Shard, SlotMove,
};
use trimtab_valkey::{SLOT_COUNT, Slots};

use super::from_ranges;
use crate::valkey::cluster::action::Action;
use crate::valkey::cluster::member::Member;
use crate::valkey::cluster::topology::Topology;

const MAX_RUNNING: usize = 64;
/// The rest of a longer plan comes up when the planner is asked again.
const MAX_CONSIDERED: usize = 1024;
const LONGEST_BACKOFF_MILLIS: u64 = 60_000;
/// Near its limit, a target gets batches that should take this fraction of its room, so that
/// values can be this many times larger than the average before any key is evicted.
const BATCHES_PER_ROOM: u64 = 4;

/// Keys per slot, for the sources that [`Pace::sources_to_count`] named.
pub type KeyCounts = BTreeMap<u16, u64>;

pub struct Pace<'a> {
    pub topology: &'a Topology<'a>,
    pub cluster: &'a Cluster,
    pub plan: &'a Plan,
}

/// What to do, and if some moves cannot start, why the first of them cannot.
#[derive(Debug, Default, PartialEq)]
pub struct Step {
    pub actions: Vec<Action>,
    pub obstacle: Option<Obstacle>,
}

#[derive(Debug, PartialEq)]
pub enum Obstacle {
    /// It should clear by itself.
    Waiting(String),
    Failing(String),
}

fn running(cluster: &Cluster) -> impl Iterator<Item = &Migration> {
    cluster.migrations.iter().filter(|migration| migration.state == MigrationState::Running)
}

fn shard(cluster: &Cluster, index: u32) -> Option<&Shard> {
    cluster.shards.iter().find(|shard| shard.index == index)
}

fn primary<'a>(topology: &Topology<'a>, index: u32) -> Option<&'a Member> {
    topology.shards.iter().find(|shard| shard.index == index)?.primary().filter(|primary| !primary.is_leaving)
}

/// The target's room, if it could not take everything that its sources hold. Any one slot may hold
/// nearly all of a shard's data.
fn tight_room(cluster: &Cluster, target: u32, flows: impl Iterator<Item = (u32, u32)>) -> Option<u64> {
    let held = shard(cluster, target)?;
    let room = usable_memory(held)?.saturating_sub(held.used_memory);
    let sources: BTreeSet<_> = flows.filter(|flow| flow.1 == target).map(|flow| flow.0).collect();
    let worst: u64 =
        sources.into_iter().filter_map(|index| shard(cluster, index)).map(|source| source.data_memory).sum();
    (worst > room || room == 0).then_some(room)
}

fn running_flows(cluster: &Cluster) -> impl Iterator<Item = (u32, u32)> {
    running(cluster).map(|migration| (migration.source, migration.target))
}

pub fn could_overfill(cluster: &Cluster) -> bool {
    running_flows(cluster).any(|(_, target)| tight_room(cluster, target, running_flows(cluster)).is_some())
}

/// Bounds the work that a plan makes: a planner may well name each slot by itself.
pub fn condense(mut plan: Plan) -> Plan {
    let mut assigned = BTreeMap::<_, Vec<_>>::new();
    plan.assignments.drain(..).for_each(|it| assigned.entry(it.shard).or_default().extend(it.slots));
    plan.assignments.extend(assigned.into_iter().map(|(shard, slots)| Assignment { shard, slots }));
    // With a limit, the size of each move is the planner's way to throttle.
    if plan.moves.len() > MAX_RUNNING && plan.max_concurrent_moves.is_none() {
        let mut moved = BTreeMap::<_, Vec<_>>::new();
        plan.moves.drain(..).for_each(|it| moved.entry((it.source, it.target)).or_default().extend(it.slots));
        plan.moves.extend(moved.into_iter().map(|((source, target), slots)| SlotMove {
            source,
            target,
            slots,
        }));
    }
    plan.moves.truncate(MAX_CONSIDERED);
    plan
}

/// Stops imports that have taken a target past what moves may use. It needs no plan.
pub fn emergency_stops(topology: &Topology, cluster: &Cluster) -> Vec<Action> {
    let is_overfull = |shard: &Shard| usable_memory(shard).is_some_and(|usable| shard.used_memory > usable);
    let filling =
        running(cluster).filter(|migration| shard(cluster, migration.target).is_some_and(is_overfull));
    let sources: BTreeSet<_> =
        filling.filter_map(|migration| Some(primary(topology, migration.source)?.at)).collect();
    sources.into_iter().map(Action::CancelMigrations).collect()
}

impl Pace<'_> {
    pub fn step(&self, keys: &KeyCounts) -> Step {
        let mut step = Step { actions: self.assignments(), obstacle: None };
        if self.plan.moves.is_empty() {
            return step;
        }
        if let Some(cause) = self.unrest() {
            return Step { obstacle: Some(Obstacle::Waiting(cause.into())), ..step };
        }

        let mut flows: Vec<_> = running_flows(self.cluster).collect();
        let limit =
            self.plan.max_concurrent_moves.map_or(MAX_RUNNING, |limit| MAX_RUNNING.min(limit as usize));
        for planned in &self.plan.moves {
            // An import raises a node's epoch, which would let its claim to what it exports beat the new owner's.
            let crosses =
                flows.iter().any(|&(source, target)| source == planned.target || target == planned.source);
            if flows.len() >= limit || crosses {
                continue;
            }
            match self.start(planned, &flows, keys) {
                Ok(Some(action)) => {
                    flows.push((planned.source, planned.target));
                    step.actions.push(action);
                }
                Ok(None) => {}
                Err(obstacle) => drop(step.obstacle.get_or_insert(obstacle)),
            }
        }
        step.obstacle = self
            .plan
            .moves
            .iter()
            .find_map(|planned| self.failure(planned))
            .map(Obstacle::Failing)
            .or(step.obstacle);
        step
    }

    /// The shards whose keys must be counted per slot before [`step`](Self::step) can size a batch.
    pub fn sources_to_count(&self) -> BTreeSet<u32> {
        let is_idle = running(self.cluster).next().is_none() && self.unrest().is_none();
        let tight =
            self.plan.moves.iter().filter(|planned| is_idle && self.tight_room(planned.target).is_some());
        tight.map(|planned| planned.source).collect()
    }

    fn assignments(&self) -> Vec<Action> {
        let topology = self.topology;
        let is_known = |member: &Member| {
            member
                .id
                .as_ref()
                .is_some_and(|id| topology.participants().any(|(_, report)| report.peers.get(id).is_some()))
        };
        // A silent node that nobody knows might own these very slots.
        let mut members = topology.wanted_shards().flat_map(|shard| shard.members);
        if members.any(|member| member.may_return() && !is_known(member)) {
            return Vec::new();
        }
        let assignments = self.plan.assignments.iter();
        assignments
            .filter_map(|it| {
                Some(Action::Assign { to: primary(topology, it.shard)?.at, slots: from_ranges(&it.slots) })
            })
            .collect()
    }

    fn unrest(&self) -> Option<&'static str> {
        let topology = self.topology;
        let has_surplus_primary = topology
            .wanted_shards()
            .filter_map(|shard| shard.primary())
            .any(|it| !topology.shape.wants(it.at));
        let primaries = topology.participants().filter(|(member, _)| member.is_primary());
        let mut epochs = BTreeSet::new();
        let has_tie =
            !primaries.map(|(_, report)| report.peers.myself.config_epoch).all(|epoch| epochs.insert(epoch));
        if topology.served_slots() < SLOT_COUNT {
            Some("some slots have no primary")
        } else if topology.is_rolling() || has_surplus_primary {
            Some("nodes are being replaced first")
        } else if !topology.is_agreed || has_tie {
            Some("the nodes do not agree yet")
        } else {
            None
        }
    }

    fn start(
        &self,
        planned: &SlotMove,
        flows: &[(u32, u32)],
        keys: &KeyCounts,
    ) -> Result<Option<Action>, Obstacle> {
        let waiting = |index: u32, what: &str| Obstacle::Waiting(format!("shard {index} {what}"));
        let end = |index| {
            primary(self.topology, index)
                .zip(shard(self.cluster, index))
                .ok_or_else(|| waiting(index, "has no primary"))
        };
        let ((from, source), (to, target)) = (end(planned.source)?, end(planned.target)?);
        let report = to.answer().filter(|report| report.is_serving && target.health == Health::Healthy);
        let report = report.ok_or_else(|| waiting(planned.target, "is not ready for slots"))?;

        let failures: Vec<_> = self.failures(planned).collect();
        let pause = LONGEST_BACKOFF_MILLIS.min(1000 << failures.len().min(16));
        if failures
            .first()
            .and_then(|latest| latest.ended_at)
            .is_some_and(|end| self.cluster.context.now < end + pause)
        {
            return Ok(None);
        }

        let mut slots = from_ranges(&planned.slots);
        if let Some(room) = self.tight_room(planned.target) {
            // One batch at a time, sized on a fresh measurement.
            if running(self.cluster).next().is_some()
                || flows.iter().any(|&(_, target)| target == planned.target)
            {
                return Ok(None);
            }
            slots = batch(source, &slots, keys, room, (room / BATCHES_PER_ROOM) >> failures.len().min(16));
            if slots.is_empty() {
                let message = format!(
                    "shard {} has no room for another slot of shard {}; raise its memory limit",
                    target.index, source.index
                );
                return Err(Obstacle::Failing(message));
            }
        }
        Ok(Some(Action::Migrate { from: from.at, to: to.at, target: report.peers.myself.id.clone(), slots }))
    }

    fn tight_room(&self, target: u32) -> Option<u64> {
        let planned = self.plan.moves.iter().map(|planned| (planned.source, planned.target));
        tight_room(self.cluster, target, running_flows(self.cluster).chain(planned))
    }

    /// The unbroken run of failures between these two shards, newest first.
    fn failures(&self, planned: &SlotMove) -> impl Iterator<Item = &Migration> {
        let between = self
            .cluster
            .migrations
            .iter()
            .rev()
            .filter(|it| (it.source, it.target) == (planned.source, planned.target));
        let current = between
            .filter(|it| it.state != MigrationState::Running && it.started_at >= self.cluster.goal_since);
        current.take_while(|migration| migration.state != MigrationState::Succeeded)
    }

    fn failure(&self, planned: &SlotMove) -> Option<String> {
        let latest = self.failures(planned).next()?;
        Some(format!(
            "moving slots from shard {} to shard {} failed and will be retried: {}",
            latest.source, latest.target, latest.message
        ))
    }
}

/// The first of `slots` that should weigh no more than `budget`. One slot may take all the `room`.
fn batch(source: &Shard, slots: &Slots, keys: &KeyCounts, room: u64, budget: u64) -> Slots {
    let (per_key, per_slot) = (source.data_memory.div_ceil(source.keys.max(1)), bytes_moved(source, 1));
    let mut weight = 0;
    let fits = |&(position, slot): &(usize, u16)| {
        weight += keys.get(&slot).map_or(per_slot, |keys| keys * per_key);
        weight <= if position == 0 { room } else { budget }
    };
    slots.iter().enumerate().take_while(fits).map(|(_, slot)| slot).collect()
}

#[cfg(test)]
mod tests;
