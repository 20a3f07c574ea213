use std::sync::Arc;

use crate::{Key, Malformed};

/// A read or write that failed, with the step and the object.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not {verb} {kind} {}: {}", .key.name, describe(.cause))]
    Request { verb: &'static str, kind: String, key: Key, cause: Box<kube::Error> },
    #[error("the API server did not answer a request to {verb} {kind} {}", .key.name)]
    Timeout { verb: &'static str, kind: String, key: Key },
    #[error("{kind} {} exists already and is not this resource's", .key.name)]
    Foreign { kind: String, key: Key },
    #[error(transparent)]
    Malformed(#[from] Arc<Malformed>),
}

fn describe(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message.clone(),
        other => other.to_string(),
    }
}

impl Error {
    /// The HTTP status, if the API server answered.
    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Request { cause, .. } => match &**cause {
                kube::Error::Api(status) => Some(status.code),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether trying again may be all that it takes. Such errors do not make a resource `Failed`.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Foreign { .. } | Self::Malformed(_) => false,
            Self::Request { .. } | Self::Timeout { .. } => {
                !matches!(self.code(), Some(400 | 403 | 413 | 422))
            }
        }
    }
}
