//! Every request that Trimtab makes to the API server, watches and events aside.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::api::{
    DeleteParams, GetParams, ListParams, ObjectList, ObjectMeta, Patch, PatchParams, PostParams,
    Preconditions,
};
use kube::core::{Request, request};
use kube::{Client, ResourceExt};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use crate::{Cache, Conditions, Error, Key, Malformed, Object, fingerprint, to_json};

const FIELD_MANAGER: &str = "trimtab";
/// What was last applied, so that a field which is no longer wanted counts as a change.
const APPLIED: &str = "trimtab.dev/applied";
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
const TIMEOUT: Duration = Duration::from_secs(20);

/// What an apply did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Created,
    Updated,
    None,
}

#[derive(Clone)]
pub struct Writer(Client);

pub fn is_controlled_by(child: &ObjectMeta, owner: &ObjectMeta) -> bool {
    controller_of(child).is_some_and(|controller| Some(&controller.uid) == owner.uid.as_ref())
}

fn controller_of(child: &ObjectMeta) -> Option<&OwnerReference> {
    child.owner_references.iter().flatten().find(|owner| owner.controller == Some(true))
}

impl Writer {
    pub fn new(client: Client) -> Self {
        Self(client)
    }

    async fn send<K: Object, T: DeserializeOwned>(
        &self,
        verb: &'static str,
        key: &Key,
        build: impl FnOnce(Request) -> Result<http::Request<Vec<u8>>, request::Error>,
    ) -> Result<T, Error> {
        let namespace = Some(key.namespace.as_str()).filter(|namespace| !namespace.is_empty());
        let request = build(Request::new(K::url_path(&(), namespace))).map_err(kube::Error::BuildRequest);
        let (kind, key) = (K::kind(&()).into(), key.clone());
        match tokio::time::timeout(TIMEOUT, async { self.0.request(request?).await }).await {
            Ok(outcome) => {
                outcome.map_err(|cause| Error::Request { verb, kind, key, cause: Box::new(cause) })
            }
            Err(_) => Err(Error::Timeout { verb, kind, key }),
        }
    }

    /// Reads an object from the API server rather than from a cache.
    pub async fn fetch<K: Object>(&self, key: &Key) -> Result<Option<K>, Error> {
        match self.send::<K, K>("read", key, |request| request.get(&key.name, &GetParams::default())).await {
            Err(error) if error.code() == Some(404) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Lists a namespace's objects that match a field selector, from the API server.
    pub async fn fetch_where<K: Object>(&self, namespace: &str, fields: &str) -> Result<Vec<K>, Error> {
        let list = |request: Request| request.list(&ListParams::default().fields(fields));
        Ok(self.send::<K, ObjectList<K>>("list", &Key::new(namespace, fields), list).await?.items)
    }

    /// The object that has `desired`'s name, provided that `desired`'s owner may write it.
    ///
    /// An ownerless one is adopted if it has the same `managed-by` label, as after an orphaning delete.
    pub async fn claim<K: Object>(&self, cache: &Cache<K>, desired: &K) -> Result<Option<Arc<K>>, Error> {
        let key = Key::of(desired.meta());
        let live = match cache.get(&key)? {
            Some(live) => live,
            // The cache holds only Trimtab's own objects, so a stranger's would not be in it.
            None => match self.fetch(&key).await? {
                Some(live) => Arc::new(live),
                None => return Ok(None),
            },
        };
        let is_ours = match controller_of(live.meta()) {
            Some(actual) => controller_of(desired.meta()).is_some_and(|wanted| wanted.uid == actual.uid),
            None => live.labels().get(MANAGED_BY) == desired.labels().get(MANAGED_BY),
        };
        if is_ours { Ok(Some(live)) } else { Err(Error::Foreign { kind: K::kind(&()).into(), key }) }
    }

    /// Makes a child match `desired` by server-side apply. Nothing is sent if it already does.
    pub async fn apply<K: Object>(&self, cache: &Cache<K>, mut desired: K) -> Result<Change, Error> {
        let live = self.claim(cache, &desired).await?;
        let applied = fingerprint(&desired);
        desired.annotations_mut().insert(APPLIED.into(), applied);
        let (key, body) = (Key::of(desired.meta()), to_json(&desired));
        if live.as_ref().is_some_and(|live| contains(&to_json(&**live), &body)) {
            return Ok(Change::None);
        }
        let params = PatchParams::apply(FIELD_MANAGER).force();
        let apply = |request: Request| request.patch(&key.name, &params, &Patch::Apply(&body));
        cache.remember(self.send::<K, K>("apply", &key, apply).await?);
        Ok(if live.is_some() { Change::Updated } else { Change::Created })
    }

    /// For what must never be overwritten, such as generated passwords.
    pub async fn create<K: Object>(&self, cache: &Cache<K>, object: &K) -> Result<Arc<K>, Error> {
        let params = PostParams { field_manager: Some(FIELD_MANAGER.into()), ..PostParams::default() };
        let create = |request: Request| request.create(&params, to_json(object).to_string().into());
        Ok(cache.remember(self.send::<K, K>("create", &Key::of(object.meta()), create).await?))
    }

    /// Merges `patch` into an object, provided that the object has not changed since it was read.
    pub async fn patch<K: Object>(
        &self,
        cache: &Cache<K>,
        object: &K,
        mut patch: Value,
    ) -> Result<Arc<K>, Error> {
        patch["metadata"]["resourceVersion"] = json!(object.resource_version());
        let params = PatchParams { field_manager: Some(FIELD_MANAGER.into()), ..PatchParams::default() };
        let key = Key::of(object.meta());
        let merge = |request: Request| request.patch(&key.name, &params, &Patch::Merge(&patch));
        Ok(cache.remember(self.send::<K, K>("patch", &key, merge).await?))
    }

    /// Adds or removes a finalizer, if that is a change.
    pub async fn set_finalizer<K: Object>(
        &self,
        cache: &Cache<K>,
        object: &K,
        name: &str,
        wanted: bool,
    ) -> Result<(), Error> {
        if object.finalizers().iter().any(|held| held == name) != wanted {
            let others = object.finalizers().iter().map(String::as_str).filter(|&held| held != name);
            let finalizers: Vec<_> = others.chain(wanted.then_some(name)).collect();
            unless_gone(self.patch(cache, object, json!({"metadata": {"finalizers": finalizers}})).await)?;
        }
        Ok(())
    }

    /// Deletes this very object, never a successor of the same name. Says whether it did.
    pub async fn delete<K: Object>(&self, object: &K) -> Result<bool, Error> {
        if object.meta().deletion_timestamp.is_some() {
            return Ok(false);
        }
        let params = DeleteParams::background()
            .preconditions(Preconditions { uid: object.uid(), resource_version: None });
        let key = Key::of(object.meta());
        match self.send::<K, IgnoredAny>("delete", &key, |request| request.delete(&key.name, &params)).await {
            Err(error) if matches!(error.code(), Some(404 | 409)) => Ok(false),
            outcome => outcome.map(|_| true),
        }
    }

    /// Replaces an object's status, if it differs from `before`.
    pub async fn set_status<K: Object, S: Serialize + PartialEq>(
        &self,
        cache: &Cache<K>,
        object: &K,
        before: Option<&S>,
        status: S,
    ) -> Result<(), Error> {
        if before != Some(&status) {
            let written = self.replace_status::<K, K>(object.meta(), to_json(&status)).await;
            unless_gone(written.map(|object| cache.remember(object)))?;
        }
        Ok(())
    }

    /// The resource that a pass is for. A malformed one is told so in its `Ready` condition, and
    /// then counts as absent until it is edited.
    pub async fn subject<K: Object>(&self, cache: &Cache<K>, key: &Key) -> Result<Option<Arc<K>>, Error> {
        match cache.get(key) {
            Err(Error::Malformed(malformed)) => self.report_malformed::<K>(&malformed).await.map(|()| None),
            outcome => outcome,
        }
    }

    async fn report_malformed<K: Object>(&self, malformed: &Malformed) -> Result<(), Error> {
        let before: Vec<_> = crate::from_json(&malformed.status["conditions"]).unwrap_or_default();
        let mut conditions = Conditions::new(&malformed.metadata, &before);
        conditions.set("Ready", false, "InvalidSpec", &malformed.cause);
        let conditions = conditions.into_vec();
        if conditions != before {
            let status =
                json!({"observedGeneration": malformed.metadata.generation, "conditions": conditions});
            self.replace_status::<K, IgnoredAny>(&malformed.metadata, status).await?;
        }
        Ok(())
    }

    async fn replace_status<K: Object, T: DeserializeOwned>(
        &self,
        meta: &ObjectMeta,
        status: Value,
    ) -> Result<T, Error> {
        let operations = json!([
            {"op": "test", "path": "/metadata/uid", "value": meta.uid},
            {"op": "add", "path": "/status", "value": status},
        ]);
        let patch = Patch::<()>::Json(serde_json::from_value(operations).expect("this is a JSON Patch"));
        let params = PatchParams { field_manager: Some(FIELD_MANAGER.into()), ..PatchParams::default() };
        let key = Key::of(meta);
        let replace = |request: Request| request.patch_subresource("status", &key.name, &params, &patch);
        self.send::<K, T>("write the status of", &key, replace).await
    }
}

/// An object that was deleted meanwhile needs no write, and its watch event is on the way.
fn unless_gone<T>(outcome: Result<T, Error>) -> Result<(), Error> {
    match outcome {
        Err(error) if error.code() != Some(404) => Err(error),
        _ => Ok(()),
    }
}

/// Whether `live` has everything in `wanted`. The server adds defaults and drops empty values.
fn contains(live: &Value, wanted: &Value) -> bool {
    match (live, wanted) {
        (_, Value::Object(fields)) => fields.iter().all(|(name, wanted)| contains(&live[name], wanted)),
        (Value::Array(live), Value::Array(wanted)) => {
            live.len() == wanted.len() && live.iter().zip(wanted).all(|(live, wanted)| contains(live, wanted))
        }
        (Value::Null, Value::Array(wanted)) => wanted.is_empty(),
        _ => live == wanted,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_servers_defaults_are_no_drift_but_a_changed_or_missing_value_is() {
        let wanted = json!({"labels": {}, "hosts": [], "ports": [{"port": 1}]});
        assert!(contains(&json!({"ports": [{"port": 1, "protocol": "TCP"}], "type": "x"}), &wanted));
        assert!(!contains(&json!({"ports": [{"port": 2}]}), &wanted));
        assert!(!contains(&json!({"ports": [{"port": 1}, {"port": 2}]}), &wanted));
        assert!(!contains(&json!({}), &wanted));
    }
}
