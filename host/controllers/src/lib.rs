//! Trimtab's controllers. None imports another; what they have in common is here and below.

mod supervision;
pub mod valkey;

use kube::Client;
use trimtab_binding::Bindings;
use trimtab_kube::{Recorder, Writer};

/// What every controller is given.
#[derive(Clone)]
pub struct Shared {
    pub client: Client,
    pub writer: Writer,
    pub recorder: Recorder,
    pub bindings: Bindings,
}
