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
/// Per object within that time. A plugin can put the time of day into its errors.
const WARNINGS_PER_REASON: usize = 20;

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

/// What was said lately, by object and reason.
#[derive(Default)]
struct Said(HashMap<(Text, Text), Vec<(Text, Instant)>>);

type Text = Option<String>;

impl Said {
    fn admits(&mut self, event: &Event) -> bool {
        let lately = self.0.entry((event.involved_object.uid.clone(), event.reason.clone())).or_default();
        lately.retain(|(_, at)| at.elapsed() < QUIET);
        let is_flood = event.type_.as_deref() == Some("Warning") && lately.len() >= WARNINGS_PER_REASON;
        let is_new = !is_flood && lately.iter().all(|(message, _)| *message != event.message);
        lately.extend(is_new.then(|| (event.message.clone(), Instant::now())));
        is_new
    }
}

async fn publish(client: Client, mut events: mpsc::Receiver<Event>) {
    let (mut said, mut swept) = (Said::default(), Instant::now());
    while let Some(event) = events.recv().await {
        if swept.elapsed() > QUIET {
            said.0.retain(|_, lately| lately.last().is_some_and(|(_, at)| at.elapsed() < QUIET));
            swept = Instant::now();
        }
        if !said.admits(&event) {
            continue;
        }
        let (about, message) = (&event.involved_object, event.message.as_deref().unwrap_or_default());
        let namespace = event.metadata.namespace.as_deref().unwrap_or_default();
        tracing::info!(kind = about.kind, namespace, name = about.name, reason = event.reason, "{message}");
        let api = Api::<Event>::namespaced(client.clone(), namespace);
        let outcome = tokio::time::timeout(TIMEOUT, api.create(&PostParams::default(), &event)).await;
        if !matches!(outcome, Ok(Ok(_))) {
            tracing::debug!(?outcome, "an event could not be recorded");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_the_same_words_nor_a_flood_of_different_warnings_gets_through() {
        let mut said = Said::default();
        let mut admitted = |severity: &str, distinct: usize| {
            let event = |number: usize| Event {
                type_: Some(severity.into()),
                reason: Some(severity.into()),
                message: Some((number % distinct).to_string()),
                ..Event::default()
            };
            (0..100).filter(|&number| said.admits(&event(number))).count()
        };
        assert_eq!((admitted("Normal", 50), admitted("Warning", 100)), (50, WARNINGS_PER_REASON));
    }
}
