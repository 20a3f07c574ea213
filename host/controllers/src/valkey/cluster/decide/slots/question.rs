//! The cluster as a slot planner sees it.

use std::collections::BTreeMap;

use trimtab_policy::check::HISTORY_WINDOW_MILLIS;
use trimtab_policy::wit::common::Context;
use trimtab_policy::wit::slot_planning::{self as wit, Health, Migration, MigrationState};
use trimtab_valkey::{Info, Job, JobState, NodeId, SLOT_COUNT};

use super::to_ranges;
use crate::valkey::cluster::member::Member;
use crate::valkey::cluster::topology::{Shard, Topology};

const MAX_MIGRATIONS: usize = 1024;

/// None until there is a cluster to plan for. A new one waits for all its primaries, so that the
/// first plan can be carried out whole.
pub fn ask(topology: &Topology, context: Context, goal_since: u64) -> Option<wit::Cluster> {
    let led = topology.wanted_shards().filter(|shard| shard.primary().is_some()).count();
    if topology.unowned.len() == SLOT_COUNT && led < topology.shape.shards as usize {
        return None;
    }
    Some(wit::Cluster {
        shards: topology.shards.iter().map(|shard| describe(topology, shard)).collect(),
        unowned: to_ranges(&topology.unowned),
        load: None,
        migrations: migrations(topology, context.now),
        goal_since,
        context,
    })
}

fn describe(topology: &Topology, shard: &Shard) -> wit::Shard {
    let silent = Info::default();
    let info = shard.primary().and_then(Member::answer).map_or(&silent, |report| &report.info);
    let number = |field| info.number(field).unwrap_or_default();
    let maxmemory = info.number("maxmemory").filter(|&limit| limit > 0);
    wit::Shard {
        index: shard.index,
        health: match shard.primary().filter(|primary| shard.is_sound(primary)) {
            Some(_) if topology.is_whole(shard) => Health::Healthy,
            Some(_) => Health::Degraded,
            None => Health::Unavailable,
        },
        draining: shard.index >= topology.shape.shards,
        slots: to_ranges(&topology.shard_slots(shard)),
        keys: info.keys(),
        used_memory: number("used_memory").saturating_sub(number("mem_not_counted_for_evict")),
        // An empty server still reports some.
        data_memory: if info.keys() == 0 { 0 } else { number("used_memory_dataset") },
        memory_limit: maxmemory
            .into_iter()
            .chain(shard.primary().and_then(|primary| primary.memory_limit))
            .min(),
        eviction_policy: info.text("maxmemory_policy").into(),
        replicas_in_sync: shard.members.iter().filter(|member| shard.is_in_sync(member)).count() as u32,
        facts: Vec::new(),
    }
}

/// Valkey's own log of jobs is the history, so it survives a restart of the operator.
fn migrations(topology: &Topology, now: u64) -> Vec<Migration> {
    let shard_of: BTreeMap<&NodeId, u32> =
        topology.members.iter().filter_map(|it| Some((it.id.as_ref()?, it.at.shard))).collect();
    let describe = |job: &Job, info: &Info| {
        // In the operator's time, since the node's clock may be off.
        let ahead = info.number("server_time_usec").map_or(0, |micros| (micros / 1000) as i64 - now as i64);
        let time = |seconds: u64| seconds.saturating_mul(1000).saturating_add_signed(-ahead / 1000 * 1000);
        Some(Migration {
            source: *shard_of.get(job.source.as_ref()?)?,
            target: *shard_of.get(job.target.as_ref()?)?,
            slots: to_ranges(&job.slots),
            state: match job.state {
                JobState::Running => MigrationState::Running,
                JobState::Succeeded => MigrationState::Succeeded,
                JobState::Failed => MigrationState::Failed,
                JobState::Cancelled => MigrationState::Cancelled,
            },
            started_at: time(job.created),
            ended_at: (job.state != JobState::Running).then(|| time(job.updated)),
            message: job.message.clone(),
            facts: Vec::new(),
        })
    };

    let mut ends: Vec<_> = (topology.members.iter().filter_map(Member::answer))
        .flat_map(|report| {
            report.jobs.iter().rev().filter_map(|job| Some((job, describe(job, &report.info)?)))
        })
        .collect();
    ends.sort_by_key(|(job, _)| !job.is_export);
    let (mut migrations, mut position_of) = (Vec::<Migration>::new(), BTreeMap::new());
    for (job, end) in ends {
        let position = *position_of.entry(&job.name).or_insert(migrations.len());
        match migrations.get_mut(position) {
            None => migrations.push(end),
            // The source often knows only that the connection was lost.
            Some(export) if end.state == MigrationState::Failed => {
                export.message += &format!(" (the target: {})", end.message)
            }
            Some(_) => {}
        }
    }
    migrations.retain(|migration| migration.ended_at.is_none_or(|end| end + HISTORY_WINDOW_MILLIS >= now));
    migrations.sort_by_key(|migration| migration.started_at);
    let excess = migrations.len().saturating_sub(MAX_MIGRATIONS);
    let is_kept =
        |(position, migration): &(usize, Migration)| *position >= excess || migration.ended_at.is_none();
    migrations.into_iter().enumerate().filter(is_kept).map(|(_, migration)| migration).collect()
}
