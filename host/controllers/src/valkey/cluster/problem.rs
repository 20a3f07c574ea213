use trimtab_kube::Error;

/// Something that keeps a cluster from being as its spec says. A pass collects these and goes on.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub severity: Severity,
    pub reason: &'static str,
    pub message: String,
}

/// Most serious first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The cluster goes on as best it can, and needs somebody's attention.
    Degraded,
    /// A child cannot be written, and trying again will not help.
    Failed,
    /// Trying again should be enough.
    Passing,
}

impl Problem {
    pub fn spec(reason: &'static str, message: impl Into<String>) -> Self {
        Self { severity: Severity::Degraded, reason, message: message.into() }
    }

    pub fn api(reason: &'static str, error: &Error) -> Self {
        let severity = if error.is_transient() { Severity::Passing } else { Severity::Failed };
        Self { severity, reason, message: error.to_string() }
    }
}
