//! From a policy's spec to a plugin that has accepted its settings.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::ConfigMap;
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use trimtab_api::policy::{CallLimits, ConfigMapKey, Mode, PluginSource, ReconcilePolicySpec};
use trimtab_kube::quantity::whole_units;
use trimtab_policy::{Interface, Limits, LoadError, Plugin, Policy, Runtime, builtin};

use crate::matching;

/// Why a version of a policy is not in force.
#[derive(Clone, Debug, PartialEq)]
pub struct Rejection {
    pub reason: &'static str,
    pub message: String,
    /// What the plugin would have decided, if loading got far enough to tell.
    pub interfaces: Vec<Interface>,
}

fn reject(reason: &'static str, message: impl Into<String>) -> Rejection {
    Rejection { reason, message: message.into(), interfaces: Vec::new() }
}

pub struct Loader {
    runtime: Runtime,
    /// Each built-in is compiled once, when it is first wanted.
    builtins: HashMap<&'static str, OnceCell<Plugin>>,
    /// Compiled components that a policy still uses, so that policies share them.
    in_use: Mutex<Vec<std::sync::Weak<Policy>>>,
}

impl Loader {
    pub fn new(runtime: Runtime) -> Self {
        Self {
            runtime,
            builtins: builtin::names().map(|name| (name, OnceCell::new())).collect(),
            in_use: Mutex::default(),
        }
    }

    pub async fn builtin(&self, name: &str) -> Option<Result<Plugin, LoadError>> {
        let (compiled, component) = (self.builtins.get(name)?, builtin::component(name)?);
        Some(compiled.get_or_try_init(|| self.runtime.compile(component)).await.cloned())
    }

    /// `config_map` is the one that the spec names, if that exists.
    pub async fn load(
        &self,
        spec: &ReconcilePolicySpec,
        config_map: Option<&ConfigMap>,
    ) -> Result<Arc<Policy>, Rejection> {
        let plugin = self.plugin(&spec.plugin, config_map).await?;
        let configured = configure(&plugin, spec).await;
        let policy = Arc::new(
            configured
                .map_err(|rejection| Rejection { interfaces: plugin.interfaces().into(), ..rejection })?,
        );
        let mut in_use = self.in_use.lock();
        in_use.retain(|policy| policy.strong_count() > 0);
        in_use.push(Arc::downgrade(&policy));
        Ok(policy)
    }

    async fn plugin(
        &self,
        source: &PluginSource,
        config_map: Option<&ConfigMap>,
    ) -> Result<Plugin, Rejection> {
        let (field, compiled) = match source {
            PluginSource { builtin: Some(name), .. } => {
                let known = builtin::names().collect::<Vec<_>>().join(", ");
                let missing =
                    || reject("PluginNotFound", format!("plugin.builtin: {name:?} is not one of {known}"));
                ("plugin.builtin", self.builtin(name).await.ok_or_else(missing)?)
            }
            PluginSource { config_map: Some(wanted), .. } => {
                ("plugin.configMap", self.compile(component_in(wanted, config_map)?).await)
            }
            _ => {
                return Err(reject(
                    "Unsupported",
                    "plugin.oci: this version loads only builtin and configMap",
                ));
            }
        };
        compiled.map_err(|error| {
            let is_mismatch = matches!(error, LoadError::NoInterface(_) | LoadError::WrongInterface { .. });
            reject(if is_mismatch { "WrongInterface" } else { "InvalidPlugin" }, format!("{field}: {error}"))
        })
    }

    async fn compile(&self, component: &[u8]) -> Result<Plugin, LoadError> {
        let digest = trimtab_policy::digest(component);
        let known = self
            .in_use
            .lock()
            .iter()
            .filter_map(|policy| policy.upgrade())
            .find(|it| it.plugin().digest() == digest);
        match known {
            Some(policy) => Ok(policy.plugin().clone()),
            None => self.runtime.compile(component.to_vec()).await,
        }
    }
}

fn component_in<'a>(wanted: &ConfigMapKey, config_map: Option<&'a ConfigMap>) -> Result<&'a [u8], Rejection> {
    let ConfigMapKey { name, key } = wanted;
    let missing = |what: String| reject("PluginNotFound", format!("plugin.configMap: {what}"));
    let config_map = config_map
        .ok_or_else(|| missing(format!("there is no ConfigMap {name} in the operator's namespace")))?;
    let binary =
        config_map.binary_data.as_ref().and_then(|files| files.get(key)).map(|bytes| bytes.0.as_slice());
    let text = config_map.data.as_ref().and_then(|files| files.get(key)).map(String::as_bytes);
    binary.or(text).ok_or_else(|| missing(format!("ConfigMap {name} has no key {key}")))
}

async fn configure(plugin: &Plugin, spec: &ReconcilePolicySpec) -> Result<Policy, Rejection> {
    if spec.mode == Mode::Shadow {
        return Err(reject(
            "Unsupported",
            "mode: this version cannot compare a Shadow policy, and never asks it",
        ));
    }
    matching::validate(&spec.matching).map_err(|cause| reject("InvalidSpec", cause))?;
    let limits = limits(&spec.limits).map_err(|cause| reject("InvalidSpec", cause))?;

    let wanted = matching::decisions(&spec.matching);
    if !plugin.interfaces().iter().any(|interface| wanted.contains(interface)) {
        let list =
            |interfaces: &[Interface]| interfaces.iter().map(|it| it.name()).collect::<Vec<_>>().join(", ");
        let message = format!(
            "match.kinds: the plugin decides {}, but these kinds have only {}",
            list(plugin.interfaces()),
            list(&wanted)
        );
        return Err(reject("WrongInterface", message));
    }

    let settings = serde_json::Value::Object(spec.settings.clone()).to_string();
    plugin.configure(settings, limits).await.map_err(|error| match error {
        LoadError::Settings(cause) => reject("InvalidSettings", format!("settings: {cause}")),
        other => reject("InvalidPlugin", format!("plugin: {other}")),
    })
}

fn limits(written: &CallLimits) -> Result<Limits, String> {
    let mut limits = Limits::default();
    if let Some(text) = &written.timeout {
        let allowed = Duration::from_millis(1)..=Limits::MAX.timeout;
        limits.timeout = (humantime::parse_duration(text).ok().filter(|timeout| allowed.contains(timeout)))
            .ok_or_else(|| {
            format!("limits.timeout: {text:?} is not a duration from 1ms to {:?}", Limits::MAX.timeout)
        })?;
    }
    if let Some(quantity) = &written.memory {
        let bytes = whole_units(quantity).and_then(|bytes| usize::try_from(bytes).ok());
        limits.memory =
            bytes.filter(|bytes| (1 << 20..=Limits::MAX.memory).contains(bytes)).ok_or_else(|| {
                format!(
                    "limits.memory: {:?} is not a quantity from 1Mi to {}Mi",
                    quantity.0,
                    Limits::MAX.memory >> 20
                )
            })?;
    }
    Ok(limits)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn limits_are_read_within_their_bounds() {
        let read = |json| limits(&serde_json::from_value(json).unwrap());
        assert_eq!(read(json!({})), Ok(Limits { timeout: Duration::from_millis(250), memory: 64 << 20 }));
        assert_eq!(read(json!({"timeout": "10s", "memory": "256Mi"})), Ok(Limits::MAX));
        for (field, value) in
            [("timeout", "11s"), ("timeout", "0s"), ("timeout", "5"), ("memory", "1Gi"), ("memory", "64")]
        {
            assert!(
                read(json!({field: value})).unwrap_err().starts_with(&format!("limits.{field}: \"{value}\""))
            );
        }
    }
}
