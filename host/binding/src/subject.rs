//! A resource as plugins see it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kube::ResourceExt;
use trimtab_kube::Object;
use trimtab_policy::wit::common::{self, Context, Pair, Subject};

/// It holds the whole manifest, env values included.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub fn context<K: Object>(resource: &K, now: Timestamp) -> Context {
    let subject = Subject {
        kind: K::kind(&()).into(),
        namespace: resource.namespace().unwrap_or_default(),
        name: resource.name_any(),
        generation: resource.meta().generation.unwrap_or_default().unsigned_abs(),
        labels: pairs(resource.labels()),
        annotations: pairs(resource.annotations()),
    };
    Context { subject, now: millis(now), facts: Vec::new() }
}

pub fn pairs(map: &BTreeMap<String, String>) -> Vec<Pair> {
    // kapp keeps a copy of the manifest too.
    let shown = map.iter().filter(|(key, _)| !matches!(key.as_str(), LAST_APPLIED | "kapp.k14s.io/original"));
    shown.map(|(key, value)| Pair { key: key.clone(), value: value.clone() }).collect()
}

pub fn millis(time: Timestamp) -> common::Timestamp {
    time.as_millisecond().try_into().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::apps::v1::Deployment;

    use super::*;

    #[test]
    fn plugins_do_not_see_the_last_applied_manifest() {
        let mut resource = Deployment::default();
        resource
            .annotations_mut()
            .extend([(LAST_APPLIED.into(), "secret".into()), ("team".into(), "a".into())]);
        let subject = context(&resource, Timestamp::UNIX_EPOCH).subject;
        assert_eq!(subject.annotations, [Pair { key: "team".into(), value: "a".into() }]);
    }
}
