//! Inputs for native tests. Every field is public, so adjust what a test is about.

mod pods;
mod slots;

pub use pods::{REVISION, condition, exited, failure, pod, pod_with, rollout, waiting};
pub use slots::{carry_out, cluster, cluster_with, slot_counts, start};

use crate::{Context, Subject, Timestamp};

/// The time of every input made here.
pub const NOW: Timestamp = 1_800_000_000_000;

/// A resource of this kind named `default/example`, at [`NOW`].
pub fn context(kind: &str) -> Context {
    let subject = Subject {
        kind: kind.into(),
        namespace: "default".into(),
        name: "example".into(),
        generation: 1,
        labels: Vec::new(),
        annotations: Vec::new(),
    };
    Context { subject, now: NOW, facts: Vec::new() }
}
