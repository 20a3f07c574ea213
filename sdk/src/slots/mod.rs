//! The input and answer of a [`SlotPlanner`](crate::SlotPlanner), and helpers for writing one.

mod balance;
mod set;

pub use balance::balance;
pub use set::SlotSet;

pub use crate::bindings::slots::exports::trimtab::policy::slot_planning::{
    Assignment, Cluster, Health, Load, Migration, MigrationState, Plan, Shard, SlotLoad, SlotMove, SlotRange,
    Wishes,
};

/// The number of hash slots in every Valkey cluster.
pub const SLOT_COUNT: u32 = 16_384;

impl Shard {
    /// How many slots it owns.
    pub fn slot_count(&self) -> u32 {
        SlotSet::new(&self.slots).len()
    }
}

impl Cluster {
    /// The migrations that have not ended. Their slots cannot be moved.
    pub fn running(&self) -> impl Iterator<Item = &Migration> {
        self.migrations.iter().filter(|migration| migration.state == MigrationState::Running)
    }
}

impl Plan {
    /// A plan that changes nothing.
    pub fn settled(reason: impl Into<String>) -> Self {
        Self {
            assignments: Vec::new(),
            moves: Vec::new(),
            max_concurrent_moves: None,
            unfinished: false,
            look_again: None,
            reason: reason.into(),
        }
    }
}
