//! Bringing nodes up to date: one at a time, replicas first, and never a primary that has slots.

use crate::valkey::cluster::action::Action;
use crate::valkey::cluster::member::{Member, Process, Resource};
use crate::valkey::cluster::topology::{Shard, Topology};
use crate::valkey::names::Position;

/// Where a shard with no replicas gets a temporary one, to hold its data while node 0 is replaced.
const HELPER: u32 = 1;

/// Whether the member should stay for now: the spec wants it, or a roll needs it as a helper.
pub fn is_kept(topology: &Topology, shard: &Shard, member: &Member) -> bool {
    let is_helping = member.at.index == HELPER && shard.members[0].resource == Resource::Outdated;
    topology.shape.wants(member.at) || (is_helping && shard.index < topology.shape.shards && member.exists())
}

/// Has the freshest of `heirs` that is in sync succeed the primary.
pub fn hand_over<'a>(shard: &Shard, heirs: impl Iterator<Item = &'a Member>) -> Option<Action> {
    let offset = |member: &&Member| member.answer().map(|report| report.info.replication_offset());
    heirs
        .filter(|member| shard.is_in_sync(member))
        .max_by_key(offset)
        .map(|heir| Action::HandOver { to: heir.at })
}

pub fn actions(topology: &Topology) -> Vec<Action> {
    let kept = || topology.in_wanted_shards().filter(|(shard, member)| is_kept(topology, shard, member));
    let is_current = |member: &Member| member.resource == Resource::Current;
    // The nodes that already have the new spec vouch for it, or else it goes no further.
    if !topology.is_rolling() || kept().any(|(_, member)| is_current(member) && !member.is_ready) {
        return Vec::new();
    }

    // Those that are of no use as they are need not wait for the rest to be sound; with a bad spec
    // behind them, it never would be.
    let stuck = kept()
        .filter(|(shard, member)| member.resource == Resource::Outdated && is_stuck(topology, shard, member));
    let is_vouched_for = kept().any(|(_, member)| is_current(member));
    let has_nothing_to_lose = topology.members.iter().all(|member| member.id.is_none());
    let (down, running): (Vec<_>, Vec<_>) =
        stuck.map(|(_, member)| member).partition(|it| it.process == Process::Down);
    let at_once = if is_vouched_for || has_nothing_to_lose { down.len().max(1) } else { 1 };
    let stuck: Vec<_> =
        down.iter().chain(&running).take(at_once).map(|member| Action::RollNode(member.at)).collect();
    if !stuck.is_empty() {
        return stuck;
    }

    let is_calm = topology.is_agreed
        && !topology.is_migrating()
        && kept().all(|(shard, member)| shard.is_sound(member));
    let has_outdated = |shard: &&Shard| {
        shard.members.iter().any(|it| it.resource == Resource::Outdated && is_kept(topology, shard, it))
    };
    topology
        .wanted_shards()
        .find(has_outdated)
        .filter(|_| is_calm)
        .and_then(|shard| next_step(topology, shard))
        .into_iter()
        .collect()
}

fn is_stuck(topology: &Topology, shard: &Shard, member: &Member) -> bool {
    // A silent one cannot be the real primary while the one that answers has the majority behind it.
    let is_led = |primary: &Member| {
        member.report.is_ok()
            || (topology.owns_slots(primary) && primary.answer().is_some_and(|it| it.is_serving))
    };
    let is_dispensable =
        shard.primary().is_some_and(is_led) && !shard.is_primary(member) && !member.claims_slots();
    let is_down = member.report.is_err() && member.process == Process::Down;
    // A dead primary's pod is left alone until it is succeeded, if anyone can succeed it.
    let has_heir =
        shard.members.iter().any(|other| other.follows().is_some() && other.follows() == member.id.as_ref());
    (is_down && !(topology.owns_slots(member) && has_heir))
        || (is_dispensable && !shard.is_in_sync(member) && !member.is_taking_in_data() && !member.is_leaving)
}

fn next_step(topology: &Topology, shard: &Shard) -> Option<Action> {
    let primary = shard.primary()?;
    let replicas = || {
        shard.members.iter().filter(|member| !shard.is_primary(member) && is_kept(topology, shard, member))
    };
    if let Some(replica) = replicas().find(|member| member.resource == Resource::Outdated) {
        return Some(Action::RollNode(replica.at));
    }
    if !topology.owns_slots(primary) {
        return Some(Action::RollNode(primary.at));
    }
    let helper = Position { shard: shard.index, index: HELPER };
    if replicas().next().is_none() && shard.members.iter().all(|member| member.at != helper) {
        return Some(Action::CreateNode(helper));
    }
    hand_over(shard, replicas())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::valkey::cluster::decide::fixture::{Cluster, at};

    #[test]
    fn replicas_go_first_and_a_primary_only_once_it_has_become_one() {
        let mut cluster = Cluster::formed(2, 1).outdated();
        let mut steps = Vec::new();
        while let [action] = &cluster.decide(actions)[..] {
            match action {
                Action::RollNode(at) => cluster.member(*at).resource = Resource::Current,
                Action::HandOver { to } => cluster.hand_over(*to),
                other => panic!("{other:?}"),
            }
            steps.push(action.clone());
        }
        let shard = |shard| {
            [
                Action::RollNode(at(shard, 1)),
                Action::HandOver { to: at(shard, 1) },
                Action::RollNode(at(shard, 0)),
            ]
        };
        assert_eq!(steps, [shard(0), shard(1)].concat());
    }

    #[test]
    fn a_spec_goes_no_further_than_the_first_node_that_it_breaks() {
        let mut cluster = Cluster::formed(2, 1).outdated();
        cluster.silence(at(0, 1), Process::Down);
        cluster.silence(at(1, 1), Process::Down);
        assert_eq!(cluster.decide(actions), [Action::RollNode(at(0, 1))]);
        cluster.member(at(0, 1)).resource = Resource::Current;
        assert_eq!(cluster.decide(actions), []);
    }

    #[test]
    fn nothing_is_rolled_while_a_replica_takes_in_data_or_slots_move() {
        let mut cluster = Cluster::formed(2, 1).outdated();
        cluster.set_info(at(1, 1), "role:slave\nloading:1");
        assert_eq!(cluster.decide(actions), []);

        let mut cluster = Cluster::formed(2, 1).outdated();
        cluster.start_migration(0, 1, "0-9");
        assert_eq!(cluster.decide(actions), []);
    }

    #[test]
    fn an_unreachable_primary_is_not_replaced() {
        let mut cluster = Cluster::formed(1, 0).outdated();
        cluster.silence(at(0, 0), Process::Running);
        assert_eq!(cluster.decide(actions), []);
    }

    #[test]
    fn unreachable_replicas_go_one_at_a_time_and_only_if_their_primary_is_beyond_doubt() {
        let mut cluster = Cluster::formed(3, 1).outdated();
        cluster.member(at(2, 1)).resource = Resource::Current;
        (0..2).for_each(|shard| cluster.silence(at(shard, 1), Process::Running));
        assert_eq!(cluster.decide(actions), [Action::RollNode(at(0, 1))]);
        (0..2).for_each(|shard| cluster.member(at(shard, 0)).report.as_mut().unwrap().is_serving = false);
        assert_eq!(cluster.decide(actions), []);
    }

    #[test]
    fn a_shard_with_no_replica_gets_a_helper_that_stays_until_node_zero_is_current() {
        assert_eq!(Cluster::formed(1, 0).outdated().decide(actions), [Action::CreateNode(at(0, 1))]);

        let mut cluster = Cluster::formed(1, 1).wanting(1, 0);
        let all = |cluster: &Cluster| cluster.decide(|topology| super::super::actions(topology, true));
        cluster.member(at(0, 0)).resource = Resource::Outdated;
        assert_eq!(all(&cluster), [Action::HandOver { to: at(0, 1) }]);
        cluster.hand_over(at(0, 1));
        assert_eq!(all(&cluster), [Action::RollNode(at(0, 0))]);
        cluster.member(at(0, 0)).resource = Resource::Current;
        assert_eq!(all(&cluster), [Action::HandOver { to: at(0, 0) }]);
        cluster.hand_over(at(0, 0));
        assert_eq!(all(&cluster), [Action::DeleteNode(at(0, 1))]);
    }
}
