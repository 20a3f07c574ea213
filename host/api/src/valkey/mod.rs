//! `ValkeyCluster` and `ValkeyNode`, in every spelling that valkey-io/valkey-operator has had.

mod cluster;
mod node;
mod rules;
mod scheduling;
mod server;
mod users;

pub use cluster::{
    BudgetMode, ClusterState, DisruptionBudget, Networking, RolloutStatus, SlotPlanStatus, ValkeyCluster,
    ValkeyClusterSpec, ValkeyClusterStatus,
};
pub use node::{ValkeyNode, ValkeyNodeSpec, ValkeyNodeStatus};
pub use scheduling::{Placement, Scheduling, Spread, SpreadMode};
pub use server::{Exporter, Persistence, ReclaimPolicy, Server, Tls, WorkloadType};
pub use users::User;
