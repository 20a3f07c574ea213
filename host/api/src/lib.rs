//! The custom resources that Trimtab serves. Their CRDs are generated from these types, and the
//! doc comments become the descriptions that `kubectl explain` shows.

mod crd;
pub mod policy;
pub mod valkey;

pub use crd::crds;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
