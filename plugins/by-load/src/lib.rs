//! A slot planner for clusters whose slots are far from alike.
//!
//! It settles rather than chases noise: it measures for a whole window between rounds, acts only
//! beyond a tolerance, moves a slot only if that narrows the gap, and leaves alone what moved in
//! the last hour.

use schemars::JsonSchema;
use serde::Deserialize;
use trimtab_sdk::settings::Duration;
use trimtab_sdk::slots::{
    self, Cluster, Health, MigrationState, Plan, SLOT_COUNT, Shard, SlotLoad, SlotMove, SlotSet, Wishes,
};
use trimtab_sdk::{Result, SlotPlanner};

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Metric {
    /// The number of keys.
    Keys,
    /// Microseconds of CPU per second.
    Cpu,
    /// Bytes per second, in and out.
    Traffic,
}

/// Balances shards by keys, CPU or traffic, from Valkey's per-slot statistics.
#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct ByLoad {
    /// What to balance. `keys` by default.
    by: Metric,
    /// How long to measure before each round. 1 minute by default.
    window: Duration,
    /// How far above the mean the busiest shard may be, in percent. 20 by default.
    tolerance_percent: u32,
    /// The cluster's total below which load is noise, in the metric's unit. By default 1,000 keys,
    /// 10,000 µs of CPU per second, or 100,000 bytes per second.
    minimum: Option<f64>,
}

impl Default for ByLoad {
    fn default() -> Self {
        Self { by: Metric::Keys, window: Duration(60_000), tolerance_percent: 20, minimum: None }
    }
}

impl Metric {
    fn of(self, slot: &SlotLoad) -> f64 {
        match self {
            Self::Keys => slot.keys as f64,
            Self::Cpu => slot.cpu_micros_per_second,
            Self::Traffic => slot.bytes_in_per_second + slot.bytes_out_per_second,
        }
    }

    fn noise(self) -> f64 {
        match self {
            Self::Keys => 1e3,
            Self::Cpu => 1e4,
            Self::Traffic => 1e5,
        }
    }
}

impl SlotPlanner for ByLoad {
    fn plan(&self, cluster: &Cluster) -> Result<Plan> {
        if let Some(plan) = change_of_shape(cluster)? {
            return Ok(plan);
        }
        let wait = |reason: &str| Ok(Plan { look_again: Some(self.window.0 / 2), ..Plan::settled(reason) });
        if cluster.running().next().is_some()
            || cluster.shards.iter().any(|shard| shard.health == Health::Unavailable)
        {
            return wait("waiting until every shard is at rest");
        }
        let Some(load) = cluster.load.as_ref().filter(|load| load.window >= self.window.0) else {
            return wait("measuring");
        };

        let mut weights = vec![0.0; SLOT_COUNT as usize];
        for slot in &load.slots {
            weights[usize::from(slot.slot)] = self.by.of(slot);
        }
        let total: f64 = weights.iter().sum();
        if total <= self.minimum.unwrap_or(self.by.noise()) {
            return wait("there is too little load to tell the shards apart");
        }

        let mut scales: Vec<_> = cluster
            .shards
            .iter()
            .filter(|shard| !shard.draining)
            .map(|shard| Scale::new(shard, &weights))
            .collect();
        let mean = total / scales.len() as f64;
        let margin = mean * f64::from(self.tolerance_percent) / 100.0;
        scales.sort_by(|a, b| b.load.total_cmp(&a.load));
        let excess = 100.0 * (scales[0].load / mean - 1.0);
        let reason = format!("shard {} carries {excess:.0}% more than the mean", scales[0].shard.index);
        if scales[0].load <= mean + margin {
            return wait(&reason);
        }
        let moves = level(cluster, &mut scales, &weights, mean, margin);
        Ok(Plan { moves, ..wait(&reason)? })
    }

    fn needs(&self) -> Wishes {
        Wishes { load_window: Some(self.window.0), facts: Vec::new() }
    }

    fn validate(&self) -> Result<()> {
        if self.window < Duration(1000) {
            return Err("window: must be at least 1s".into());
        }
        if self.tolerance_percent == 0 {
            return Err("tolerancePercent: must be at least 1, or noise would move slots for ever".into());
        }
        match self.minimum {
            Some(minimum) if minimum < 0.0 => Err(format!("minimum: {minimum} is negative")),
            _ => Ok(()),
        }
    }
}

trimtab_sdk::export!(ByLoad: SlotPlanner);

/// Forming, growing and shrinking cannot wait for a measurement, so they go by slot count: shards
/// with no slots get an even share, and the others keep their proportions.
fn change_of_shape(cluster: &Cluster) -> Result<Option<Plan>> {
    let is_new = |shard: &Shard| shard.slots.is_empty();
    if cluster.unowned.is_empty() && cluster.shards.iter().all(|shard| shard.draining == is_new(shard)) {
        return Ok(None);
    }
    let owners = cluster.shards.iter().filter(|shard| !shard.draining && !is_new(shard));
    let (count, slots) = owners.fold((0, 0), |(count, slots), shard| (count + 1, slots + shard.slot_count()));
    let even_share = if count == 0 { 1.0 } else { f64::from(slots) / f64::from(count) };
    let weight = |shard: &Shard| if is_new(shard) { even_share } else { f64::from(shard.slot_count()) };
    slots::balance(cluster, weight).map(Some)
}

struct Scale<'a> {
    shard: &'a Shard,
    load: f64,
}

impl<'a> Scale<'a> {
    fn new(shard: &'a Shard, weights: &[f64]) -> Self {
        Self { shard, load: SlotSet::new(&shard.slots).iter().map(|slot| weights[usize::from(slot)]).sum() }
    }
}

/// Hands runs of slots from the shards above the mean to those below. `scales` is heaviest first.
fn level(cluster: &Cluster, scales: &mut [Scale], weights: &[f64], mean: f64, margin: f64) -> Vec<SlotMove> {
    let resting = cluster.migrations.iter().filter(|past| past.state == MigrationState::Succeeded);
    let resting = resting.filter(|past| past.started_at >= cluster.goal_since);
    let resting = SlotSet::new(&resting.flat_map(|past| past.slots.clone()).collect::<Vec<_>>());

    let mut moves = Vec::new();
    let (givers, takers) = scales.split_at_mut(scales.partition_point(|scale| scale.load > mean));
    for giver in givers {
        let mut offered: Vec<u16> = SlotSet::new(&giver.shard.slots).without(&resting).iter().collect();
        offered.reverse();
        for taker in takers.iter_mut().rev() {
            let goal = (giver.load - mean).min(mean - taker.load);
            let (mut handed, mut slots) = (0.0, Vec::new());
            // Idle slots go along with their neighbours, which keeps the ranges whole.
            offered.retain(|&slot| {
                let weight = weights[usize::from(slot)];
                let narrows_gap = handed + weight / 2.0 < goal && handed + weight < giver.load - taker.load;
                if narrows_gap {
                    handed += weight;
                    slots.push(slot);
                }
                !narrows_gap
            });
            let last_loaded = slots.iter().rposition(|&slot| weights[usize::from(slot)] > 0.0);
            let is_worth_it = handed > margin / 4.0;
            offered.extend(
                slots.drain(last_loaded.filter(|_| is_worth_it).map_or(0, |position| position + 1)..),
            );
            offered.sort_unstable_by(|a, b| b.cmp(a));
            if !slots.is_empty() {
                giver.load -= handed;
                taker.load += handed;
                let slots = slots.into_iter().collect::<SlotSet>().into();
                moves.push(SlotMove { source: giver.shard.index, target: taker.shard.index, slots });
            }
        }
    }
    moves
}

#[cfg(test)]
mod tests;
