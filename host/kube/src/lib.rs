//! Kubernetes plumbing that every controller shares, written once.
//!
//! ```text
//! watch ──▶ Cache ──listeners──▶ Queue ──▶ Reconciler::pass ──▶ Writer ──▶ API server
//!             ▲                                                   │
//!             └───────────────── each write's result ─────────────┘
//! ```

mod cache;
mod conditions;
mod error;
mod events;
mod key;
pub mod merge;
pub mod pod;
pub mod quantity;
mod queue;
mod secrets;
mod writer;

pub use cache::{Cache, Malformed, Object};
pub use conditions::{Conditions, find_condition, is_true};
pub use error::Error;
pub use events::{Events, Recorder};
pub use key::Key;
pub use queue::{Next, Queue, Reconciler};
pub use secrets::{SecretMemory, Secrets};
use sha2::{Digest, Sha256};
pub use writer::{Change, Writer, is_controlled_by};

/// Hex SHA-256.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// A short hash of a value's JSON, for telling versions apart.
pub fn fingerprint(value: &impl serde::Serialize) -> String {
    let mut json = to_json(value);
    json.sort_all_objects();
    sha256(json.to_string())[..16].into()
}

/// Kubernetes objects are JSON to begin with, so this cannot fail for them.
pub fn to_json(value: &impl serde::Serialize) -> serde_json::Value {
    serde_json::to_value(value).expect("an API object has only string keys")
}

/// Reads a typed value out of JSON. The error names the field.
pub fn from_json<T: serde::de::DeserializeOwned>(json: &serde_json::Value) -> Result<T, String> {
    serde_path_to_error::deserialize(json).map_err(|error| error.to_string())
}

/// Cuts text to what the API server takes in a message.
fn clip(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        text.into()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(max_bytes - 3)])
    }
}
