use std::time::Duration;

use crate::check::Refusal;
use crate::sandbox::MAX_ANSWER_BYTES;

#[derive(Debug, thiserror::Error)]
#[error("could not set up the plugin runtime, which reserves about 10 GiB of address space: {0}")]
pub struct SetupError(pub(crate) String);

/// Why some bytes and settings did not become a policy.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LoadError {
    #[error("it is not WebAssembly")]
    NotWasm,
    #[error("it is a core WebAssembly module, not a component; build it with `trimtab plugin build`")]
    CoreModule,
    #[error("it is not a valid component: {0}")]
    Invalid(String),
    #[error("it imports something that plugins are not given: {0}")]
    Import(String),
    #[error("it exports no policy interface of trimtab:policy@1.0.0, only [{}]", .0.join(", "))]
    NoInterface(Vec<String>),
    #[error("its `{interface}` does not match trimtab:policy@1.0.0: {cause}")]
    WrongInterface { interface: &'static str, cause: String },
    #[error("it failed while being loaded: {0}")]
    Start(#[from] CallError),
    #[error("it refuses the settings: {0}")]
    Settings(String),
}

/// Why a call gave no answer that the host may act on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CallError {
    #[error("it did not answer within {0:?}")]
    Deadline(Duration),
    #[error("its earlier calls have not ended")]
    Busy,
    #[error("it wanted more than its {} MiB of memory", .0 >> 20)]
    Memory(usize),
    #[error("it handed over more than {} MiB at once", MAX_ANSWER_BYTES >> 20)]
    TooLarge,
    #[error("it trapped: {0}")]
    Trap(String),
    #[error("it reported an error: {0}")]
    Declined(String),
    #[error("its answer was refused: {0}")]
    Refused(#[from] Refusal),
    #[error("it does not export {0}")]
    NotExported(crate::Interface),
}

/// Makes a plugin's text fit for an event or a status: one line, of bounded length.
pub(crate) fn one_line(text: &str) -> String {
    const MAX_BYTES: usize = 512;
    let kept = &text[..text.floor_char_boundary(MAX_BYTES)];
    let line = kept.trim().replace(char::is_control, " ");
    if kept.len() < text.len() { line + "…" } else { line }
}
