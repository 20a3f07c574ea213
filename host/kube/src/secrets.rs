//! Users' Secrets: read when a resource names one, and again only when it has changed.
//!
//! The watch sees metadata alone and keeps nothing, so no Secret is held that nobody asked for.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};

use futures::StreamExt;
use k8s_openapi::api::core::v1::Secret;
use kube::core::PartialObjectMeta;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client};
use parking_lot::Mutex;

use crate::{Error, Key, Queue, Writer};

#[derive(Clone)]
pub struct Secrets {
    writer: Writer,
    readers: Arc<Mutex<HashMap<Key, Vec<Weak<Reading>>>>>,
}

/// The Secrets that one resource has read. Dropping it ends the resource's interest in them.
#[derive(Default)]
pub struct SecretMemory(HashMap<String, (Arc<Reading>, Option<Arc<Secret>>)>);

struct Reading {
    queue: Queue,
    reader: Key,
    outdated: OnceLock<()>,
}

impl Secrets {
    pub fn watch(client: &Client) -> Self {
        let secrets = Self { writer: Writer::new(client.clone()), readers: Arc::default() };
        tokio::spawn(secrets.clone().follow(Api::all(client.clone())));
        secrets
    }

    async fn follow(self, api: Api<PartialObjectMeta<Secret>>) {
        let mut events = watcher::watcher(api, watcher::Config::default()).default_backoff().boxed();
        while let Some(event) = events.next().await {
            let readings = match event {
                Ok(Event::Apply(secret) | Event::Delete(secret)) => {
                    self.readers.lock().remove(&Key::of(&secret.metadata)).unwrap_or_default()
                }
                // Anything may have changed while the watch was down.
                Ok(Event::InitDone) => {
                    self.readers.lock().drain().flat_map(|(_, readings)| readings).collect()
                }
                Ok(Event::Init | Event::InitApply(_)) => continue,
                Err(error) => {
                    tracing::warn!(kind = "Secret", %error, "a watch failed and will be retried");
                    continue;
                }
            };
            for reading in readings.iter().filter_map(Weak::upgrade) {
                reading.outdated.set(()).ok();
                reading.queue.wake(reading.reader.clone());
            }
        }
    }

    /// A Secret in `reader`'s namespace. `queue` wakes `reader` when it appears, changes or goes.
    pub async fn read(
        &self,
        name: &str,
        (queue, reader): (&Queue, &Key),
        memory: &mut SecretMemory,
    ) -> Result<Option<Arc<Secret>>, Error> {
        if let Some((_, secret)) = memory.0.get(name).filter(|(reading, _)| reading.outdated.get().is_none())
        {
            return Ok(secret.clone());
        }
        // A name such as `../x` would become part of the request's path.
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
            || name.starts_with('.')
        {
            return Ok(None);
        }
        // Registered before the read, so that no change falls between the two.
        let key = reader.sibling(name);
        let reading =
            Arc::new(Reading { queue: queue.clone(), reader: reader.clone(), outdated: OnceLock::new() });
        {
            let mut readers = self.readers.lock();
            let readings = readers.entry(key.clone()).or_default();
            readings.retain(|reading| reading.strong_count() > 0);
            readings.push(Arc::downgrade(&reading));
        }
        let secret = self.writer.fetch(&key).await?.map(Arc::new);
        memory.0.insert(name.into(), (reading, secret.clone()));
        Ok(secret)
    }
}
