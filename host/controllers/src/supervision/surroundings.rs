//! What plugins are told about a pod beyond the pod itself.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::{Event, Node, PersistentVolumeClaim};
use kube::ResourceExt;
use trimtab_binding::{millis, pairs};
use trimtab_kube::pod::PodExt;
use trimtab_kube::{Error, Key, Writer};
use trimtab_policy::wit::pods as wit;

use super::Rollout;
use super::pods::{claim_names, condition, text};

const EVENTS_PER_OBJECT: usize = 10;

/// Gathered for unready pods only.
#[derive(Default)]
pub struct Surroundings {
    /// By the pod's uid.
    pub events: HashMap<String, Vec<wit::Event>>,
    pub claims: HashMap<String, wit::Claim>,
    pub nodes: HashMap<String, wit::Node>,
    pub refusals: Vec<wit::Refusal>,
}

impl Surroundings {
    pub async fn read(writer: &Writer, namespace: &str, rollout: &Rollout) -> Result<Self, Error> {
        let mut read = Self::default();
        for pod in rollout.pods.iter().map(|held| &held.pod).filter(|pod| !pod.is_ready()) {
            let uid = pod.uid().unwrap_or_default();
            read.events.insert(uid.clone(), events_of(writer, namespace, &uid).await?);
            for name in claim_names(pod) {
                read.claims.insert(name.into(), claim(writer, &Key::new(namespace, name)).await?);
            }
            if let Some(name) = pod.spec.as_ref().and_then(|spec| spec.node_name.as_ref())
                && !read.nodes.contains_key(name)
            {
                read.nodes.insert(name.clone(), node(writer, name).await?);
            }
        }
        if !rollout.lacking.is_empty() {
            let events: Vec<Event> = writer.fetch_where(namespace, "reason=FailedCreate").await?;
            read.refusals = refusals(&events, rollout);
        }
        Ok(read)
    }
}

fn refusals(events: &[Event], rollout: &Rollout) -> Vec<wit::Refusal> {
    let latest = |(component, workload): &(String, String)| {
        let is_about_it = |event: &&Event| {
            let name = event.involved_object.name.as_deref().unwrap_or_default();
            // A Deployment's refusals are recorded on its ReplicaSets.
            name == workload || name.rsplit_once('-').is_some_and(|(owner, _)| owner == workload)
        };
        let event =
            events.iter().filter(is_about_it).map(describe_event).max_by_key(|event| event.last_seen)?;
        let wit::Event { reason, message, last_seen: at, .. } = event;
        Some(wit::Refusal {
            component: component.clone(),
            revision: rollout.revision.clone(),
            reason,
            message,
            at,
        })
    };
    rollout.lacking.iter().filter_map(latest).collect()
}

fn describe_event(event: &Event) -> wit::Event {
    let series = event.series.as_ref();
    let first = event.first_timestamp.as_ref().map(|at| at.0).or(event.event_time.as_ref().map(|at| at.0));
    let last = series.and_then(|series| Some(series.last_observed_time.as_ref()?.0));
    let last = last.or(event.last_timestamp.as_ref().map(|at| at.0)).or(first);
    wit::Event {
        warning: event.type_.as_deref() == Some("Warning"),
        reason: text(&event.reason),
        message: text(&event.message),
        count: series.and_then(|series| series.count).or(event.count).unwrap_or(1).unsigned_abs(),
        first_seen: first.map_or(0, millis),
        last_seen: last.map_or(0, millis),
    }
}

async fn events_of(writer: &Writer, namespace: &str, uid: &str) -> Result<Vec<wit::Event>, Error> {
    let events: Vec<Event> = writer.fetch_where(namespace, &format!("involvedObject.uid={uid}")).await?;
    let mut events: Vec<_> = events.iter().map(describe_event).collect();
    events.sort_by_key(|event| event.last_seen);
    Ok(events.split_off(events.len().saturating_sub(EVENTS_PER_OBJECT)))
}

async fn claim(writer: &Writer, key: &Key) -> Result<wit::Claim, Error> {
    let claim = writer.fetch::<PersistentVolumeClaim>(key).await?.unwrap_or_default();
    let events = match claim.uid() {
        Some(uid) => events_of(writer, &key.namespace, &uid).await?,
        None => Vec::new(),
    };
    let status = claim.status.unwrap_or_default();
    let conditions = status.conditions.iter().flatten().map(|it| condition!(it)).collect();
    Ok(wit::Claim {
        name: key.name.clone(),
        phase: text(&status.phase),
        conditions,
        events,
        facts: Vec::new(),
    })
}

async fn node(writer: &Writer, name: &str) -> Result<wit::Node, Error> {
    let (node, otherwise) = match writer.fetch::<Node>(&Key::new("", name)).await {
        Ok(Some(node)) => (node, wit::NodeState::Unreachable),
        Ok(None) => (Node::default(), wit::NodeState::Gone),
        Err(error) if error.code() == Some(403) => (Node::default(), wit::NodeState::Unknown),
        Err(error) => return Err(error),
    };
    let labels = pairs(node.labels());
    let (spec, status) = (node.spec.unwrap_or_default(), node.status.unwrap_or_default());
    let conditions: Vec<_> = status.conditions.iter().flatten().map(|it| condition!(it)).collect();
    let state = match conditions.iter().find(|it| it.kind == "Ready").map(|ready| ready.status) {
        Some(wit::Truth::Yes) => wit::NodeState::Ready,
        Some(wit::Truth::No) => wit::NodeState::NotReady,
        _ => otherwise,
    };
    let taints = spec.taints.into_iter().flatten().map(|it| wit::Taint {
        value: text(&it.value),
        key: it.key,
        effect: it.effect,
    });
    let cordoned = spec.unschedulable.unwrap_or_default();
    Ok(wit::Node {
        name: name.into(),
        state,
        cordoned,
        labels,
        taints: taints.collect(),
        conditions,
        facts: Vec::new(),
    })
}
