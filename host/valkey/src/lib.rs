//! A client for administering Valkey cluster nodes, one at a time. It knows nothing of Kubernetes.
//!
//! Every command has a timeout, and a connection that has failed once is never used again.

mod commands;
mod connection;
mod error;
mod info;
mod migration;
mod peers;
mod slots;
mod tls;

pub use commands::{Failover, Report, SlotCounters};
pub use connection::{Access, Connection, Link, Login};
pub use error::Error;
pub use info::Info;
pub use migration::{Job, JobState};
pub use peers::{NodeId, Peer, Peers};
pub use slots::{SLOT_COUNT, Slots};
pub use tls::Trust;

/// The port on which every node serves clients, with TLS or without.
pub const PORT: u16 = 6379;
