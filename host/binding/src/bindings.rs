//! What is loaded, and who wins for a resource.

use std::collections::HashMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use kube::runtime::watcher;
use kube::{Client, ResourceExt};
use parking_lot::RwLock;
use trimtab_api::policy::{Mode, ReconcilePolicy};
use trimtab_kube::{Cache, Key, Object, Queue, Recorder, Writer};
use trimtab_policy::{Interface, Limits, LoadError, Policy, Runtime};

use crate::choice::{Choice, Winner};
use crate::controller::PolicyController;
use crate::load::Loader;
use crate::matching::{Target, matches};

/// One generation of a policy, with its plugin. It is swapped whole or not at all.
pub struct Version {
    pub resource: Arc<ReconcilePolicy>,
    pub policy: Arc<Policy>,
}

/// The policies in force. Clones share them.
#[derive(Clone)]
pub struct Bindings(Arc<Shared>);

struct Shared {
    policies: Cache<ReconcilePolicy>,
    namespaces: Cache<Namespace>,
    defaults: HashMap<Interface, Arc<Policy>>,
    versions: RwLock<HashMap<String, Arc<Version>>>,
    subscribers: RwLock<Vec<Queue>>,
}

impl Bindings {
    /// Compiles the default built-ins and starts loading policies, whose ConfigMaps are in `namespace`.
    pub async fn start(
        client: &Client,
        recorder: Recorder,
        runtime: Runtime,
        namespace: &str,
    ) -> Result<Self, LoadError> {
        let policies = Cache::<ReconcilePolicy>::watch(client, watcher::Config::default());
        let namespaces = Cache::<Namespace>::watch(client, watcher::Config::default());
        let config_maps = Cache::<ConfigMap>::watch_namespace(client, namespace);

        let loader = Loader::new(runtime);
        let mut defaults = HashMap::new();
        for interface in Interface::ALL {
            if let Some(plugin) = loader.builtin(interface.default_builtin()).await {
                defaults
                    .insert(interface, Arc::new(plugin?.configure("{}".into(), Limits::default()).await?));
            }
        }
        tokio::join!(policies.synced(), namespaces.synced(), config_maps.synced());

        let (versions, subscribers) = Default::default();
        let bindings = Self(Arc::new(Shared {
            policies: policies.clone(),
            namespaces,
            defaults,
            versions,
            subscribers,
        }));
        let queue = Queue::default();
        policies.on_change(queue.waker(|meta| Some(Key::of(meta))));
        let every_policy = queue.clone();
        config_maps.on_change(move |_| every_policy.wake_all());
        let listener = bindings.clone();
        bindings.0.namespaces.on_change(move |_| listener.namespace_changed());

        let (namespace, writer) = (namespace.into(), Writer::new(client.clone()));
        queue.start(PolicyController {
            bindings: bindings.clone(),
            loader,
            policies,
            config_maps,
            namespace,
            writer,
            recorder,
        });
        Ok(bindings)
    }

    /// Has `queue` wake all its resources whenever a winner may have changed.
    pub fn subscribe(&self, queue: &Queue) {
        self.0.subscribers.write().push(queue.clone());
    }

    pub(crate) fn wake_subscribers(&self) {
        self.0.subscribers.read().iter().for_each(Queue::wake_all);
    }

    fn namespace_changed(&self) {
        let selects_namespaces = |policy: &ReconcilePolicy| policy.spec.matching.namespace_selector.is_some();
        let is_relevant = |policy: &Arc<ReconcilePolicy>| {
            selects_namespaces(policy)
                || self.in_force(policy).is_some_and(|it| selects_namespaces(&it.resource))
        };
        if self.0.policies.in_namespace("").iter().any(is_relevant) {
            self.wake_subscribers();
        }
    }

    pub(crate) fn set_version(&self, name: &str, version: Option<Version>) {
        match version {
            Some(version) => self.0.versions.write().insert(name.into(), Arc::new(version)),
            None => self.0.versions.write().remove(name),
        };
        self.wake_subscribers();
    }

    /// The last version of this policy that loaded. A Shadow policy has none.
    pub(crate) fn in_force(&self, policy: &ReconcilePolicy) -> Option<Arc<Version>> {
        let version = self.0.versions.read().get(&policy.name_any()).cloned()?;
        (version.resource.uid() == policy.uid() && policy.spec.mode == Mode::Enforce).then_some(version)
    }

    /// Who decides `interface` for `resource`.
    pub fn choose<K: Object>(&self, resource: &K, interface: Interface) -> Choice {
        let namespace = resource.namespace().unwrap_or_default();
        let around = self.0.namespaces.get(&Key::new("", &namespace)).ok().flatten();
        let namespace_labels = around.as_ref().map(|namespace| namespace.labels());
        let target = Target {
            kind: &K::kind(&()),
            namespace: &namespace,
            labels: resource.labels(),
            namespace_labels,
        };

        // The cache, not what is loaded, says which policies exist: one that is still loading counts.
        let candidates = self.0.policies.in_namespace("").into_iter().filter_map(|latest| {
            let (resource, policy) = match self.in_force(&latest) {
                Some(version) if version.policy.plugin().interfaces().contains(&interface) => {
                    (Arc::clone(&version.resource), Some(Arc::clone(&version.policy)))
                }
                None if latest.spec.mode == Mode::Enforce && might_decide(&latest, interface) => {
                    (latest, None)
                }
                _ => return None,
            };
            match matches(&resource.spec.matching, &target) {
                Some(true) => Some(Winner { resource, policy }),
                Some(false) => None,
                None => Some(Winner { resource, policy: None }),
            }
        });
        // They come in order of name, and the first of equals is kept.
        let winner = candidates.min_by_key(|candidate| std::cmp::Reverse(candidate.resource.spec.priority));
        Choice { interface, winner, default: self.0.defaults.get(&interface).cloned() }
    }
}

/// Whether a policy with nothing loaded has to be assumed to decide `interface`. Its status lists
/// what its plugins have decided, as far as that is known.
fn might_decide(policy: &ReconcilePolicy, interface: Interface) -> bool {
    let known = policy.status.as_ref().map_or(&[][..], |status| &status.interfaces);
    known.is_empty() || known.iter().any(|name| name == interface.name())
}
