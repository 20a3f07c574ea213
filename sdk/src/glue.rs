//! What [`export!`](crate::export) expands to. Not for direct use.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::bindings::base::exports::trimtab::policy::plugin::Manifest;
use crate::{Result, log, settings};

pub fn manifest<T: JsonSchema>(name: &str, version: &str, description: &str) -> Manifest {
    let mut schema = schemars::schema_for!(T);
    schema.insert("additionalProperties".into(), false.into());
    Manifest {
        name: name.into(),
        version: version.into(),
        description: description.into(),
        settings_schema: schema.to_value().to_string(),
    }
}

/// Starts a call: a panic would otherwise reach the host as a bare trap.
pub fn enter<T: DeserializeOwned>(json: &str) -> Result<T> {
    std::panic::set_hook(Box::new(|panic| log::error(panic)));
    settings::parse(json)
}

/// Makes a type the crate's plugin, for the traits that are listed.
///
/// `export!(Mine: SlotPlanner)` exports one interface, and `export!(Mine: Classifier + TimeoutJudge)`
/// two. The type must implement `serde::Deserialize` and `schemars::JsonSchema`. The plugin's name,
/// version and description are the crate's.
#[macro_export]
macro_rules! export {
    ($plugin:ty: $first:ident $(+ $more:ident)*) => {
        // Type-checked everywhere, but exported only from WebAssembly, so native tests link.
        #[cfg_attr(not(target_family = "wasm"), allow(dead_code))]
        const _: () = {
            use $crate::bindings::base::exports::trimtab::policy::plugin;

            struct Exported;

            impl plugin::Guest for Exported {
                fn describe() -> plugin::Manifest {
                    $crate::glue::manifest::<$plugin>(
                        env!("CARGO_PKG_NAME"),
                        env!("CARGO_PKG_VERSION"),
                        env!("CARGO_PKG_DESCRIPTION"),
                    )
                }

                fn check_settings(settings: String) -> $crate::Result<()> {
                    let plugin: $plugin = $crate::glue::enter(&settings)?;
                    $crate::$first::validate(&plugin)?;
                    $($crate::$more::validate(&plugin)?;)*
                    Ok(())
                }
            }

            #[cfg(target_family = "wasm")]
            $crate::bindings::base::export_base!(Exported with_types_in $crate::bindings::base);

            $crate::export_interface!($first, $plugin, Exported);
            $($crate::export_interface!($more, $plugin, Exported);)*
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! export_interface {
    (TimeoutJudge, $plugin:ty, $exported:ident) => {
        impl $crate::bindings::timeout::exports::trimtab::policy::rollout_timeout::Guest for $exported {
            fn judge(input: $crate::timeout::Rollout, json: String) -> $crate::Result<$crate::timeout::Judgement> {
                $crate::TimeoutJudge::judge(&$crate::glue::enter::<$plugin>(&json)?, &input)
            }
        }
        #[cfg(target_family = "wasm")]
        $crate::bindings::timeout::export_timeout!($exported with_types_in $crate::bindings::timeout);
    };
    (Classifier, $plugin:ty, $exported:ident) => {
        impl $crate::bindings::classification::exports::trimtab::policy::failure_classification::Guest for $exported {
            fn classify(
                input: $crate::classification::Failure,
                json: String,
            ) -> $crate::Result<$crate::classification::Classification> {
                $crate::Classifier::classify(&$crate::glue::enter::<$plugin>(&json)?, &input)
            }
        }
        #[cfg(target_family = "wasm")]
        $crate::bindings::classification::export_classification!(
            $exported with_types_in $crate::bindings::classification
        );
    };
    (SurgePlanner, $plugin:ty, $exported:ident) => {
        impl $crate::bindings::surge::exports::trimtab::policy::surge::Guest for $exported {
            fn next_step(input: $crate::surge::Update, json: String) -> $crate::Result<$crate::surge::Step> {
                $crate::SurgePlanner::next_step(&$crate::glue::enter::<$plugin>(&json)?, &input)
            }
        }
        #[cfg(target_family = "wasm")]
        $crate::bindings::surge::export_surge!($exported with_types_in $crate::bindings::surge);
    };
    (SlotPlanner, $plugin:ty, $exported:ident) => {
        impl $crate::bindings::slots::exports::trimtab::policy::slot_planning::Guest for $exported {
            fn needs(json: String) -> $crate::Result<$crate::slots::Wishes> {
                Ok($crate::SlotPlanner::needs(&$crate::glue::enter::<$plugin>(&json)?))
            }

            fn plan_slots(input: $crate::slots::Cluster, json: String) -> $crate::Result<$crate::slots::Plan> {
                $crate::SlotPlanner::plan(&$crate::glue::enter::<$plugin>(&json)?, &input)
            }
        }
        #[cfg(target_family = "wasm")]
        $crate::bindings::slots::export_slots!($exported with_types_in $crate::bindings::slots);
    };
}
