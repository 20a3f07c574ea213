//! Write a Trimtab policy in Rust.
//!
//! A plugin is a struct, one trait and one macro. The struct holds the policy's `settings`; its
//! schema is derived, and unknown keys are refused.
//!
//! ```
//! use trimtab_sdk::slots::{self, Cluster, Plan};
//! use trimtab_sdk::{Result, SlotPlanner};
//!
//! /// Keeps the first shard small.
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct SmallFirst {
//!     share: f64,
//! }
//!
//! impl SlotPlanner for SmallFirst {
//!     fn plan(&self, cluster: &Cluster) -> Result<Plan> {
//!         slots::balance(cluster, |shard| if shard.index == 0 { self.share } else { 1.0 })
//!     }
//! }
//!
//! trimtab_sdk::export!(SmallFirst: SlotPlanner);
//!
//! // Plugins are ordinary Rust, so they are tested natively.
//! # fn main() -> Result<()> {
//! let mut cluster = trimtab_sdk::testing::cluster(3);
//! let plan = SmallFirst { share: 0.5 }.plan(&cluster)?;
//! trimtab_sdk::testing::carry_out(&mut cluster, &plan);
//! assert_eq!(cluster.shards[0].slot_count(), 3277);
//! # Ok(()) }
//! ```
//!
//! | Trait | Decides | Types |
//! |---|---|---|
//! | [`TimeoutJudge`] | whether a rollout has taken too long | [`timeout`] |
//! | [`Classifier`] | whose fault a failure is | [`classification`] |
//! | [`SurgePlanner`] | the replicas of each generation in an update | [`surge`] |
//! | [`SlotPlanner`] | which hash slots go to which shard | [`slots`] |

#[doc(hidden)]
pub mod bindings;
mod context;
#[doc(hidden)]
pub mod glue;
pub mod log;
pub mod settings;
pub mod slots;
pub mod testing;
mod traits;

pub use bindings::base::trimtab::policy::common::{Context, Millis, Pair, Subject, Timestamp};
pub use traits::{Classifier, SlotPlanner, SurgePlanner, TimeoutJudge};

/// A plugin's own error is text: it ends up in an event or a status.
pub type Result<T> = std::result::Result<T, String>;

/// Pods, as [`TimeoutJudge`] and [`Classifier`] see them.
pub mod pods {
    pub use crate::bindings::timeout::trimtab::policy::pods::{
        Claim, Condition, Container, ContainerKind, ContainerState, Event, Node, NodeState, Phase, Pod,
        Refusal, Taint, Termination, Truth, Waiting,
    };
}

/// The input and answer of a [`TimeoutJudge`].
pub mod timeout {
    pub use crate::bindings::timeout::exports::trimtab::policy::rollout_timeout::{
        Judgement, Replicas, Rollout, Transfer, Verdict,
    };
}

/// The input and answer of a [`Classifier`].
pub mod classification {
    pub use crate::bindings::classification::exports::trimtab::policy::failure_classification::Failure;
    pub use crate::bindings::timeout::trimtab::policy::pods::{Classification, Fault};
}

/// The input and answer of a [`SurgePlanner`].
pub mod surge {
    pub use crate::bindings::surge::exports::trimtab::policy::surge::{
        Budget, Generation, Scale, Service, Step, Strategy, Update,
    };
}
