//! Loads each ReconcilePolicy, and reports how that went.

use std::sync::Arc;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use trimtab_api::policy::{ReconcilePolicy, ReconcilePolicyStatus};
use trimtab_kube::{Cache, Conditions, Error, Key, Next, Reconciler, Recorder, Writer};
use trimtab_policy::Interface;

use crate::Bindings;
use crate::bindings::Version;
use crate::load::{Loader, Rejection};

pub struct PolicyController {
    pub bindings: Bindings,
    pub loader: Loader,
    pub policies: Cache<ReconcilePolicy>,
    pub config_maps: Cache<ConfigMap>,
    pub namespace: String,
    pub writer: Writer,
    pub recorder: Recorder,
}

/// The last attempt to load, so that the same bytes are not compiled again for a status change.
pub struct Attempt {
    /// The policy's uid and generation, and its ConfigMap's version.
    of: (Option<String>, Option<i64>, Option<String>),
    rejection: Option<Rejection>,
}

impl Reconciler for PolicyController {
    const KIND: &str = "ReconcilePolicy";
    type Memory = Option<Attempt>;
    type Error = Error;

    async fn pass(&self, key: &Key, last: &mut Option<Attempt>) -> Result<Next, Error> {
        let Some(policy) = self.writer.subject(&self.policies, key).await? else {
            self.bindings.set_version(&key.name, None);
            return Ok(Next::Gone);
        };
        let config_map = match &policy.spec.plugin.config_map {
            Some(source) => self.config_maps.get(&Key::new(&self.namespace, &source.name))?,
            None => None,
        };

        let of = (
            policy.uid(),
            policy.metadata.generation,
            config_map.as_ref().and_then(|it| it.resource_version()),
        );
        let is_new = last.as_ref().is_none_or(|attempt| attempt.of != of);
        let attempt = match last.take().filter(|attempt| attempt.of == of) {
            Some(attempt) => attempt,
            None => Attempt { of, rejection: self.load(&policy, config_map.as_deref()).await },
        };
        let rejection = last.insert(attempt).rejection.as_ref();
        let reported = self.report(&policy, rejection).await;
        // With nothing loaded, its `match`, `onFailure` and status still decide what is held.
        if is_new && rejection.is_some() {
            self.bindings.wake_subscribers();
        }
        reported.map(|()| Next::OnChange)
    }
}

impl PolicyController {
    async fn load(
        &self,
        resource: &Arc<ReconcilePolicy>,
        config_map: Option<&ConfigMap>,
    ) -> Option<Rejection> {
        let loaded = self.loader.load(&resource.spec, config_map).await;
        let version = |policy| Some(Version { resource: Arc::clone(resource), policy });
        loaded.map(|policy| self.bindings.set_version(&resource.name_any(), version(policy))).err()
    }

    async fn report(&self, resource: &ReconcilePolicy, rejection: Option<&Rejection>) -> Result<(), Error> {
        let before = resource.status.clone().unwrap_or_default();
        let version = self.bindings.in_force(resource);
        let plugin = version.as_ref().map(|version| version.policy.plugin());
        let title = plugin.map(|plugin| format!("{} {}", plugin.manifest().name, plugin.manifest().version));
        // With nothing loaded, this list says which decisions to hold. A wrong component must not
        // take any off it, or the default would decide after a restart.
        let is_listed = |interface: &Interface| match plugin {
            Some(plugin) => plugin.interfaces().contains(interface),
            None => {
                before.interfaces.iter().any(|name| name == interface.name())
                    || rejection.is_some_and(|rejection| rejection.interfaces.contains(interface))
            }
        };
        let interfaces: Vec<_> =
            Interface::ALL.into_iter().filter(is_listed).map(|it| it.to_string()).collect();

        let mut conditions = Conditions::new(&resource.metadata, &before.conditions);
        let events = self.recorder.about(resource);
        match rejection {
            None => {
                let message =
                    format!("{} decides {}", title.as_deref().unwrap_or_default(), interfaces.join(", "));
                if conditions.set("Ready", true, "Loaded", &message) {
                    events.normal("Loaded", message);
                }
            }
            Some(Rejection { reason, message, .. }) => {
                let meanwhile = if version.is_some() { "; the last good version stays in force" } else { "" };
                if conditions.set("Ready", false, reason, format!("{message}{meanwhile}")) {
                    events.warning(reason, message);
                }
            }
        }

        let status = ReconcilePolicyStatus {
            observed_generation: resource.metadata.generation,
            active_generation: version.as_ref().and_then(|version| version.resource.metadata.generation),
            plugin: title,
            digest: plugin.map(|plugin| plugin.digest().into()),
            interfaces,
            conditions: conditions.into_vec(),
        };
        self.writer.set_status(&self.policies, resource, resource.status.as_ref(), status).await
    }
}
