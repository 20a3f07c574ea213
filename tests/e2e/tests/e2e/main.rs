//! The operator, as installed by its chart, on real pods.
//!
//! Each test has a namespace of its own, and they run side by side.

#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod admission;
mod forming;
mod operator;
mod persistence;
mod plugins;
mod policies;
mod repair;
mod resharding;
mod rolls;
mod settings;
mod soak;
mod tls;
