//! Admission rules, in CEL, that span several fields of a spec.

use schemars::Schema;
use serde_json::{Value, json};

const ZONE: &str = "topology.kubernetes.io/zone";

fn rule(rule: impl Into<String>, message: impl Into<String>) -> Value {
    json!({"rule": rule.into(), "message": message.into()})
}

fn persistence_rules() -> Vec<Value> {
    vec![
        rule(
            "!has(self.persistence) || self.workloadType == 'StatefulSet'",
            "persistence needs workloadType StatefulSet",
        ),
        rule(
            "has(self.persistence) == has(oldSelf.persistence)",
            "persistence cannot be added or removed later",
        ),
    ]
}

fn mode(domain: &str, group: &str) -> String {
    format!("self.?scheduling.?{domain}.?spread.?{group}.?mode.orValue('Disabled')")
}

/// A pod may have only one spread constraint for each topology key and strength.
fn spread_rules(domain: &str, key: &str, groups: &[&str]) -> Vec<Value> {
    let rule_for = |(strength, action)| {
        let generated = groups.iter().map(|group| format!("{} == '{strength}'", mode(domain, group)));
        let is_same = format!("c.topologyKey == '{key}' && c.whenUnsatisfiable == '{action}'");
        // With `orValue`, the API server could not bound the cost of this.
        let written = [("", "self"), ("has(self.scheduling) && ", "self.scheduling")]
            .map(|(guard, holder)| (guard, format!("{holder}.topologySpreadConstraints")))
            .map(|(guard, list)| format!("{guard}has({list}) && {list}.exists(c, {is_same})"))
            .join(" || ");
        let all: Vec<_> = generated.chain([written]).map(|holds| format!("(({holds}) ? 1 : 0)")).collect();
        rule(
            format!("{} <= 1", all.join(" + ")),
            format!(
                "only one of scheduling.{domain}.spread.{{{}}} can be {strength}, and none if \
                 topologySpreadConstraints has {action} on {key}",
                groups.join(",")
            ),
        )
    };
    [("Required", "DoNotSchedule"), ("Preferred", "ScheduleAnyway")].map(rule_for).into()
}

fn pinning_rules() -> Vec<Value> {
    let unpinned = "!self.?scheduling.?zone.?pinning.hasValue()";
    let unspread =
        ["shard", "primaries", "pods"].map(|group| format!("{} == 'Disabled'", mode("zone", group)));
    let selector = "self.?scheduling.?nodeSelector.or(self.?nodeSelector).orValue({})";
    vec![
        rule(
            format!("{unpinned} || {}", unspread.join(" && ")),
            "scheduling.zone.pinning excludes scheduling.zone.spread",
        ),
        rule(
            format!("{unpinned} || !('{ZONE}' in {selector})"),
            format!("scheduling.zone.pinning excludes a nodeSelector on {ZONE}"),
        ),
    ]
}

pub fn for_node(schema: &mut Schema) {
    schema.insert("x-kubernetes-validations".into(), persistence_rules().into());
}

pub fn for_cluster(schema: &mut Schema) {
    let rules = [
        persistence_rules(),
        // On machines, `shard` becomes anti-affinity rather than a spread constraint.
        spread_rules("node", "kubernetes.io/hostname", &["primaries", "pods"]),
        spread_rules("zone", ZONE, &["shard", "primaries", "pods"]),
        pinning_rules(),
    ];
    schema.insert("x-kubernetes-validations".into(), rules.concat().into());
}
