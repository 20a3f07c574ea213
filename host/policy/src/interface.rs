use std::fmt;

/// One of the decisions that a plugin can make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Interface {
    RolloutTimeout,
    FailureClassification,
    Surge,
    SlotPlanning,
}

impl Interface {
    pub const ALL: [Self; 4] =
        [Self::RolloutTimeout, Self::FailureClassification, Self::Surge, Self::SlotPlanning];

    /// Its name in WIT and in a policy's status.
    pub fn name(self) -> &'static str {
        match self {
            Self::RolloutTimeout => "rollout-timeout",
            Self::FailureClassification => "failure-classification",
            Self::Surge => "surge",
            Self::SlotPlanning => "slot-planning",
        }
    }

    /// The built-in that decides where no policy matches.
    pub fn default_builtin(self) -> &'static str {
        match self {
            Self::RolloutTimeout => "deadline",
            Self::FailureClassification => "pod-status",
            Self::Surge => "rolling",
            Self::SlotPlanning => "even",
        }
    }

    pub(crate) fn export_name(self) -> String {
        format!("trimtab:policy/{self}@1.0.0")
    }
}

impl fmt::Display for Interface {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
