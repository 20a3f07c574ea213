use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::is_default;

/// A Valkey ACL user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct User {
    /// It cannot start with an underscore, or hold spaces, quotes or backslashes.
    #[schemars(pattern(r#"^[^_\s"'\\][^\s"'\\]*$"#))]
    pub name: String,
    /// Whether the user can log in.
    #[serde(default = "yes")]
    pub enabled: bool,
    /// Accept any password.
    #[serde(default)]
    pub nopass: bool,
    /// Accept no password at all.
    #[serde(default)]
    pub resetpass: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub password_secret: PasswordSecret,
    #[serde(default, skip_serializing_if = "is_default")]
    pub commands: Commands,
    #[serde(default, skip_serializing_if = "is_default")]
    pub keys: Keys,
    #[serde(default, skip_serializing_if = "is_default")]
    pub channels: Channels,
    /// Further rules in Valkey's ACL syntax, applied last.
    #[serde(default, skip_serializing_if = "is_default")]
    pub permissions: String,
}

fn yes() -> bool {
    true
}

/// Where the user's passwords are. A value of # and 64 hex digits is taken as a SHA-256 hash.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PasswordSecret {
    /// The cluster's name followed by -users, by default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    /// Each key holds one password. The user's name by default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keys: Vec<String>,
}

/// Commands, subcommands such as client|id, or categories such as @read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Commands {
    #[serde(default, skip_serializing_if = "is_default")]
    pub allow: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub deny: Vec<String>,
}

/// Glob patterns of the keys that the user may touch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Keys {
    #[serde(default, skip_serializing_if = "is_default")]
    pub read_write: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub read_only: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub write_only: Vec<String>,
}

/// Glob patterns of the Pub/Sub channels that the user may use.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Channels {
    #[serde(default, skip_serializing_if = "is_default")]
    pub patterns: Vec<String>,
}
