//! The four decisions. The type that implements one is the plugin's settings.

use crate::Result;
use crate::classification::{Classification, Failure};
use crate::slots::{Cluster, Plan, Wishes};
use crate::surge::{Step, Update};
use crate::timeout::{Judgement, Rollout};

/// Decides whether a rollout has taken too long (`rollout-timeout`).
pub trait TimeoutJudge {
    /// Says to wait, and how long, or that the rollout has timed out.
    fn judge(&self, rollout: &Rollout) -> Result<Judgement>;

    /// Refuses settings that parse but make no sense. Name the setting in the error.
    fn validate(&self) -> Result<()> {
        Ok(())
    }
}

/// Decides whose fault a failure is (`failure-classification`).
pub trait Classifier {
    /// Blames the app, the infrastructure or neither.
    fn classify(&self, failure: &Failure) -> Result<Classification>;

    /// Refuses settings that parse but make no sense. Name the setting in the error.
    fn validate(&self) -> Result<()> {
        Ok(())
    }
}

/// Decides how many replicas each generation has during an update (`surge`).
pub trait SurgePlanner {
    /// Gives the replica counts to set now.
    fn next_step(&self, update: &Update) -> Result<Step>;

    /// Refuses settings that parse but make no sense. Name the setting in the error.
    fn validate(&self) -> Result<()> {
        Ok(())
    }
}

/// Decides which hash slots go to which shard (`slot-planning`).
pub trait SlotPlanner {
    /// Gives the assignments and moves to make now. It is asked again while moves run.
    fn plan(&self, cluster: &Cluster) -> Result<Plan>;

    /// Asks for input that the host does not gather by default.
    fn needs(&self) -> Wishes {
        Wishes { load_window: None, facts: Vec::new() }
    }

    /// Refuses settings that parse but make no sense. Name the setting in the error.
    fn validate(&self) -> Result<()> {
        Ok(())
    }
}
