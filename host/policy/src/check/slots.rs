//! The check of a slot plan. It passes whole or not at all.

use std::collections::{BTreeMap, HashMap};

use super::{Refusal, delay};
use crate::wit::slot_planning::{Cluster, MigrationState, Plan, Shard, SlotRange};

const SLOT_COUNT: usize = 16_384;

/// How far back the migrations in a planner's input go.
pub const HISTORY_WINDOW_MILLIS: u64 = 3_600_000;

/// How far moves may fill a shard. The rest is left for writes and for the estimate's error.
pub fn usable_memory(shard: &Shard) -> Option<u64> {
    shard.memory_limit.map(|limit| limit - limit / 10)
}

/// What `slots` of a shard's slots weigh, taking all to be alike: Valkey reports no memory per slot.
pub fn bytes_moved(source: &Shard, slots: u32) -> u64 {
    let owned = each(&source.slots).count().max(1) as u128;
    (u128::from(source.data_memory) * u128::from(slots)).div_ceil(owned).try_into().unwrap_or(u64::MAX)
}

pub fn slot_plan(cluster: &Cluster, plan: &Plan) -> Result<(), Refusal> {
    plan.look_again.map_or(Ok(()), delay)?;
    if plan.max_concurrent_moves == Some(0) {
        return Err(Refusal::NoConcurrency);
    }
    if plan.assignments.is_empty() && plan.moves.is_empty() {
        return Ok(());
    }
    let shards: Shards = cluster.shards.iter().map(|shard| (shard.index, shard)).collect();
    check_ownership(cluster, &shards, plan)?;
    check_memory(cluster, &shards, plan)?;
    check_history(cluster, plan)
}

type Shards<'a> = BTreeMap<u32, &'a Shard>;

fn each(ranges: &[SlotRange]) -> impl Iterator<Item = u16> + '_ {
    ranges.iter().flat_map(|range| range.first..=range.last).filter(|&slot| usize::from(slot) < SLOT_COUNT)
}

#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Unowned,
    OwnedBy(u32),
    Moving,
    /// Assigned by this plan, or owned by a member that the planner was not shown.
    Taken,
}

fn check_ownership(cluster: &Cluster, shards: &Shards, plan: &Plan) -> Result<(), Refusal> {
    let mut slots = vec![Slot::Taken; SLOT_COUNT];
    let mut mark = |ranges, state| each(ranges).for_each(|slot| slots[usize::from(slot)] = state);
    mark(&cluster.unowned, Slot::Unowned);
    for shard in &cluster.shards {
        mark(&shard.slots, Slot::OwnedBy(shard.index));
    }
    for running in cluster.migrations.iter().filter(|migration| migration.state == MigrationState::Running) {
        mark(&running.slots, Slot::Moving);
    }

    for assignment in &plan.assignments {
        check_delivery(shards, assignment.shard, &assignment.slots)?;
        for slot in each(&assignment.slots) {
            if std::mem::replace(&mut slots[usize::from(slot)], Slot::Taken) != Slot::Unowned {
                return Err(Refusal::TwoOwners(slot));
            }
        }
    }
    for planned in &plan.moves {
        check_delivery(shards, planned.target, &planned.slots)?;
        if !shards.contains_key(&planned.source) {
            return Err(Refusal::UnknownShard(planned.source));
        }
        if planned.source == planned.target {
            return Err(Refusal::ToItself(planned.source));
        }
        for slot in each(&planned.slots) {
            match std::mem::replace(&mut slots[usize::from(slot)], Slot::Moving) {
                Slot::OwnedBy(owner) if owner == planned.source => {}
                Slot::Moving => return Err(Refusal::MovedTwice(slot)),
                _ => return Err(Refusal::NotOwner { slot, shard: planned.source }),
            }
        }
    }
    Ok(())
}

fn check_delivery(shards: &Shards, target: u32, ranges: &[SlotRange]) -> Result<(), Refusal> {
    if shards.get(&target).ok_or(Refusal::UnknownShard(target))?.draining {
        return Err(Refusal::FeedsDraining(target));
    }
    match ranges.iter().find(|range| range.first > range.last || usize::from(range.last) >= SLOT_COUNT) {
        Some(&SlotRange { first, last }) => Err(Refusal::BadRange { first, last }),
        None if ranges.is_empty() => Err(Refusal::Empty),
        None => Ok(()),
    }
}

/// Only the end state is judged here. The controller paces the moves on the way to it.
fn check_memory(cluster: &Cluster, shards: &Shards, plan: &Plan) -> Result<(), Refusal> {
    let mut flows: BTreeMap<(u32, u32), u32> = BTreeMap::new();
    for planned in &plan.moves {
        *flows.entry((planned.source, planned.target)).or_default() += each(&planned.slots).count() as u32;
    }
    let mut growth: BTreeMap<u32, i128> = BTreeMap::new();
    for ((source, target), slots) in flows {
        let bytes = i128::from(bytes_moved(shards[&source], slots));
        *growth.entry(source).or_default() -= bytes;
        *growth.entry(target).or_default() += bytes;
    }
    // Running moves are left out: part of their data is in `used_memory` already, and counting it
    // twice would refuse the rest of a plan that fits.
    for shard in &cluster.shards {
        let growth = growth.get(&shard.index).and_then(|&bytes| u64::try_from(bytes).ok()).unwrap_or(0);
        let needed = shard.used_memory.saturating_add(growth);
        if let Some(usable) = usable_memory(shard).filter(|&usable| growth > 0 && needed > usable) {
            return Err(Refusal::Overfills { shard: shard.index, needed, usable });
        }
    }
    Ok(())
}

/// A planner may change its mind about a slot once. After that the slot may only go somewhere new,
/// and there are only so many shards.
fn check_history(cluster: &Cluster, plan: &Plan) -> Result<(), Refusal> {
    let since = cluster.goal_since.max(cluster.context.now.saturating_sub(HISTORY_WINDOW_MILLIS));
    let mut left: HashMap<u16, Vec<u32>> = HashMap::new();
    for past in &cluster.migrations {
        if past.state == MigrationState::Succeeded && past.started_at >= since {
            each(&past.slots).for_each(|slot| left.entry(slot).or_default().push(past.source));
        }
    }
    for planned in &plan.moves {
        let returns =
            |slot: &u16| left.get(slot).is_some_and(|left| left.len() >= 2 && left.contains(&planned.target));
        if let Some(slot) = each(&planned.slots).find(returns) {
            return Err(Refusal::Oscillates { slot, shard: planned.target });
        }
    }
    Ok(())
}
