//! Which policy answers for a resource, and asking it.
//!
//! ```text
//! ReconcilePolicy, ConfigMap ──▶ controller ──load──▶ Bindings ──choose──▶ Choice ──ask──▶ Decision
//! ```
//!
//! Loading happens in the policies' own passes. Choosing and asking only read what is loaded, so a
//! resource's pass never waits for a compiler.

mod bindings;
mod choice;
mod controller;
mod load;
mod matching;
mod subject;

pub use bindings::Bindings;
pub use choice::{Choice, Decision};
pub use subject::{context, millis, pairs};
