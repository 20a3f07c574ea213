//! Kubernetes events. They are sent in the background, so a pass neither waits nor fails for one.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use tokio::sync::mpsc;

use crate::Object;

const BACKLOG: usize = 1024;
const MAX_MESSAGE_BYTES: usize = 1024;
const TIMEOUT: Duration = Duration::from_secs(10);
/// The same words about the same object are not repeated within this time.
const QUIET: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Recorder(mpsc::Sender<Event>);

/// The events of one object.
pub struct Events {
    sender: mpsc::Sender<Event>,
    about: ObjectReference,
}

impl Recorder {
    pub fn start(client: Client) -> Self {
        let (sender, receiver) = mpsc::channel(BACKLOG);
        tokio::spawn(publish(client, receiver));
        Self(sender)
    }

    pub fn about<K: Object>(&self, object: &K) -> Events {
        Events { sender: self.0.clone(), about: object.object_ref(&()) }
    }
}

impl Events {
    pub fn normal(&self, reason: &str, message: impl AsRef<str>) {
        self.send("Normal", reason, message.as_ref());
    }

    pub fn warning(&self, reason: &str, message: impl AsRef<str>) {
        self.send("Warning", reason, message.as_ref());
    }

    fn send(&self, severity: &str, reason: &str, message: &str) {
        let now = Timestamp::now();
        let name = self.about.name.as_deref().unwrap_or_default();
        let event = Event {
            metadata: ObjectMeta {
                name: Some(format!(
                    "{}.{:x}",
                    name[..name.len().min(200)].trim_end_matches(['-', '.']),
                    now.as_nanosecond()
                )),
                namespace: Some(self.about.namespace.clone().unwrap_or_else(|| "default".into())),
                ..ObjectMeta::default()
            },
            involved_object: self.about.clone(),
            type_: Some(severity.into()),
            reason: Some(reason.into()),
            message: Some(crate::clip(message, MAX_MESSAGE_BYTES)),
            source: Some(EventSource { component: Some("trimtab".into()), host: None }),
            first_timestamp: Some(Time(now)),
            last_timestamp: Some(Time(now)),
            count: Some(1),
            ..Event::default()
        };
        if self.sender.try_send(event).is_err() {
            tracing::warn!(reason, message, "an event was dropped because too many are waiting");
        }
    }
}

async fn publish(client: Client, mut events: mpsc::Receiver<Event>) {
    let mut said = HashMap::new();
    let mut swept = Instant::now();
    while let Some(event) = events.recv().await {
        if swept.elapsed() > QUIET {
            said.retain(|_, at: &mut Instant| at.elapsed() < QUIET);
            swept = Instant::now();
        }
        let about = &event.involved_object;
        let words = (about.uid.clone(), event.reason.clone(), event.message.clone());
        if said.get(&words).is_some_and(|at| at.elapsed() < QUIET) {
            continue;
        }
        let namespace = event.metadata.namespace.as_deref().unwrap_or_default();
        tracing::info!(
            kind = about.kind,
            namespace,
            name = about.name,
            reason = event.reason,
            "{}",
            words.2.as_deref().unwrap_or_default()
        );
        let api = Api::<Event>::namespaced(client.clone(), namespace);
        match tokio::time::timeout(TIMEOUT, api.create(&PostParams::default(), &event)).await {
            Ok(Ok(_)) => drop(said.insert(words, Instant::now())),
            outcome => tracing::debug!(?outcome, "an event could not be recorded"),
        }
    }
}
