//! A cluster's Service, disruption budget and ConfigMap.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{ConfigMap, Service, ServicePort, ServiceSpec};
use k8s_openapi::api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::ResourceExt;
use trimtab_kube::{Cache, Change, Error, Object, is_controlled_by, sha256};
use trimtab_valkey::PORT;

use super::Pass;
use super::problem::Problem;
use crate::valkey::config::{self, Purpose};
use crate::valkey::names;
use crate::valkey::node::current_status;

/// How a child shows in conditions and events.
pub struct Reasons {
    pub condition: &'static str,
    /// `Created` and `Updated` are appended.
    pub event: &'static str,
    pub creation_failed: &'static str,
    pub update_failed: &'static str,
}

const SERVICE: Reasons = Reasons {
    condition: "ServiceError",
    event: "Service",
    creation_failed: "ServiceUpdateFailed",
    update_failed: "ServiceUpdateFailed",
};
const BUDGET: Reasons = Reasons {
    condition: "PodDisruptionBudgetError",
    event: "PodDisruptionBudget",
    creation_failed: "PodDisruptionBudgetFailed",
    update_failed: "PodDisruptionBudgetFailed",
};
const CONFIG_MAP: Reasons = Reasons {
    condition: "ConfigMapError",
    event: "ConfigMap",
    creation_failed: "ConfigMapCreationFailed",
    update_failed: "ConfigMapUpdateFailed",
};

impl Pass<'_> {
    /// Applies a child, with an event if that changed or failed anything. None if it failed.
    pub(super) async fn apply<K: Object>(
        &mut self,
        cache: &Cache<K>,
        child: K,
        reasons: &Reasons,
    ) -> Option<Change> {
        let name = child.name_any();
        let exists = matches!(cache.get(&self.key.sibling(&name)), Ok(Some(_)));
        let outcome = self.context.shared.writer.apply(cache, child).await;
        match &outcome {
            Ok(Change::None) => {}
            Ok(change) => self
                .events
                .normal(&format!("{}{change:?}", reasons.event), format!("{} {name}", K::kind(&()))),
            Err(error) => self.fail(
                reasons.condition,
                if exists { reasons.update_failed } else { reasons.creation_failed },
                error,
            ),
        }
        outcome.ok()
    }

    pub(super) fn fail(&mut self, condition: &'static str, event: &str, error: &Error) {
        if !error.is_transient() {
            self.events.warning(event, error.to_string());
        }
        self.problems.push(Problem::api(condition, error));
    }

    fn selector(&self) -> Option<BTreeMap<String, String>> {
        Some([(names::CLUSTER.into(), self.key.name.clone())].into())
    }

    pub(super) async fn ensure_service(&mut self) {
        let port = ServicePort {
            name: Some("valkey".into()),
            port: PORT.into(),
            protocol: Some("TCP".into()),
            ..Default::default()
        };
        let service = Service {
            metadata: names::cluster_child_meta(self.cluster, names::child(&self.key.name)),
            spec: Some(ServiceSpec {
                cluster_ip: Some("None".into()),
                selector: self.selector(),
                ports: Some(vec![port]),
                ..Default::default()
            }),
            status: None,
        };
        self.apply(&self.context.services, service, &SERVICE).await;
    }

    /// A pod is ready long before it has its primary's data, so while a replica lacks that, the
    /// budget allows no ready pod to be evicted.
    pub(super) async fn ensure_budget(&mut self, is_redundant: bool) {
        let (context, name) = (self.context, names::child(&self.key.name));
        if self.cluster.spec.wants_disruption_budget() {
            let spec = PodDisruptionBudgetSpec {
                max_unavailable: Some(IntOrString::Int(is_redundant.into())),
                unhealthy_pod_eviction_policy: (!is_redundant).then(|| "AlwaysAllow".into()),
                selector: Some(LabelSelector { match_labels: self.selector(), ..Default::default() }),
                min_available: None,
            };
            let budget = PodDisruptionBudget {
                metadata: names::cluster_child_meta(self.cluster, name),
                spec: Some(spec),
                status: None,
            };
            self.apply(&context.budgets, budget, &BUDGET).await;
        } else if let Ok(Some(budget)) = context.budgets.get(&self.key.sibling(&name))
            && is_controlled_by(&budget.metadata, &self.cluster.metadata)
        {
            match context.shared.writer.delete(&*budget).await {
                Ok(true) => {
                    self.events.normal("PodDisruptionBudgetDeleted", format!("PodDisruptionBudget {name}"))
                }
                Ok(false) => {}
                Err(error) => self.fail(BUDGET.condition, BUDGET.update_failed, &error),
            }
        }
    }

    /// Holds a file for the wanted config and for each that a node or pod still has.
    pub(super) async fn ensure_config_map(&mut self) -> bool {
        let name = names::child(&self.key.name);
        let live = self.context.config_maps.get(&self.key.sibling(&name)).ok().flatten();
        let held = |key: &str| Some((key.to_owned(), live.as_ref()?.data.as_ref()?.get(key)?.clone()));
        let versioned = |server| {
            Some((
                config::versioned_file(&config::hash(server)),
                config::render(server, Purpose::MEMBER).ok()?,
            ))
        };

        let of_pods = self
            .pods
            .iter()
            .filter_map(|pod| held(&config::versioned_file(pod.annotations().get(names::CONFIG_HASH)?)));
        let of_nodes = self.nodes.iter().filter_map(|node| versioned(&node.spec.server));
        let Some((wanted_key, wanted)) = versioned(&self.blueprint.server) else { return false };
        let mut data: BTreeMap<_, _> =
            of_pods.chain(of_nodes).chain([(wanted_key, wanted.clone())]).collect();

        // Pods that valkey-operator made read this key, so it changes only once all run the new config.
        let hash = config::hash(&self.blueprint.server);
        let is_proven = self.nodes.iter().all(|node| {
            config::hash(&node.spec.server) == hash && current_status(node).is_some_and(|status| status.ready)
        });
        let file = held(config::FILE).filter(|_| !is_proven).map_or(wanted, |(_, last_good)| last_good);

        let mut metadata = names::cluster_child_meta(self.cluster, name);
        let scripts = sha256(config::SCRIPTS.map(|(_, text)| text).concat());
        metadata.annotations = Some(
            [(names::CONFIG_HASH.into(), sha256(&file)), ("valkey.io/script-hash".into(), scripts)].into(),
        );
        data.insert(config::FILE.into(), file);
        data.extend(config::SCRIPTS.map(|(name, text)| (name.into(), text.into())));
        self.apply(
            &self.context.config_maps,
            ConfigMap { metadata, data: Some(data), ..Default::default() },
            &CONFIG_MAP,
        )
        .await
        .is_some()
    }
}
