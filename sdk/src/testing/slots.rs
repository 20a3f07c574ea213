use super::{NOW, context};
use crate::slots::{Cluster, Health, Migration, MigrationState, Plan, SLOT_COUNT, Shard, SlotSet};

/// A healthy cluster whose `shards` share the slots evenly.
pub fn cluster(shards: u32) -> Cluster {
    let counts: Vec<_> = (0..shards).map(|index| (SLOT_COUNT + shards - 1 - index) / shards).collect();
    cluster_with(&counts)
}

/// A healthy cluster whose shards own this many slots each, in order. The rest are unowned.
pub fn cluster_with(slot_counts: &[u32]) -> Cluster {
    let mut unowned = SlotSet::range(0, (SLOT_COUNT - 1) as u16);
    let shards = (0..)
        .zip(slot_counts)
        .map(|(index, &count)| Shard {
            index,
            health: Health::Healthy,
            draining: false,
            slots: unowned.take_lowest(count).into(),
            keys: 0,
            used_memory: 0,
            data_memory: 0,
            memory_limit: None,
            eviction_policy: "noeviction".into(),
            replicas_in_sync: 1,
            facts: Vec::new(),
        })
        .collect();
    Cluster {
        context: context("ValkeyCluster"),
        shards,
        unowned: unowned.into(),
        load: None,
        migrations: Vec::new(),
        goal_since: NOW,
    }
}

/// How many slots each shard owns.
pub fn slot_counts(cluster: &Cluster) -> Vec<u32> {
    cluster.shards.iter().map(Shard::slot_count).collect()
}

/// Records a plan's moves as running.
pub fn start(cluster: &mut Cluster, plan: &Plan) {
    cluster.migrations.extend(plan.moves.iter().map(|planned| Migration {
        source: planned.source,
        target: planned.target,
        slots: planned.slots.clone(),
        state: MigrationState::Running,
        started_at: cluster.context.now,
        ended_at: None,
        message: String::new(),
        facts: Vec::new(),
    }));
}

/// Gives the slots the owners that a plan asks for.
///
/// # Panics
///
/// If the plan assigns an owned slot, or moves one from a shard that does not own it.
pub fn carry_out(cluster: &mut Cluster, plan: &Plan) {
    let assignments = plan.assignments.iter().map(|planned| (None, planned.shard, &planned.slots));
    let moves = plan.moves.iter().map(|planned| (Some(planned.source), planned.target, &planned.slots));
    for (source, target, slots) in assignments.chain(moves) {
        let slots = SlotSet::new(slots);
        let from = match source {
            Some(index) => &mut shard(cluster, index).slots,
            None => &mut cluster.unowned,
        };
        let held = SlotSet::new(from);
        assert!(slots.without(&held).is_empty(), "{slots:?} are not all held by shard {source:?}");
        *from = held.without(&slots).into();
        let to = &mut shard(cluster, target).slots;
        *to = SlotSet::new(to).with(&slots).into();
    }
}

fn shard(cluster: &mut Cluster, index: u32) -> &mut Shard {
    let found = cluster.shards.iter_mut().find(|shard| shard.index == index);
    found.unwrap_or_else(|| panic!("there is no shard {index}"))
}
