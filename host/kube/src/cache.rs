//! A watched set of objects that also shows the operator's own writes at once.
//!
//! kube's reflector lags behind a write, so the next pass would act on what it has already
//! changed. Here each write's result is stored too, and resource versions keep the two in order.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::sync::Arc;

use futures::StreamExt;
use kube::api::ObjectMeta;
use kube::core::NamespaceResourceScope;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client, Resource};
use parking_lot::{Mutex, RwLock};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use tokio::sync::SetOnce;

use crate::{Error, Key, fingerprint, from_json};

/// A kind that can be cached and written.
pub trait Object:
    Resource<DynamicType = ()> + Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static
{
}

impl<K> Object for K where
    K: Resource<DynamicType = ()> + Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static
{
}

/// An object that its CRD let through but that does not fit its Rust type.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{kind} {} is malformed: {cause}", .metadata.name.as_deref().unwrap_or_default())]
pub struct Malformed {
    pub kind: String,
    pub metadata: ObjectMeta,
    pub cause: String,
    pub status: serde_json::Value,
}

/// Keeps one bad object from failing the list or the watch that it arrives in.
#[derive(Clone, Debug)]
struct Entry<K>(Result<Arc<K>, Arc<Malformed>>);

impl<'de, K: Object> Deserialize<'de> for Entry<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut json = serde_json::Value::deserialize(deserializer)?;
        if let Some(metadata) = json.get_mut("metadata").and_then(|metadata| metadata.as_object_mut()) {
            metadata.remove("managedFields");
        }
        Ok(Self(match from_json(&json) {
            Ok(object) => Ok(Arc::new(object)),
            Err(cause) => Err(Arc::new(Malformed {
                kind: K::kind(&()).into(),
                metadata: from_json(&json["metadata"]).map_err(serde::de::Error::custom)?,
                status: json["status"].clone(),
                cause,
            })),
        }))
    }
}

impl<K: Object> Resource for Entry<K> {
    type DynamicType = ();
    type Scope = K::Scope;

    fn kind(_: &()) -> Cow<'_, str> {
        K::kind(&())
    }

    fn group(_: &()) -> Cow<'_, str> {
        K::group(&())
    }

    fn version(_: &()) -> Cow<'_, str> {
        K::version(&())
    }

    fn plural(_: &()) -> Cow<'_, str> {
        K::plural(&())
    }

    fn meta(&self) -> &ObjectMeta {
        self.0.as_ref().map_or_else(|malformed| &malformed.metadata, |object| object.meta())
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        match &mut self.0 {
            Ok(object) => Arc::make_mut(object).meta_mut(),
            Err(malformed) => &mut Arc::make_mut(malformed).metadata,
        }
    }
}

fn version(meta: &ObjectMeta) -> u128 {
    meta.resource_version.as_deref().and_then(|version| version.parse().ok()).unwrap_or_default()
}

type Listener = Box<dyn Fn(&ObjectMeta) + Send + Sync>;

/// The objects of one kind. Clones share them.
#[derive(Clone)]
pub struct Cache<K>(Arc<Shared<K>>);

struct Shared<K> {
    contents: RwLock<Contents<K>>,
    listeners: RwLock<Vec<Listener>>,
    synced: SetOnce<()>,
}

struct Contents<K> {
    objects: BTreeMap<Key, Entry<K>>,
    /// The newest resource version that the watch has delivered.
    watched: u128,
}

impl<K: Object> Default for Cache<K> {
    fn default() -> Self {
        let contents = RwLock::new(Contents { objects: BTreeMap::new(), watched: 0 });
        Self(Arc::new(Shared { contents, listeners: RwLock::default(), synced: SetOnce::new() }))
    }
}

impl<K: Object> Cache<K> {
    /// Starts watching the objects that `config` selects, in all namespaces.
    pub fn watch(client: &Client, config: watcher::Config) -> Self {
        let cache = Self::default();
        tokio::spawn(cache.clone().follow(Api::all(client.clone()), config));
        cache
    }

    /// Starts watching all objects of one namespace.
    pub fn watch_namespace(client: &Client, namespace: &str) -> Self
    where
        K: Resource<Scope = NamespaceResourceScope>,
    {
        let cache = Self::default();
        tokio::spawn(
            cache.clone().follow(Api::namespaced(client.clone(), namespace), watcher::Config::default()),
        );
        cache
    }

    async fn follow(self, api: Api<Entry<K>>, config: watcher::Config) {
        let mut events = watcher::watcher(api, config).default_backoff().boxed();
        let mut listing = BTreeMap::new();
        while let Some(event) = events.next().await {
            match event {
                Ok(event) => self.absorb(event, &mut listing),
                Err(error) => {
                    tracing::warn!(kind = %K::kind(&()), %error, "a watch failed and will be retried")
                }
            }
        }
    }

    fn absorb(&self, event: Event<Entry<K>>, listing: &mut BTreeMap<Key, Entry<K>>) {
        match event {
            Event::Init => listing.clear(),
            Event::InitApply(entry) => drop(listing.insert(Key::of(entry.meta()), entry)),
            Event::InitDone => {
                let listed = std::mem::take(listing);
                let before = {
                    let mut contents = self.0.contents.write();
                    contents.watched =
                        listed.values().map(|entry| version(entry.meta())).max().unwrap_or_default();
                    std::mem::replace(&mut contents.objects, listed.clone())
                };
                self.0.synced.set(()).ok();
                before.values().chain(listed.values()).for_each(|entry| self.notify(entry.meta()));
            }
            Event::Apply(entry) => self.absorb_change(entry, true),
            Event::Delete(entry) => self.absorb_change(entry, false),
        }
    }

    fn absorb_change(&self, entry: Entry<K>, exists: bool) {
        {
            let (key, mut contents) = (Key::of(entry.meta()), self.0.contents.write());
            contents.watched = version(entry.meta());
            if contents.objects.get(&key).is_none_or(|held| version(held.meta()) <= contents.watched) {
                if exists {
                    contents.objects.insert(key, entry.clone())
                } else {
                    contents.objects.remove(&key)
                };
            }
        }
        self.notify(entry.meta());
    }

    fn notify(&self, meta: &ObjectMeta) {
        self.0.listeners.read().iter().for_each(|listener| listener(meta));
    }

    /// Stores the result of a write, unless the watch is past it and so knows better.
    pub(crate) fn remember(&self, mut object: K) -> Arc<K> {
        object.meta_mut().managed_fields = None;
        let (object, mut contents) = (Arc::new(object), self.0.contents.write());
        let key = Key::of(object.meta());
        let newest = contents.objects.get(&key).map_or(0, |held| version(held.meta())).max(contents.watched);
        if version(object.meta()) > newest {
            contents.objects.insert(key, Entry(Ok(Arc::clone(&object))));
        }
        object
    }

    /// Calls `listener` for every object now, and then for each that changes or goes.
    pub fn on_change(&self, listener: impl Fn(&ObjectMeta) + Send + Sync + 'static) {
        let mut listeners = self.0.listeners.write();
        let present: Vec<_> = self.0.contents.read().objects.values().cloned().collect();
        present.iter().for_each(|entry| listener(entry.meta()));
        listeners.push(Box::new(listener));
    }

    /// The same, but not for a change of status alone, which is the listener's own doing.
    pub fn on_edit(&self, listener: impl Fn(&ObjectMeta) + Send + Sync + 'static) {
        let (cache, heard) = (self.clone(), Mutex::new(HashMap::new()));
        self.on_change(move |meta| {
            let (key, mut heard) = (Key::of(meta), heard.lock());
            let edition = fingerprint(&(&meta.uid, meta.generation, &meta.labels, &meta.annotations));
            let is_present = cache.0.contents.read().objects.contains_key(&key);
            let before = if is_present { heard.insert(key, edition.clone()) } else { heard.remove(&key) };
            if !is_present || before != Some(edition) {
                listener(meta);
            }
        });
    }

    /// Resolves once the first list has arrived. Before that, absence means nothing.
    pub async fn synced(&self) {
        self.0.synced.wait().await;
    }

    pub fn get(&self, key: &Key) -> Result<Option<Arc<K>>, Error> {
        Ok(self.0.contents.read().objects.get(key).map(|entry| entry.0.clone()).transpose()?)
    }

    /// The objects in `prefix`'s namespace whose names start with its name, and that have `label`.
    pub fn labelled(&self, prefix: &Key, (label, value): (&str, &str)) -> Result<Vec<Arc<K>>, Error> {
        let has_label = |entry: &Entry<K>| {
            entry.meta().labels.as_ref().and_then(|all| all.get(label)).is_some_and(|is| is == value)
        };
        Ok(self.scan(prefix).into_iter().filter(has_label).map(|entry| entry.0).collect::<Result<_, _>>()?)
    }

    /// The well-formed objects of one namespace; of a cluster-scoped kind, those of namespace "".
    pub fn in_namespace(&self, namespace: &str) -> Vec<Arc<K>> {
        self.scan(&Key::new(namespace, "")).into_iter().filter_map(|entry| entry.0.ok()).collect()
    }

    fn scan(&self, prefix: &Key) -> Vec<Entry<K>> {
        let is_within = |key: &Key| key.namespace == prefix.namespace && key.name.starts_with(&prefix.name);
        let contents = self.0.contents.read();
        contents
            .objects
            .range(prefix..)
            .take_while(|(key, _)| is_within(key))
            .map(|(_, entry)| entry.clone())
            .collect()
    }

    pub fn keys(&self) -> Vec<Key> {
        self.0.contents.read().objects.keys().cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::ConfigMap;
    use serde_json::json;

    use super::*;

    fn json(name: &str, version: u32) -> serde_json::Value {
        json!({"metadata": {"namespace": "n", "name": name, "resourceVersion": version.to_string(), "labels": {"a": "b"}}})
    }

    fn entry(name: &str, version: u32) -> Entry<ConfigMap> {
        from_json(&json(name, version)).unwrap()
    }

    fn cache_after(events: impl IntoIterator<Item = Event<Entry<ConfigMap>>>) -> Cache<ConfigMap> {
        let (cache, mut listing) = (Cache::default(), BTreeMap::new());
        events.into_iter().for_each(|event| cache.absorb(event, &mut listing));
        cache
    }

    fn held(cache: &Cache<ConfigMap>, name: &str) -> Option<u128> {
        cache.get(&Key::new("n", name)).unwrap().map(|object| version(&object.metadata))
    }

    #[test]
    fn a_lagging_watch_does_not_undo_a_write() {
        let cache = cache_after([]);
        cache.remember(from_json(&json("a", 7)).unwrap());
        cache.absorb_change(entry("a", 5), true);
        cache.absorb_change(entry("a", 6), false);
        assert_eq!(held(&cache, "a"), Some(7));
    }

    #[test]
    fn a_slow_reply_does_not_bring_back_a_deleted_object() {
        let cache = cache_after([Event::Apply(entry("a", 7)), Event::Delete(entry("a", 8))]);
        cache.remember(from_json(&json("a", 7)).unwrap());
        assert_eq!(held(&cache, "a"), None);
    }

    #[test]
    fn a_new_list_drops_and_announces_what_went_unseen() {
        let cache = cache_after([Event::Apply(entry("gone", 1))]);
        let heard = Arc::new(RwLock::new(Vec::new()));
        let hearing = Arc::clone(&heard);
        cache.on_change(move |meta| hearing.write().push(Key::of(meta).name));
        cache.absorb(Event::InitDone, &mut BTreeMap::from([(Key::new("n", "new"), entry("new", 3))]));
        assert_eq!((held(&cache, "gone"), held(&cache, "new")), (None, Some(3)));
        assert_eq!(*heard.read(), ["gone", "gone", "new"]);
    }

    #[test]
    fn an_edit_is_a_new_generation_or_a_deletion_but_not_a_new_version() {
        let cache = cache_after([Event::Apply(entry("a", 1))]);
        let heard = Arc::new(RwLock::new(Vec::new()));
        let hearing = Arc::clone(&heard);
        cache.on_edit(move |meta| hearing.write().push(version(meta)));
        cache.absorb_change(entry("a", 2), true);
        for (version, exists) in [(3, true), (4, false)] {
            let mut edited = entry("a", version);
            edited.meta_mut().generation = Some(2);
            cache.absorb_change(edited, exists);
        }
        assert_eq!(*heard.read(), [1, 3, 4]);
    }

    #[test]
    fn a_malformed_object_is_an_error_that_names_the_field_and_fails_alone() {
        let mut bad = json("bad", 1);
        bad["data"] = json!({"key": 5});
        let cache = cache_after([Event::Apply(from_json(&bad).unwrap()), Event::Apply(entry("good", 2))]);
        let error = cache.get(&Key::new("n", "bad")).unwrap_err().to_string();
        assert!(error.starts_with("ConfigMap bad is malformed: data.key: invalid type"), "{error}");
        assert!(cache.labelled(&Key::new("n", ""), ("a", "b")).is_err());
        assert_eq!(cache.labelled(&Key::new("n", "g"), ("a", "b")).unwrap().len(), 1);
    }
}
