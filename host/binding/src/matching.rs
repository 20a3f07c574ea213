//! Whether a policy is for a resource.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use trimtab_api::policy::Match;
use trimtab_policy::Interface;
use trimtab_policy::Interface::{FailureClassification, RolloutTimeout, SlotPlanning, Surge};

type Labels = BTreeMap<String, String>;

/// The kinds that a policy may name, and the decisions that each has.
const KINDS: [(&str, &[Interface]); 5] = [
    ("Deployment", &[RolloutTimeout, FailureClassification]),
    ("DynamoGraphDeployment", &[RolloutTimeout, FailureClassification, Surge]),
    ("EmbeddingServer", &[RolloutTimeout, FailureClassification]),
    ("LlamaDeployment", &[RolloutTimeout, FailureClassification]),
    ("ValkeyCluster", &[RolloutTimeout, FailureClassification, SlotPlanning]),
];

pub struct Target<'a> {
    pub kind: &'a str,
    pub namespace: &'a str,
    pub labels: &'a Labels,
    /// None for the moment in which a new namespace has not reached the cache.
    pub namespace_labels: Option<&'a Labels>,
}

/// None if that cannot be told, which callers must treat as neither yes nor no.
pub fn matches(rule: &Match, target: &Target) -> Option<bool> {
    let listed =
        |list: &[String], name: &str| Some(list.is_empty() || list.iter().any(|entry| entry == name));
    let selected = |selector: &Option<LabelSelector>, labels: Option<&Labels>| match selector {
        Some(selector) => Some(Selector::try_from(selector.clone()).ok()?.matches(labels?)),
        None => Some(true),
    };
    let parts = [
        // A misspelt kind may have been meant for this one.
        listed(&rule.kinds, target.kind).filter(|&is_listed| is_listed || unknown_kind(rule).is_none()),
        listed(&rule.namespaces, target.namespace),
        selected(&rule.namespace_selector, target.namespace_labels),
        selected(&rule.selector, Some(target.labels)),
    ];
    if parts.contains(&Some(false)) { Some(false) } else { (!parts.contains(&None)).then_some(true) }
}

fn unknown_kind(rule: &Match) -> Option<usize> {
    rule.kinds.iter().position(|kind| KINDS.iter().all(|(known, _)| known != kind))
}

/// Names the field of a rule that could never work as meant.
pub fn validate(rule: &Match) -> Result<(), String> {
    if let Some(index) = unknown_kind(rule) {
        let known = KINDS.map(|(kind, _)| kind).join(", ");
        return Err(format!("match.kinds[{index}]: {:?} is not one of {known}", rule.kinds[index]));
    }
    for (field, selector) in [("selector", &rule.selector), ("namespaceSelector", &rule.namespace_selector)] {
        selector
            .clone()
            .map(Selector::try_from)
            .transpose()
            .map_err(|error| format!("match.{field}: {error}"))?;
    }
    Ok(())
}

/// The decisions that the kinds of a rule have between them.
pub fn decisions(rule: &Match) -> Vec<Interface> {
    let is_named = |kind: &str| rule.kinds.is_empty() || rule.kinds.iter().any(|named| named == kind);
    let is_used =
        |interface: &Interface| KINDS.iter().any(|(kind, has)| is_named(kind) && has.contains(interface));
    Interface::ALL.into_iter().filter(is_used).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn rule(json: Value) -> Match {
        serde_json::from_value(json).unwrap()
    }

    fn verdict(json: Value, knows_namespace: bool) -> Option<bool> {
        let (labels, around) =
            ([("tier".into(), "cache".into())].into(), [("env".into(), "prod".into())].into());
        let namespace_labels = knows_namespace.then_some(&around);
        matches(
            &rule(json),
            &Target { kind: "ValkeyCluster", namespace: "shop", labels: &labels, namespace_labels },
        )
    }

    #[test]
    fn every_part_that_is_set_must_hold() {
        let all = json!({
            "kinds": ["Deployment", "ValkeyCluster"],
            "namespaces": ["shop"],
            "namespaceSelector": {"matchExpressions": [{"key": "env", "operator": "In", "values": ["prod"]}]},
            "selector": {"matchLabels": {"tier": "cache"}},
        });
        assert_eq!((verdict(json!({}), true), verdict(all.clone(), true)), (Some(true), Some(true)));
        let other = json!({"matchLabels": {"tier": "web"}});
        for (field, value) in [
            ("kinds", json!(["Deployment"])),
            ("namespaces", json!(["a"])),
            ("namespaceSelector", other.clone()),
            ("selector", other),
        ] {
            let mut changed = all.clone();
            changed[field] = value;
            assert_eq!(verdict(changed, true), Some(false), "{field}");
        }
    }

    #[test]
    fn what_cannot_be_evaluated_is_open_unless_another_part_says_no() {
        assert_eq!(verdict(json!({"kinds": ["ValkeyClusters"]}), true), None);
        let by_namespace = json!({"matchLabels": {"env": "prod"}});
        assert_eq!(verdict(json!({"namespaceSelector": by_namespace}), false), None);
        assert_eq!(
            verdict(json!({"namespaceSelector": by_namespace, "namespaces": ["a"]}), false),
            Some(false)
        );
    }

    #[test]
    fn a_misspelt_kind_or_operator_is_named() {
        let error = validate(&rule(json!({"kinds": ["ValkeyCluster", "Valkey"]}))).unwrap_err();
        assert!(error.starts_with("match.kinds[1]: \"Valkey\" is not one of"), "{error}");
        let selector = json!({"matchExpressions": [{"key": "a", "operator": "Equals"}]});
        assert!(validate(&rule(json!({"selector": selector}))).unwrap_err().starts_with("match.selector: "));
    }
}
