//! The runtime and its checks, against real compiled components.

#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod fixtures;
mod loading;
mod sandbox;
mod slot_plans;
