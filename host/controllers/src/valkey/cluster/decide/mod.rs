//! From what was observed to what should be done. Nothing here does I/O or keeps state.
//!
//! Each part looks at the whole [`Topology`] and holds back by itself while its preconditions are
//! unmet, so trouble in one shard stops only what it makes unsafe.

#[cfg(test)]
mod fixture;
mod membership;
mod repair;
mod roll;
mod shrink;
pub mod slots;

use super::action::Action;
use super::member::Resource;
use super::topology::Topology;

/// Everything but slots, which take a plugin's answer. Repair comes first.
///
/// Without `has_spec`, when the spec is not fit to hand to a node, none is created or rolled.
pub fn actions(topology: &Topology, has_spec: bool) -> Vec<Action> {
    let mut actions =
        [repair::promotions(topology), membership::join(topology), repair::forgetting(topology)].concat();
    if has_spec {
        let missing = topology
            .members
            .iter()
            .filter(|it| it.resource == Resource::Missing && topology.shape.wants(it.at));
        actions.extend(missing.map(|member| Action::CreateNode(member.at)));
    }
    // One planned disruption at a time.
    let shrinking = shrink::actions(topology);
    if has_spec && shrinking.is_empty() {
        actions.extend(roll::actions(topology));
    }
    actions.extend(shrinking);
    actions
}
