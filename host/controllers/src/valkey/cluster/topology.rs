//! The members' separate views, merged into one picture of shards and slot owners.

use std::collections::{BTreeMap, BTreeSet};

use trimtab_valkey::{JobState, NodeId, Peer, Report, SLOT_COUNT, Slots};

use super::member::{Member, Process, Resource};
use crate::valkey::names::Position;

/// The size that the spec asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub shards: u32,
    pub replicas: u32,
}

impl Shape {
    pub fn positions(self) -> impl Iterator<Item = Position> {
        (0..self.shards)
            .flat_map(move |shard| (0..=self.replicas).map(move |index| Position { shard, index }))
    }

    /// The position with the longest name.
    pub fn last(self) -> Position {
        Position { shard: self.shards.saturating_sub(1), index: self.replicas }
    }

    pub fn wants(self, at: Position) -> bool {
        at.shard < self.shards && at.index <= self.replicas
    }
}

pub struct Topology<'a> {
    pub shape: Shape,
    pub members: &'a [Member],
    /// Ascending by index; the wanted ones and those that still have a member.
    pub shards: Vec<Shard<'a>>,
    /// Each slot's owner by the newest claim that any member knows of.
    owners: BTreeMap<&'a NodeId, Slots>,
    /// Slots that no member attributes to anyone.
    pub unowned: Slots,
    /// Whether all who take part know each other, and agree on roles, owners and epochs.
    pub is_agreed: bool,
}

pub struct Shard<'a> {
    pub index: u32,
    pub members: &'a [Member],
    pub head: Head<'a>,
}

#[derive(Clone, Copy)]
pub enum Head<'a> {
    /// It answers, and is the primary; with no slots, the one that the others should follow.
    Serving(&'a Member),
    /// This node owns the shard's slots, and does not answer as a primary.
    Absent(&'a NodeId),
    /// The shard has no slots, and nobody to lead it yet.
    Vacant,
}

impl<'a> Shard<'a> {
    pub fn primary(&self) -> Option<&'a Member> {
        match self.head {
            Head::Serving(primary) => Some(primary),
            Head::Absent(_) | Head::Vacant => None,
        }
    }

    pub fn is_primary(&self, member: &Member) -> bool {
        self.primary().is_some_and(|primary| primary.at == member.at)
    }

    /// Whether `member` has the primary's data and could take its place.
    pub fn is_in_sync(&self, member: &Member) -> bool {
        let is_linked = member.active().is_some_and(|report| report.info.is_linked());
        is_linked && self.primary().is_some_and(|primary| member.follows() == primary.id.as_ref())
    }

    /// Whether `member` plays its part, as the primary or as a replica in sync.
    pub fn is_sound(&self, member: &Member) -> bool {
        self.is_in_sync(member)
            || (self.is_primary(member) && !member.is_leaving && !member.is_taking_in_data())
    }
}

impl<'a> Topology<'a> {
    /// `members` must be in order of position.
    pub fn new(shape: Shape, members: &'a [Member]) -> Self {
        let (owners, unowned) = merge_claims(members);
        let mut topology = Self { shape, members, shards: Vec::new(), owners, unowned, is_agreed: false };
        topology.shards = (members.chunk_by(|a, b| a.at.shard == b.at.shard))
            .map(|members| Shard { index: members[0].at.shard, members, head: topology.head_of(members) })
            .collect();
        topology.is_agreed = topology.views_agree();
        topology
    }

    pub fn slots_of(&self, id: Option<&NodeId>) -> Option<&Slots> {
        self.owners.get(id?)
    }

    pub fn owns_slots(&self, member: &Member) -> bool {
        self.slots_of(member.id.as_ref()).is_some()
    }

    pub fn shard_slots(&self, shard: &Shard) -> Slots {
        let owner = match shard.head {
            Head::Serving(primary) => primary.id.as_ref(),
            Head::Absent(id) => Some(id),
            Head::Vacant => None,
        };
        self.slots_of(owner).cloned().unwrap_or_default()
    }

    pub fn member_with(&self, id: &NodeId) -> Option<&'a Member> {
        self.members.iter().find(|member| member.id.as_ref() == Some(id))
    }

    pub fn wanted_shards(&self) -> impl Iterator<Item = &Shard<'a>> {
        self.shards.iter().filter(|shard| shard.index < self.shape.shards)
    }

    /// Every member of a wanted shard, surplus replicas included, with its shard.
    pub fn in_wanted_shards(&self) -> impl Iterator<Item = (&Shard<'a>, &'a Member)> {
        self.wanted_shards().flat_map(|shard| shard.members.iter().map(move |member| (shard, member)))
    }

    pub fn surplus_shards(&self) -> impl Iterator<Item = &Shard<'a>> {
        self.shards.iter().filter(|shard| shard.index >= self.shape.shards)
    }

    /// Whether the shard has a primary and all the replicas that the spec asks for, in sync.
    pub fn is_whole(&self, shard: &Shard) -> bool {
        let mut wanted = shard.members.iter().filter(|member| member.at.index <= self.shape.replicas);
        shard.primary().is_some() && wanted.all(|member| shard.is_sound(member))
    }

    /// Whether every shard with data is known to have all its replicas in sync.
    pub fn is_redundant(&self) -> bool {
        self.is_complete()
            && self.shards.iter().all(|shard| self.is_whole(shard) || self.shard_slots(shard).is_empty())
    }

    /// The active members that belong in the cluster. A surplus one that never joined does not.
    pub fn participants(&self) -> impl Iterator<Item = (&'a Member, &'a Report)> {
        let is_known =
            |member: &Member, report: &Report| !report.peers.others.is_empty() || member.claims_slots();
        let belongs =
            move |member: &Member, report| member.at.shard < self.shape.shards || is_known(member, report);
        self.members
            .iter()
            .filter_map(move |member| Some((member, member.active().filter(|it| belongs(member, it))?)))
    }

    /// Whether the picture accounts for every slot that may be owned. It does not when those who
    /// would know are silent, and a shard that then seems to have no slots may have them all.
    pub fn is_complete(&self) -> bool {
        self.unowned.is_empty()
            || self.members.iter().all(|member| member.report.is_ok() || member.id.is_none())
    }

    /// How many slots have a primary that answers for them.
    pub fn served_slots(&self) -> usize {
        self.shards
            .iter()
            .filter(|shard| shard.primary().is_some())
            .map(|shard| self.shard_slots(shard).len())
            .sum()
    }

    /// Whether enough primaries answer to elect another.
    pub fn has_quorum(&self) -> bool {
        let votes = |id: &&&NodeId| {
            self.member_with(id).is_some_and(|member| member.is_primary() && !member.is_leaving)
        };
        self.owners.keys().filter(votes).count() > self.owners.len() / 2
    }

    pub fn is_migrating(&self) -> bool {
        let primaries = self.members.iter().filter(|member| member.is_primary()).filter_map(Member::answer);
        primaries.flat_map(|report| &report.jobs).any(|job| job.state == JobState::Running)
    }

    /// Whether no member among `candidates` is this node, or could turn out to be.
    pub fn is_gone(&self, id: &NodeId, candidates: &[Member]) -> bool {
        // Forgetting a replica that does return costs nothing: it simply joins again.
        let has_data = self.owners.contains_key(id);
        let could_be_it = |member: &Member| {
            member.id.is_none() && (member.process == Process::Running || (member.is_persistent && has_data))
        };
        self.member_with(id).is_none() && !candidates.iter().any(could_be_it)
    }

    /// The nodes that some participant knows and that are no member.
    pub fn strangers(&self) -> BTreeSet<&'a NodeId> {
        let known: BTreeSet<_> =
            self.participants().flat_map(|(_, report)| report.peers.others.keys()).collect();
        known.into_iter().filter(|id| self.member_with(id).is_none()).collect()
    }

    /// The node that `member` replicates, by its own account or else by the others'.
    pub fn primary_of(&self, member: &'a Member) -> Option<&'a NodeId> {
        if member.report.is_ok() {
            return member.follows();
        }
        let id = member.id.as_ref()?;
        self.members.iter().find_map(|other| other.answer()?.peers.get(id)?.primary.as_ref())
    }

    /// Members that own slots without being their shard's primary. Nothing automatic mends that.
    pub fn rival_primaries(&self) -> impl Iterator<Item = &'a Member> {
        let is_rival = |shard: &Shard, member: &Member| {
            !shard.is_primary(member) && member.claims_slots() && self.owns_slots(member)
        };
        let led = self.shards.iter().filter(|shard| shard.primary().is_some());
        led.flat_map(move |shard| shard.members.iter().filter(move |member| is_rival(shard, member)))
    }

    fn head_of(&self, members: &'a [Member]) -> Head<'a> {
        let slot_count = |member: &Member| self.slots_of(member.id.as_ref()).map_or(0, Slots::len);
        let owning = members.iter().filter(|member| member.is_primary() && slot_count(member) > 0);
        if let Some(primary) = owning.max_by_key(|member| slot_count(member)) {
            return Head::Serving(primary);
        }

        let is_foreign =
            |id: &NodeId| self.member_with(id).is_some_and(|other| other.at.shard != members[0].at.shard);
        let mut related =
            members.iter().flat_map(|member| [member.id.as_ref(), self.primary_of(member)]).flatten();
        if let Some(owner) = related.find(|id| self.owners.contains_key(id) && !is_foreign(id)) {
            return Head::Absent(owner);
        }

        // With no slots there is no data, so any will do. Node 0 is the one that is spread as a primary.
        let is_followed = |member: &&Member| {
            member.id.is_some() && members.iter().any(|it| it.follows() == member.id.as_ref())
        };
        let candidates = || members.iter().filter(|member| member.is_primary() && !member.is_leaving);
        let first = candidates().find(|member| member.at.index == 0);
        candidates().find(is_followed).or(first).map_or(Head::Vacant, Head::Serving)
    }

    fn views_agree(&self) -> bool {
        let holds = |theirs: Option<&Peer>, own: &Peer| {
            theirs.is_some_and(|theirs| {
                let is_current = own.slots.is_empty() || theirs.config_epoch == own.config_epoch;
                theirs.is_connected
                    && !theirs.is_suspect
                    && is_current
                    && (&theirs.primary, &theirs.slots) == (&own.primary, &own.slots)
            })
        };
        let views: Vec<_> = self.participants().map(|(_, report)| &report.peers).collect();
        views.iter().all(|view| views.iter().all(|other| holds(view.get(&other.myself.id), &other.myself)))
    }

    /// Whether a node's pod is being replaced, or is about to be.
    pub fn is_rolling(&self) -> bool {
        self.wanted_shards()
            .flat_map(|shard| shard.members)
            .any(|member| member.resource == Resource::Outdated)
    }
}

/// Resolves rival claims as Valkey does, by epoch. A node's word on itself counts for more than
/// hearsay about it, which fills in only where nothing else is known.
fn merge_claims(members: &[Member]) -> (BTreeMap<&NodeId, Slots>, Slots) {
    let views = || members.iter().filter_map(Member::answer).map(|report| &report.peers);
    let answering: BTreeSet<_> = views().map(|view| &view.myself.id).collect();
    let own = views().map(|view| (true, &view.myself));
    let hearsay =
        views().flat_map(|view| view.others.values()).map(|peer| (!answering.contains(&peer.id), peer));
    let mut claims: Vec<_> = own.chain(hearsay).filter(|(_, peer)| !peer.slots.is_empty()).collect();
    claims.sort_by_key(|&(counts, peer)| (counts, peer.config_epoch, answering.contains(&peer.id), &peer.id));
    claims.dedup_by(|a, b| {
        a.0 == b.0 && a.1.id == b.1.id && a.1.slots == b.1.slots && a.1.config_epoch == b.1.config_epoch
    });

    let mut owner_of: Vec<Option<&NodeId>> = vec![None; SLOT_COUNT];
    for (_, peer) in claims {
        for &(first, last) in peer.slots.ranges() {
            owner_of[first.into()..=last.into()].fill(Some(&peer.id));
        }
    }
    let mut ranges: BTreeMap<Option<&NodeId>, Vec<(u16, u16)>> = BTreeMap::new();
    let mut first = 0;
    for run in owner_of.chunk_by(|a, b| a.map(std::ptr::from_ref) == b.map(std::ptr::from_ref)) {
        ranges.entry(run[0]).or_default().push((first, first + run.len() as u16 - 1));
        first += run.len() as u16;
    }
    let unowned = Slots::from_ranges(ranges.remove(&None).unwrap_or_default());
    (
        ranges.into_iter().filter_map(|(owner, ranges)| Some((owner?, Slots::from_ranges(ranges)))).collect(),
        unowned,
    )
}
