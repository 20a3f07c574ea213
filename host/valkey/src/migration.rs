//! The reply to `CLUSTER GETSLOTMIGRATIONS`.

use std::collections::HashMap;

use crate::{NodeId, Slots};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JobState {
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

/// One end's record of an atomic slot migration.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// The same at both ends.
    pub name: String,
    pub is_export: bool,
    /// Replicas, which only follow an import, are told neither end.
    pub source: Option<NodeId>,
    pub target: Option<NodeId>,
    pub slots: Slots,
    pub state: JobState,
    /// In Unix seconds, by the node's clock.
    pub created: u64,
    pub updated: u64,
    pub message: String,
}

impl Job {
    pub(crate) fn parse(fields: &HashMap<String, String>) -> Result<Self, String> {
        let text = |name: &str| fields.get(name).map_or("", String::as_str);
        let node = |name: &str| fields.get(name).filter(|id| !id.is_empty()).cloned().map(NodeId);
        Ok(Self {
            name: text("name").into(),
            is_export: text("operation") == "EXPORT",
            source: node("source_node"),
            target: node("target_node"),
            slots: text("slot_ranges").parse()?,
            state: match text("state") {
                "success" => JobState::Succeeded,
                "failed" => JobState::Failed,
                "cancelled" => JobState::Cancelled,
                _ => JobState::Running,
            },
            created: text("create_time").parse().unwrap_or_default(),
            updated: text("last_update_time").parse().unwrap_or_default(),
            message: text("message").into(),
        })
    }
}
