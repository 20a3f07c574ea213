//! The plugins under `plugins/`, embedded as components and run like anyone else's.

const COMPONENTS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

/// In alphabetical order.
pub fn names() -> impl Iterator<Item = &'static str> {
    COMPONENTS.iter().map(|(name, _)| *name)
}

pub fn component(name: &str) -> Option<&'static [u8]> {
    COMPONENTS.iter().find(|(candidate, _)| *candidate == name).map(|(_, bytes)| *bytes)
}
