//! Deleting nodes that the spec no longer wants, once it is certain that they own nothing.

use trimtab_valkey::SLOT_COUNT;

use super::roll::{hand_over, is_kept};
use crate::valkey::cluster::action::Action;
use crate::valkey::cluster::member::{Member, Process};
use crate::valkey::cluster::topology::{Head, Shard, Topology};

pub fn actions(topology: &Topology) -> Vec<Action> {
    if !topology.is_complete() || !topology.is_agreed || topology.is_migrating() {
        return Vec::new();
    }
    let replicas = topology.wanted_shards().flat_map(|shard| surplus_replicas(topology, shard));
    replicas.chain(topology.surplus_shards().flat_map(|shard| drained_shard(topology, shard))).collect()
}

/// By its own word, or because it is not running.
fn owns_nothing(member: &Member) -> bool {
    match member.report {
        Ok(_) => !member.claims_slots(),
        Err(_) => member.process == Process::Down,
    }
}

fn surplus_replicas(topology: &Topology, shard: &Shard) -> Vec<Action> {
    let surplus =
        || shard.members.iter().filter(|member| member.exists() && !is_kept(topology, shard, member));
    match shard.head {
        // Any replica may be the last copy.
        Head::Absent(_) => Vec::new(),
        Head::Serving(primary) if topology.owns_slots(primary) && !is_kept(topology, shard, primary) => {
            let heirs =
                shard.members.iter().filter(|member| is_kept(topology, shard, member) && member.is_ready);
            hand_over(shard, heirs).into_iter().collect()
        }
        Head::Serving(primary) if primary.is_leaving => Vec::new(),
        _ => surplus()
            .filter(|member| owns_nothing(member))
            .map(|member| Action::DeleteNode(member.at))
            .collect(),
    }
}

fn drained_shard(topology: &Topology, shard: &Shard) -> Vec<Action> {
    let survivors = topology.wanted_shards().filter_map(|shard| shard.primary()?.answer());
    let survivors_have_all =
        survivors.map(|report| report.peers.myself.slots.len()).sum::<usize>() == SLOT_COUNT;
    if !survivors_have_all
        || !topology.shard_slots(shard).is_empty()
        || !shard.members.iter().all(owns_nothing)
    {
        return Vec::new();
    }
    let remove = |member: &Member| {
        let reset = (member.is_persistent && member.report.is_ok()).then_some(Action::Reset(member.at));
        reset.into_iter().chain([Action::DeleteNode(member.at)])
    };
    shard.members.iter().filter(|member| member.exists()).flat_map(remove).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::valkey::cluster::decide::fixture::{Cluster, at};

    #[test]
    fn a_shard_is_deleted_only_when_it_and_the_survivors_confirm_that_it_owns_nothing() {
        let mut cluster = Cluster::formed(2, 1).wanting(1, 1);
        assert_eq!(cluster.decide(actions), []);
        for process in [Process::Running, Process::Down] {
            let mut cut_off = cluster.clone();
            (0..2).for_each(|index| cut_off.silence(at(1, index), process));
            assert_eq!(cut_off.decide(actions), [], "it is undrained");
        }

        cluster.give(at(0, 0), "0-16383");
        cluster.give(at(1, 0), "");
        assert_eq!(cluster.decide(actions), [Action::DeleteNode(at(1, 0)), Action::DeleteNode(at(1, 1))]);
        cluster.silence(at(1, 0), Process::Running);
        assert_eq!(cluster.decide(actions), [], "it has not confirmed");
    }

    #[test]
    fn a_surplus_primary_hands_over_to_a_survivor_in_sync_before_anything_is_deleted() {
        let mut cluster = Cluster::formed(1, 2).wanting(1, 0);
        cluster.hand_over(at(0, 2));
        assert_eq!(cluster.decide(actions), [Action::HandOver { to: at(0, 0) }]);
        cluster.unlink(at(0, 0), None);
        assert_eq!(cluster.decide(actions), []);
    }

    #[test]
    fn a_silent_primary_that_nobody_can_vouch_for_is_not_taken_for_a_spare_replica() {
        for process in [Process::Running, Process::Down] {
            let mut cluster = Cluster::formed(1, 1).wanting(1, 0);
            cluster.hand_over(at(0, 1));
            cluster.replace(at(0, 0));
            cluster.silence(at(0, 1), process);
            assert_eq!(cluster.decide(actions), []);
        }
    }

    #[test]
    fn a_surplus_replica_stays_while_its_primary_does_not_answer() {
        let mut cluster = Cluster::formed(1, 1).wanting(1, 0);
        assert_eq!(cluster.decide(actions), [Action::DeleteNode(at(0, 1))]);
        cluster.silence(at(0, 0), Process::Down);
        assert_eq!(cluster.decide(actions), []);
    }
}
