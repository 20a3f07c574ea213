//! Getting nodes to know each other, and replicas to follow their shard's primary.

use crate::valkey::cluster::action::Action;
use crate::valkey::cluster::member::Member;
use crate::valkey::cluster::topology::{Head, Shard, Topology};

/// Introducing every pair is fastest. In a large cluster, gossip does most of it instead.
const MEETINGS_PER_PASS: usize = 256;

pub fn join(topology: &Topology) -> Vec<Action> {
    let following = topology.shards.iter().flat_map(|shard| follow(topology, shard));
    epochs(topology).into_iter().chain(meetings(topology)).chain(following).collect()
}

/// Distinct epochs spare new nodes the rounds of gossip that settle a tie.
fn epochs(topology: &Topology) -> Vec<Action> {
    let newest = topology.participants().map(|(_, report)| report.current_epoch).max().unwrap_or_default();
    let fresh = topology.participants().filter(|(member, report)| {
        // A high epoch would make stale claims win.
        report.peers.myself.config_epoch == 0
            && !member.claims_slots()
            && report.peers.others.is_empty()
            && report.peers.handshakes.is_empty()
    });
    fresh.zip(newest + 1..).map(|((member, _), epoch)| Action::SetEpoch { on: member.at, epoch }).collect()
}

/// Also heals new addresses: meeting a known node at another address makes its peer update it.
fn meetings(topology: &Topology) -> Vec<Action> {
    let participants: Vec<_> = topology.participants().map(|(member, _)| member).collect();
    let pairs = participants.iter().flat_map(|host| participants.iter().map(move |guest| (*host, *guest)));
    pairs.filter_map(|(host, guest)| meeting(host, guest)).take(MEETINGS_PER_PASS).collect()
}

fn meeting(host: &Member, guest: &Member) -> Option<Action> {
    let (own, theirs, peer) = (&host.answer()?.peers, &guest.answer()?.peers, guest.ip?);
    let known = own.get(&theirs.myself.id);
    let is_needed = host.at != guest.at && known.is_none_or(|known| known.ip != Some(peer));
    let is_under_way = own.handshakes.contains(&peer) || theirs.handshakes.contains(&host.ip?);
    // Between strangers one introduction serves both.
    let is_left_to_them = known.is_none() && theirs.get(&own.myself.id).is_none() && guest.at < host.at;
    (is_needed && !is_under_way && !is_left_to_them).then_some(Action::Meet {
        on: host.at,
        peer,
        has_moved: known.is_some(),
    })
}

fn follow(topology: &Topology, shard: &Shard) -> Vec<Action> {
    let primary = match shard.head {
        Head::Serving(primary) if !primary.is_leaving => primary,
        Head::Vacant => return lead(topology, shard).into_iter().collect(),
        _ => return Vec::new(),
    };
    let Some(id) = &primary.id else { return Vec::new() };
    let strays = shard.members.iter().filter(|member| {
        let knows_primary =
            member.active().and_then(|report| report.peers.others.get(id)).is_some_and(|it| !it.is_replica);
        // One that follows a node with slots has their data, which following another would drop.
        let has_others_data = member.follows().is_some_and(|other| {
            topology.slots_of(Some(other)).is_some()
                && topology.member_with(other).is_none_or(|it| !it.is_primary())
        });
        knows_primary
            && member.follows() != Some(id)
            && !member.claims_slots()
            && !has_others_data
            && !member.is_taking_in_data()
    });
    strays.map(|member| Action::Replicate { on: member.at, primary: id.clone() }).collect()
}

/// For a shard with no slots whose node 0 follows a node that will not lead it.
fn lead(topology: &Topology, shard: &Shard) -> Option<Action> {
    let first = shard.members.first().filter(|member| member.at.index == 0 && member.active().is_some())?;
    let followed = first.follows()?;
    let is_foreign = topology.member_with(followed).is_some_and(|other| other.at.shard != shard.index);
    (is_foreign || topology.is_gone(followed, shard.members)).then_some(Action::Lead(first.at))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::valkey::cluster::decide::fixture::{Cluster, at, id, ip};

    #[test]
    fn a_sound_cluster_needs_nothing() {
        assert_eq!(Cluster::formed(3, 1).decide(|topology| super::super::actions(topology, true)), []);
    }

    #[test]
    fn new_nodes_get_distinct_epochs_and_each_pair_is_introduced_once() {
        let mut cluster = Cluster::formed(3, 0);
        (0..3).for_each(|shard| cluster.replace(at(shard, 0)));
        let meet = |on, peer| Action::Meet { on: at(on, 0), peer: ip(at(peer, 0)), has_moved: false };
        let epochs = (0..3).map(|shard| Action::SetEpoch { on: at(shard, 0), epoch: u64::from(shard) + 1 });
        assert_eq!(
            cluster.decide(join),
            epochs.chain([meet(0, 1), meet(0, 2), meet(1, 2)]).collect::<Vec<_>>()
        );
    }

    #[test]
    fn a_member_at_a_new_address_is_met_there() {
        let mut cluster = Cluster::formed(2, 0);
        let peer = "10.9.9.9".parse().unwrap();
        cluster.member(at(1, 0)).ip = Some(peer);
        assert_eq!(cluster.decide(join), [Action::Meet { on: at(0, 0), peer, has_moved: true }]);
    }

    #[test]
    fn a_replaced_node_zero_follows_whichever_member_has_the_slots() {
        let mut cluster = Cluster::formed(1, 1);
        cluster.hand_over(at(0, 1));
        cluster.replace(at(0, 0));
        cluster.introduce(at(0, 0));
        assert_eq!(cluster.decide(join), [Action::Replicate { on: at(0, 0), primary: id(at(0, 1)) }]);
    }

    #[test]
    fn a_replica_with_a_dead_primarys_data_is_never_pointed_at_an_empty_node() {
        let mut cluster = Cluster::formed(1, 1);
        cluster.replace(at(0, 0));
        cluster.introduce(at(0, 0));
        assert_eq!(cluster.decide(join), []);
    }

    #[test]
    fn views_read_on_either_side_of_a_failover_cause_nothing() {
        let mut cluster = Cluster::formed(1, 1);
        let early = cluster.member(at(0, 1)).clone();
        cluster.hand_over(at(0, 1));
        *cluster.member(at(0, 1)) = early;
        assert_eq!(cluster.decide(|topology| super::super::actions(topology, true)), []);
    }
}
