//! Drives a cluster that runs Trimtab, as its users would.
//!
//! All of it goes through the current kubeconfig: `kubectl` for changes, the API for watching, and
//! port-forwards for Valkey. So it works on any cluster that has the chart installed as `trimtab`
//! in `trimtab-system`.

mod cluster;
mod faults;
mod ledger;
mod namespace;
mod server;
mod wait;

pub use cluster::Valkey;
pub use faults::Faults;
pub use ledger::{Durability, Ledger, Tally};
pub use namespace::{Namespace, OPERATOR_NAMESPACE, kubectl, kubectl_with, manifest};
pub use server::Server;
pub use wait::{eventually, poll};
