//! What a pass can do. Deciding produces these, and [`act`](super::act) carries them out in order.

use std::net::IpAddr;

use trimtab_valkey::{Failover, NodeId, Slots};

use crate::valkey::names::Position;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    CreateNode(Position),
    /// Gives a ValkeyNode the current spec, which replaces its pod.
    RollNode(Position),
    DeleteNode(Position),
    /// Wipes an empty node's identity, so that its retained volume starts afresh if it is used again.
    Reset(Position),
    SetEpoch {
        on: Position,
        epoch: u64,
    },
    Meet {
        on: Position,
        peer: IpAddr,
        has_moved: bool,
    },
    Forget {
        on: Position,
        peer: NodeId,
        lost_slots: usize,
    },
    Replicate {
        on: Position,
        primary: NodeId,
    },
    /// Makes a replica the primary of a shard that has no slots.
    Lead(Position),
    /// Has a replica succeed a primary that is alive.
    HandOver {
        to: Position,
    },
    /// Has a replica succeed a primary that is dead.
    Promote {
        replica: Position,
        how: Failover,
    },
    Assign {
        to: Position,
        slots: Slots,
    },
    Migrate {
        from: Position,
        to: Position,
        target: NodeId,
        slots: Slots,
    },
    CancelMigrations(Position),
}

impl Action {
    /// The node that it is done to.
    pub fn subject(&self) -> Position {
        match *self {
            Self::CreateNode(at)
            | Self::RollNode(at)
            | Self::DeleteNode(at)
            | Self::Reset(at)
            | Self::SetEpoch { on: at, .. }
            | Self::Meet { on: at, .. }
            | Self::Forget { on: at, .. }
            | Self::Replicate { on: at, .. }
            | Self::Lead(at)
            | Self::HandOver { to: at }
            | Self::Promote { replica: at, .. }
            | Self::Assign { to: at, .. }
            | Self::Migrate { from: at, .. }
            | Self::CancelMigrations(at) => at,
        }
    }
}
