//! A cluster in memory, for setting up the situations that the decisions must get right.

use std::net::IpAddr;

use trimtab_valkey::{Error, Info, Job, JobState, NodeId, Peer, Peers, Report, SLOT_COUNT, Slots};

use crate::valkey::cluster::member::{Member, Process, Resource};
use crate::valkey::cluster::topology::{Shape, Topology};
use crate::valkey::names::Position;

pub const NOW: u64 = 1_800_000_000_000;
const IN_SYNC: &str = "role:slave\nmaster_link_status:up";

pub fn at(shard: u32, index: u32) -> Position {
    Position { shard, index }
}

/// The id that the member was formed with.
pub fn id(at: Position) -> NodeId {
    NodeId(at.to_string())
}

pub fn ip(at: Position) -> IpAddr {
    [10, 0, at.shard as u8, at.index as u8].into()
}

fn lone(id: NodeId, at: Position) -> Peer {
    let slots = Slots::default();
    Peer {
        id,
        ip: Some(ip(at)),
        primary: None,
        is_replica: false,
        is_suspect: false,
        is_connected: true,
        config_epoch: 0,
        slots,
    }
}

fn report(myself: Peer, others: impl Iterator<Item = Peer>) -> Report {
    let info = Info::parse(if myself.is_replica { IN_SYNC } else { "" });
    let peers = Peers {
        myself,
        others: others.map(|peer| (peer.id.clone(), peer)).collect(),
        handshakes: Vec::new(),
    };
    Report { info, peers, is_serving: true, current_epoch: 0, jobs: Vec::new() }
}

#[derive(Clone)]
pub struct Cluster {
    shape: Shape,
    members: Vec<Member>,
}

impl Cluster {
    /// Healthy and even, with each node 0 as the primary.
    pub fn formed(shards: u32, replicas: u32) -> Self {
        let shape = Shape { shards, replicas };
        let bound = |shard: u32| (SLOT_COUNT as u32 * shard / shards) as u16;
        let peer = |position: Position| {
            let base = Peer { config_epoch: u64::from(position.shard) + 1, ..lone(id(position), position) };
            match position.index {
                0 => Peer { slots: (bound(position.shard)..bound(position.shard + 1)).collect(), ..base },
                _ => Peer { is_replica: true, primary: Some(id(at(position.shard, 0))), ..base },
            }
        };
        let member = |at: Position| Member {
            at,
            name: at.to_string(),
            resource: Resource::Current,
            ip: Some(ip(at)),
            process: Process::Running,
            id: Some(id(at)),
            is_persistent: false,
            is_leaving: false,
            is_ready: true,
            seconds_unready: 0,
            memory_limit: None,
            report: Ok(report(peer(at), shape.positions().filter(|&other| other != at).map(peer))),
        };
        Self { shape, members: shape.positions().map(member).collect() }
    }

    pub fn wanting(self, shards: u32, replicas: u32) -> Self {
        Self { shape: Shape { shards, replicas }, ..self }
    }

    pub fn persistent(mut self) -> Self {
        self.members.iter_mut().for_each(|member| member.is_persistent = true);
        self
    }

    pub fn outdated(mut self) -> Self {
        self.members.iter_mut().for_each(|member| member.resource = Resource::Outdated);
        self
    }

    pub fn decide<T>(&self, decide: impl FnOnce(&Topology) -> T) -> T {
        decide(&Topology::new(self.shape, &self.members))
    }

    pub fn member(&mut self, at: Position) -> &mut Member {
        self.members.iter_mut().find(|member| member.at == at).unwrap()
    }

    fn report(&mut self, at: Position) -> &mut Report {
        self.member(at).report.as_mut().unwrap()
    }

    fn reports(&mut self) -> impl Iterator<Item = &mut Report> {
        self.members.iter_mut().filter_map(|member| member.report.as_mut().ok())
    }

    /// Changes what a member says of itself, and what all who know it say.
    fn change(&mut self, at: Position, change: impl Fn(&mut Peer)) {
        let id = self.member(at).id.clone().unwrap();
        for Peers { myself, others, .. } in self.reports().map(|report| &mut report.peers) {
            others.values_mut().chain([myself]).filter(|peer| peer.id == id).for_each(&change);
        }
    }

    pub fn set_info(&mut self, at: Position, info: &str) {
        self.report(at).info = Info::parse(info);
    }

    /// A replica lost its primary this many seconds ago, or has never reached it.
    pub fn unlink(&mut self, at: Position, seconds: Option<u64>) {
        self.set_info(
            at,
            &format!("role:slave\nmaster_link_down_since_seconds:{}", seconds.map_or(-1, |it| it as i64)),
        );
    }

    pub fn silence(&mut self, at: Position, process: Process) {
        let member = self.member(at);
        (member.process, member.is_ready) = (process, false);
        member.report = Err(Error::Timeout("connecting").into());
    }

    /// Its pod is replaced by one with a new id, that knows nobody.
    pub fn replace(&mut self, at: Position) {
        let id = NodeId(format!("new {at}"));
        self.member(at).report = Ok(report(lone(id.clone(), at), std::iter::empty()));
        self.member(at).id = Some(id);
    }

    /// It and the others come to know each other.
    pub fn introduce(&mut self, at: Position) {
        let everyone: Vec<_> =
            self.reports().flat_map(|report| report.peers.all().cloned().collect::<Vec<_>>()).collect();
        for peers in self.reports().map(|report| &mut report.peers) {
            peers.others = everyone
                .iter()
                .filter(|it| it.id != peers.myself.id)
                .map(|it| (it.id.clone(), it.clone()))
                .collect();
        }
        assert!(!self.report(at).peers.others.is_empty());
    }

    pub fn give(&mut self, at: Position, slots: &str) {
        self.change(at, |peer| peer.slots = slots.parse().unwrap());
    }

    /// A completed failover.
    pub fn hand_over(&mut self, to: Position) {
        let peers = self.report(to).peers.clone();
        let slots = peers.get(peers.myself.primary.as_ref().unwrap()).unwrap().slots.clone();
        let epoch = peers.all().map(|peer| peer.config_epoch).max().unwrap() + 1;
        for at in
            self.members.iter().map(|member| member.at).filter(|at| at.shard == to.shard).collect::<Vec<_>>()
        {
            self.set_info(at, if at == to { "" } else { IN_SYNC });
            self.change(at, |peer| {
                (peer.is_replica, peer.config_epoch) = (at != to, epoch);
                peer.primary = peer.is_replica.then(|| peers.myself.id.clone());
                peer.slots = if at == to { slots.clone() } else { Slots::default() };
            });
        }
    }

    pub fn start_migration(&mut self, source: u32, target: u32, slots: &str) {
        let name = self.reports().map(|report| report.jobs.len()).sum::<usize>().to_string();
        for shard in [source, target] {
            let job = Job {
                name: name.clone(),
                is_export: shard == source,
                source: Some(id(at(source, 0))),
                target: Some(id(at(target, 0))),
                slots: slots.parse().unwrap(),
                state: JobState::Running,
                created: NOW / 1000,
                updated: NOW / 1000,
                message: String::new(),
            };
            self.report(at(shard, 0)).jobs.insert(0, job);
        }
    }

    pub fn end_migrations(&mut self, state: JobState) {
        for job in self.reports().flat_map(|report| &mut report.jobs) {
            (job.state, job.message) =
                (state, if job.is_export { "export ended" } else { "import ended" }.into());
        }
    }
}
