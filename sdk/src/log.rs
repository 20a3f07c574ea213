//! Lines for the operator's log. In native tests they go to standard error.

use std::fmt::Display;

use crate::bindings::base::trimtab::policy::log::{self, Level};

fn write(level: Level, message: &dyn Display) {
    if cfg!(target_family = "wasm") {
        log::write(level, &message.to_string());
    } else {
        eprintln!("{level:?}: {message}");
    }
}

/// Detail that is hidden at the operator's default log level.
pub fn debug(message: impl Display) {
    write(Level::Debug, &message);
}

/// Something worth knowing.
pub fn info(message: impl Display) {
    write(Level::Info, &message);
}

/// Something that an admin should look at.
pub fn warn(message: impl Display) {
    write(Level::Warn, &message);
}

/// Something that went wrong.
pub fn error(message: impl Display) {
    write(Level::Error, &message);
}
