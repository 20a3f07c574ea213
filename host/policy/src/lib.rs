//! Runs policy plugins in a sandbox and checks their answers. Needs no cluster.
//!
//! ```text
//! bytes ──Runtime::compile──▶ Plugin ──configure──▶ Policy ──ask(question)──▶ a checked answer
//!         once, off the              settings and           a fresh instance
//!         reconcile path             limits                 per call
//! ```
//!
//! [`Policy::ask`] is the only way to call a plugin, and it returns no answer that has not passed
//! the host's [check](check) for that interface.

pub mod builtin;
pub mod check;
mod error;
mod guest_log;
mod interface;
mod plugin;
mod question;
mod runtime;
mod sandbox;
pub mod wit;

pub use error::{CallError, LoadError, SetupError};
pub use interface::Interface;
pub use plugin::{Plugin, Policy, digest};
pub use question::Question;
pub use runtime::Runtime;
pub use sandbox::Limits;
