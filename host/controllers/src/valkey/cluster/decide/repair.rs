//! Replacing dead primaries, and only then forgetting nodes that are gone.

use std::cmp::Reverse;

use trimtab_valkey::{Failover, NodeId, Slots};

use crate::valkey::cluster::action::Action;
use crate::valkey::cluster::member::{Member, Process};
use crate::valkey::cluster::topology::{Head, Shard, Topology};

/// How long an election may take, and how long a primary with a volume is given to come back
/// where there can be none.
const ELECTION_SECONDS: u64 = 15;
/// A replica that lost its primary this long before that died probably has less than its volume.
const STALE_SECONDS: u64 = 60;
/// How long a primary is waited for by a replica that is stale or has restarted too.
const RETURN_SECONDS: u64 = 120;

pub fn promotions(topology: &Topology) -> Vec<Action> {
    topology.shards.iter().filter_map(|shard| promotion(topology, shard)).collect()
}

fn promotion(topology: &Topology, shard: &Shard) -> Option<Action> {
    let Head::Absent(dead) = shard.head else { return None };
    let former = topology.member_with(dead);
    let is_dead = match former {
        Some(member) => member.report.is_err() && member.process == Process::Down,
        None => topology.is_gone(dead, shard.members),
    };
    if !is_dead {
        return None;
    }

    // The most data, then the lowest id: start.sh would choose the same.
    let replicas =
        shard.members.iter().filter(|member| member.follows() == Some(dead) && !member.is_taking_in_data());
    let (replica, report) = (replicas.filter_map(|member| Some((member, member.active()?))))
        .max_by_key(|(member, report)| (report.info.replication_offset(), Reverse(&member.id)))?;
    let is_linked = report.info.is_linked();
    if is_linked && !report.peers.get(dead).is_some_and(|peer| peer.is_suspect) {
        return None;
    }

    let unlinked = report.info.seconds_unlinked();
    let alone =
        unlinked.or(report.info.number("uptime_in_seconds").filter(|_| !is_linked)).unwrap_or_default();
    let waited = former.map_or(alone, |former| alone.min(former.seconds_unready));
    let has_volume = former.is_some_and(|former| former.is_persistent);
    let has_the_data = is_linked || (unlinked.is_some() && !(has_volume && alone > waited + STALE_SECONDS));
    if has_volume && !has_the_data && report.info.keys() == 0 {
        return None;
    }

    let is_rival = |member: &&Member| {
        member.may_return() && member.id.as_ref() != Some(dead) && topology.primary_of(member).is_some()
    };
    let rival = shard.members.iter().find(is_rival);
    let (patience, how) = match topology.has_quorum() {
        // A silent replica that is running may have been elected already, and may have more.
        _ if rival.is_some_and(|rival| rival.process == Process::Running) => {
            (has_the_data && topology.has_quorum()).then_some((0, Failover::Force))?
        }
        _ if !has_the_data && (former.is_some() || rival.is_some()) => (RETURN_SECONDS, Failover::Takeover),
        true if waited < ELECTION_SECONDS => (0, Failover::Force),
        false if has_volume => (ELECTION_SECONDS, Failover::Takeover),
        _ => (0, Failover::Takeover),
    };
    (waited >= patience).then_some(Action::Promote { replica: replica.at, how })
}

pub fn forgetting(topology: &Topology) -> Vec<Action> {
    let mut actions = Vec::new();
    for peer in topology.strangers().into_iter().filter(|peer| topology.is_gone(peer, topology.members)) {
        let lost_slots = topology.slots_of(Some(peer)).map_or(0, Slots::len);
        if lost_slots > 0 && has_heir(topology, peer) {
            continue;
        }
        // Valkey will not let a replica forget its primary; it is pointed elsewhere first.
        let knowing = topology
            .participants()
            .filter(|(member, it)| it.peers.others.contains_key(peer) && member.follows() != Some(peer));
        actions.extend(knowing.map(|(member, _)| Action::Forget {
            on: member.at,
            peer: peer.clone(),
            lost_slots,
        }));
    }
    actions
}

/// Whether some member may still have the data of this primary.
fn has_heir(topology: &Topology, primary: &NodeId) -> bool {
    let has_data = |member: &&Member| member.report.is_ok() || member.may_return();
    topology.members.iter().filter(has_data).any(|member| topology.primary_of(member) == Some(primary))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::valkey::cluster::decide::fixture::{Cluster, at, id};

    fn promote(shard: u32, index: u32, how: Failover) -> Action {
        Action::Promote { replica: at(shard, index), how }
    }

    #[test]
    fn a_primary_that_is_only_unreachable_is_neither_replaced_nor_forgotten() {
        let mut cluster = Cluster::formed(1, 1);
        cluster.silence(at(0, 0), Process::Running);
        cluster.unlink(at(0, 1), Some(3600));
        assert_eq!((cluster.decide(promotions), cluster.decide(forgetting)), (vec![], vec![]));

        // Nor if its id was never recorded.
        cluster.member(at(0, 0)).id = None;
        assert_eq!((cluster.decide(promotions), cluster.decide(forgetting)), (vec![], vec![]));
    }

    #[test]
    fn a_dead_primary_is_replaced_by_vote_while_there_is_a_quorum_and_by_takeover_without() {
        let mut cluster = Cluster::formed(3, 1);
        cluster.silence(at(0, 0), Process::Down);
        assert_eq!(cluster.decide(promotions), [], "its replica still hears from it");
        cluster.unlink(at(0, 1), Some(0));
        assert_eq!(cluster.decide(promotions), [promote(0, 1, Failover::Force)]);
        cluster.replace(at(1, 0));
        cluster.unlink(at(1, 1), Some(0));
        assert_eq!(
            cluster.decide(promotions),
            [promote(0, 1, Failover::Takeover), promote(1, 1, Failover::Takeover)]
        );
    }

    #[test]
    fn the_replica_with_the_most_data_succeeds_unless_a_silent_one_may_have() {
        let mut cluster = Cluster::formed(1, 3);
        cluster.replace(at(0, 0));
        (1..=3).for_each(|index| cluster.unlink(at(0, index), Some(1)));
        cluster.set_info(at(0, 2), "role:slave\nmaster_link_down_since_seconds:1\nslave_repl_offset:99");
        assert_eq!(cluster.decide(promotions), [promote(0, 2, Failover::Takeover)]);
        cluster.silence(at(0, 3), Process::Running);
        assert_eq!(cluster.decide(promotions), []);
    }

    #[test]
    fn a_primary_with_a_volume_is_waited_for_the_longer_the_less_its_replica_has() {
        for (down, replica, is_promoted) in [
            (14, "master_link_down_since_seconds:14", false),
            (15, "master_link_down_since_seconds:15", true),
            (119, "master_link_down_since_seconds:3600\ndb0:keys=1", false),
            (120, "master_link_down_since_seconds:3600\ndb0:keys=1", true),
            (1, "uptime_in_seconds:3600\ndb0:keys=1", false),
            (120, "uptime_in_seconds:3600\ndb0:keys=1", true),
            (3600, "uptime_in_seconds:3600", false),
        ] {
            let mut cluster = Cluster::formed(1, 1).persistent();
            cluster.silence(at(0, 0), Process::Down);
            cluster.member(at(0, 0)).seconds_unready = down;
            cluster.set_info(at(0, 1), replica);
            assert_eq!(cluster.decide(promotions).len(), usize::from(is_promoted), "{down} s, {replica}");
        }
    }

    #[test]
    fn a_primary_is_forgotten_only_once_no_replica_can_have_its_data() {
        let mut cluster = Cluster::formed(2, 1);
        cluster.replace(at(0, 0));
        assert_eq!(cluster.decide(forgetting), []);
        cluster.silence(at(0, 1), Process::Running);
        assert_eq!(cluster.decide(forgetting), []);
        cluster.member(at(0, 1)).process = Process::Down;
        let forget = |index| Action::Forget { on: at(1, index), peer: id(at(0, 0)), lost_slots: 8192 };
        assert_eq!(cluster.decide(forgetting), [forget(0), forget(1)]);
    }

    #[test]
    fn a_volume_that_may_hold_a_primary_keeps_it_from_being_forgotten() {
        let mut cluster = Cluster::formed(2, 0).persistent();
        cluster.silence(at(0, 0), Process::Down);
        cluster.member(at(0, 0)).id = None;
        assert_eq!(cluster.decide(forgetting), []);
    }
}
