//! From a cluster's `scheduling` to one node's placement.

use k8s_openapi::api::core::v1::{PodAffinityTerm, TopologySpreadConstraint, WeightedPodAffinityTerm};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use trimtab_api::valkey::{Placement, SpreadMode, ValkeyClusterSpec};

use crate::valkey::names::{self, Position};

const MACHINE: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";

pub fn placement(spec: &ValkeyClusterSpec, cluster: &str, at: Position) -> Placement {
    let (machines, zones) = (&spec.scheduling.node.spread, &spec.scheduling.zone);
    let mut placement = spec.scheduling.placement.clone().or(&spec.placement);
    let pods = |narrowed: Option<(&str, u32)>| {
        let labels = narrowed.map(|(label, index)| (label.into(), index.to_string())).into_iter();
        Some(LabelSelector {
            match_labels: Some(labels.chain([(names::CLUSTER.into(), cluster.into())]).collect()),
            ..Default::default()
        })
    };
    let (all, shard, primaries) =
        (pods(None), pods(Some((names::SHARD_INDEX, at.shard))), pods(Some((names::NODE_INDEX, 0))));

    if machines.shard.mode != SpreadMode::Disabled {
        let term = PodAffinityTerm {
            topology_key: MACHINE.into(),
            label_selector: shard.clone(),
            ..Default::default()
        };
        let apart = placement.affinity.get_or_insert_default().pod_anti_affinity.get_or_insert_default();
        if machines.shard.mode == SpreadMode::Required {
            apart.required_during_scheduling_ignored_during_execution.get_or_insert_default().push(term);
        } else {
            let weighted = WeightedPodAffinityTerm { weight: 100, pod_affinity_term: term };
            apart.preferred_during_scheduling_ignored_during_execution.get_or_insert_default().push(weighted);
        }
    }

    let if_first = |mode| if at.index == 0 { mode } else { SpreadMode::Disabled };
    for (key, mode, selector) in [
        (MACHINE, if_first(machines.primaries.mode), &primaries),
        (MACHINE, machines.pods.mode, &all),
        (ZONE, zones.spread.shard.mode, &shard),
        (ZONE, if_first(zones.spread.primaries.mode), &primaries),
        (ZONE, zones.spread.pods.mode, &all),
    ] {
        let when_unsatisfiable = match mode {
            SpreadMode::Disabled => continue,
            SpreadMode::Preferred => "ScheduleAnyway".into(),
            SpreadMode::Required => "DoNotSchedule".into(),
        };
        placement.topology_spread_constraints.push(TopologySpreadConstraint {
            max_skew: 1,
            topology_key: key.into(),
            when_unsatisfiable,
            label_selector: selector.clone(),
            ..Default::default()
        });
    }

    let pinned = zones
        .pinning
        .iter()
        .flat_map(|pinning| pinning.zones.iter().cycle())
        .nth((at.shard + at.index) as usize);
    placement.node_selector.extend(pinned.map(|zone| (ZONE.into(), zone.clone())));
    placement
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use trimtab_kube::{from_json, to_json};

    use super::*;

    fn placed(mut spec: Value, shard: u32, index: u32) -> Value {
        spec["shards"] = 3.into();
        to_json(&placement(&from_json(&spec).unwrap(), "c", Position { shard, index }))
    }

    #[test]
    fn the_newer_spelling_wins_field_by_field() {
        let spec = json!({"priorityClassName": "old", "nodeSelector": {"a": "old"}, "scheduling": {"nodeSelector": {"b": "new"}}});
        assert_eq!(placed(spec, 0, 0), json!({"priorityClassName": "old", "nodeSelector": {"b": "new"}}));
    }

    #[test]
    fn spreads_follow_the_users_constraints_and_primaries_means_node_zero() {
        let spec = json!({"scheduling": {
            "topologySpreadConstraints": [{"maxSkew": 2, "topologyKey": "rack", "whenUnsatisfiable": "DoNotSchedule"}],
            "node": {"spread": {"shard": {"mode": "Preferred"}, "primaries": {"mode": "Required"}}},
            "zone": {"spread": {"shard": {"mode": "Preferred"}}},
        }});
        let constraints = |index| {
            let all = placed(spec.clone(), 2, index)["topologySpreadConstraints"].as_array().unwrap().clone();
            all.iter()
                .map(|it| format!("{} {}", it["topologyKey"], it["whenUnsatisfiable"]).replace('"', ""))
                .collect::<Vec<_>>()
        };
        let (rack, zone) = ("rack DoNotSchedule", "topology.kubernetes.io/zone ScheduleAnyway");
        assert_eq!(constraints(0), [rack, "kubernetes.io/hostname DoNotSchedule", zone]);
        assert_eq!(constraints(1), [rack, zone]);

        let term = json!({"topologyKey": MACHINE, "labelSelector": {"matchLabels": {names::CLUSTER: "c", names::SHARD_INDEX: "2"}}});
        let apart = json!({"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": term}]});
        assert_eq!(placed(spec, 2, 1)["affinity"]["podAntiAffinity"], apart);
    }

    #[test]
    fn pinning_goes_round_the_zones_by_shard_and_node() {
        let spec = json!({"scheduling": {"zone": {"pinning": {"zones": ["a", "b", "c"]}}}});
        let zone = |shard, index| placed(spec.clone(), shard, index)["nodeSelector"][ZONE].clone();
        assert_eq!([zone(0, 0), zone(0, 1), zone(2, 0), zone(2, 1)], ["a", "b", "c", "a"]);
    }
}
