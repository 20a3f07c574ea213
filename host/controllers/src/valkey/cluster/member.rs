//! One node, as a pass found it.

use std::net::IpAddr;

use trimtab_valkey::{NodeId, Report};

use crate::valkey::dial::Silence;
use crate::valkey::names::Position;

/// A place that the spec wants filled, or that a ValkeyNode or a pod fills.
#[derive(Clone, Debug)]
pub struct Member {
    pub at: Position,
    pub name: String,
    pub resource: Resource,
    pub ip: Option<IpAddr>,
    pub process: Process,
    /// The id that it answered with, or else the one that it is known to have.
    pub id: Option<NodeId>,
    pub is_persistent: bool,
    /// Its pod or its ValkeyNode is being deleted.
    pub is_leaving: bool,
    /// Its pod runs its ValkeyNode's spec and is ready.
    pub is_ready: bool,
    /// For how long it has not been.
    pub seconds_unready: u64,
    pub memory_limit: Option<u64>,
    pub report: Result<Report, Silence>,
}

/// How its ValkeyNode compares with the one that the cluster's spec calls for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resource {
    Missing,
    Deleting,
    /// Bringing it up to date would replace its pod.
    Outdated,
    Current,
}

/// What Kubernetes knows of the server. Being unreachable is never evidence of being down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Process {
    Running,
    Down,
}

impl Member {
    pub fn answer(&self) -> Option<&Report> {
        self.report.as_ref().ok()
    }

    /// Its answer, unless it is on its way out and so should be given no part to play.
    pub fn active(&self) -> Option<&Report> {
        self.answer().filter(|_| !self.is_leaving)
    }

    pub fn exists(&self) -> bool {
        matches!(self.resource, Resource::Outdated | Resource::Current)
    }

    /// The node that it says it replicates.
    pub fn follows(&self) -> Option<&NodeId> {
        self.answer()?.peers.myself.primary.as_ref()
    }

    pub fn is_primary(&self) -> bool {
        self.answer().is_some_and(|report| !report.peers.myself.is_replica)
    }

    /// By its own account, which may be out of date.
    pub fn claims_slots(&self) -> bool {
        self.answer().is_some_and(|report| !report.peers.myself.slots.is_empty())
    }

    pub fn is_taking_in_data(&self) -> bool {
        self.answer().is_some_and(|report| report.info.is_loading() || report.info.is_syncing())
    }

    /// Silent, but possibly serving, or holding data that it will come back with.
    pub fn may_return(&self) -> bool {
        self.report.is_err() && (self.process == Process::Running || self.is_persistent)
    }
}
