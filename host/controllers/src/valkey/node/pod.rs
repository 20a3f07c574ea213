//! A node's pod template.

use k8s_openapi::api::core::v1::PodTemplateSpec;
use kube::ResourceExt;
use serde_json::{Value, json};
use trimtab_api::valkey::{Tls, ValkeyNode, ValkeyNodeSpec};
use trimtab_kube::{fingerprint, from_json, merge, to_json};
use trimtab_valkey::PORT;

use crate::valkey::{acl, config, names};

const DEFAULT_IMAGE: &str = "valkey/valkey:9.0.0";
const DEFAULT_EXPORTER_IMAGE: &str = "oliver006/redis_exporter:v1.80.0";
const EXPORTER_PORT: u16 = 9121;
pub const START_SCRIPT: &str = "/scripts/start.sh";

/// Changes when the user has asked for something that takes a new pod, and only then.
///
/// It hashes the spec rather than the template, so that an operator whose template differs, be it
/// valkey-operator or an older Trimtab, leaves pods that are still current.
pub fn revision(node: &ValkeyNode) -> String {
    let mut spec = ValkeyNodeSpec {
        server_config_hash: String::new(),
        workload_revision: String::new(),
        ..node.spec.clone()
    };
    spec.server.config = config::rolled(&spec.server.config);
    spec.server.tls = spec.server.tls_secret().map(Tls::from_secret);
    spec.server.persistence = None;
    fingerprint(&(spec, node.annotations().get(names::RESTART)))
}

pub fn template(node: &ValkeyNode) -> Result<PodTemplateSpec, String> {
    let ValkeyNodeSpec { server, placement, exporter, .. } = &node.spec;
    let mut containers = vec![server_container(node)];
    containers.extend(exporter.enabled.then(|| exporter_container(node)));
    for patch in server.containers.iter().map(to_json) {
        match containers.iter_mut().find(|container| container["name"] == patch["name"]) {
            Some(container) => merge::strategic(container, &patch),
            None => containers.push(patch),
        }
    }

    let mut spec = to_json(placement);
    spec["containers"] = containers.into();
    spec["volumes"] = volumes(node).into_iter().map(|(volume, _)| volume).collect();
    spec["imagePullSecrets"] = to_json(&server.image_pull_secrets);
    spec["securityContext"] = to_json(&server.pod_security_context);
    spec["terminationGracePeriodSeconds"] = server.termination_grace_period_seconds.into();
    let annotations = json!({names::REVISION: revision(node), names::CONFIG_HASH: config::hash(server)});
    from_json(
        &json!({"metadata": {"labels": names::node_child_labels(node), "annotations": annotations}, "spec": spec}),
    )
}

fn password(node: &ValkeyNode, variable: &str, user: &str) -> Option<Value> {
    let secret = names::passwords_secret(names::cluster_of(node)?);
    Some(json!({"name": variable, "valueFrom": {"secretKeyRef": {"name": secret, "key": user}}}))
}

fn variable(name: &str, value: impl ToString) -> Value {
    json!({"name": name, "value": value.to_string()})
}

fn server_container(node: &ValkeyNode) -> Value {
    let server = &node.spec.server;
    let mut command = vec!["valkey-server", "/config/valkey.conf"];
    let mut env = vec![json!({"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}})];
    if names::cluster_of(node).is_some() {
        command.insert(0, START_SCRIPT);
        command.extend(["--cluster-announce-ip", "$(POD_IP)"]);
        command.extend(["--primaryuser", acl::REPLICATION, "--primaryauth", "$(PRIMARY_AUTH)"]);
        env.extend(password(node, "PRIMARY_AUTH", acl::REPLICATION));
        env.push(variable("VALKEY_USER", acl::OPERATOR));
        env.extend(password(node, "VALKEYCLI_AUTH", acl::OPERATOR));
        // When no replica answers, a primary with a volume has most of the data; one without has none.
        env.push(variable("HANDOVER_PATIENCE_SECONDS", if server.persistence.is_some() { 3 } else { 60 }));
    }
    if server.tls.is_some() {
        env.extend([
            variable("VALKEY_TLS_ENABLED", true),
            variable("VALKEY_TLS_CA_FILE", "/tls/ca.crt"),
            variable("VALKEY_TLS_CERT_FILE", "/tls/tls.crt"),
            variable("VALKEY_TLS_KEY_FILE", "/tls/tls.key"),
            variable("VALKEY_TLS_ARGS", "--tls --cacert /tls/ca.crt --cert /tls/tls.crt --key /tls/tls.key"),
        ]);
    }
    let probe = |script: &str, period: u32, timeout: u32, failures: u32| {
        json!({
            "exec": {"command": ["/bin/sh", "-c", format!("/scripts/{script}-check.sh")]},
            "periodSeconds": period, "timeoutSeconds": timeout, "failureThreshold": failures,
        })
    };
    json!({
        "name": names::SERVER,
        "image": server.image.as_deref().filter(|image| !image.is_empty()).unwrap_or(DEFAULT_IMAGE),
        "command": command,
        "env": env,
        "resources": server.resources,
        "ports": [{"name": "client", "containerPort": PORT}, {"name": "cluster-bus", "containerPort": PORT + 10_000}],
        "volumeMounts": volumes(node).into_iter().map(|(_, mount)| mount).collect::<Value>(),
        "startupProbe": probe("liveness", 1, 5, 105),
        "livenessProbe": probe("liveness", 5, 5, 5),
        "readinessProbe": probe("readiness", 5, 2, 5),
        // So that status can say which directive a server refused.
        "terminationMessagePolicy": "FallbackToLogsOnError",
    })
}

fn exporter_container(node: &ValkeyNode) -> Value {
    let (exporter, has_tls) = (&node.spec.exporter, node.spec.server.tls.is_some());
    let scheme = if has_tls { "rediss" } else { "redis" };
    let mut env = vec![variable("REDIS_ADDR", format!("{scheme}://localhost:{PORT}"))];
    if let Some(password) = password(node, "REDIS_PASSWORD", acl::EXPORTER) {
        env.extend([variable("REDIS_USER", acl::EXPORTER), password]);
    }
    env.extend(has_tls.then(|| variable("REDIS_EXPORTER_TLS_CA_CERT_FILE", "/tls/ca.crt")));
    let probe = |delay: u32, period: u32| {
        json!({
            "httpGet": {"path": "/health", "port": EXPORTER_PORT},
            "initialDelaySeconds": delay, "periodSeconds": period, "timeoutSeconds": 3,
        })
    };
    let mounts =
        volumes(node).into_iter().map(|(_, mount)| mount).filter(|mount| mount["name"] == "tls-certs");
    json!({
        "name": "metrics-exporter",
        "image": exporter.image.as_deref().filter(|image| !image.is_empty()).unwrap_or(DEFAULT_EXPORTER_IMAGE),
        "args": exporter.args,
        "env": env,
        "resources": exporter.resources,
        "securityContext": exporter.security_context,
        "ports": [{"name": "metrics", "containerPort": EXPORTER_PORT}],
        "volumeMounts": mounts.collect::<Value>(),
        "livenessProbe": probe(10, 10),
        "readinessProbe": probe(0, 1),
    })
}

/// Each volume with the server's mount of it.
fn volumes(node: &ValkeyNode) -> Vec<(Value, Value)> {
    let ValkeyNodeSpec { server, server_config_map_name, users_acl_secret_name, .. } = &node.spec;
    let mounted = |name: &str, path: &str, mut volume: Value| {
        volume["name"] = name.into();
        (volume, json!({"name": name, "mountPath": path, "readOnly": name != "data"}))
    };
    let own_config_map = names::child(&node.name_any());
    let config_map = if server_config_map_name.is_empty() { &own_config_map } else { server_config_map_name };
    let is_versioned = names::cluster_of(node).is_some() && !server_config_map_name.is_empty();
    let file = is_versioned
        .then(|| json!([{"key": config::versioned_file(&config::hash(server)), "path": config::FILE}]));
    let data = match server.persistence {
        Some(_) => json!({"persistentVolumeClaim": {"claimName": names::claim(&node.name_any())}}),
        None => json!({"emptyDir": {}}),
    };

    let mut volumes = vec![
        mounted("scripts", "/scripts", json!({"configMap": {"name": config_map, "defaultMode": 0o755}})),
        mounted("valkey-conf", "/config", json!({"configMap": {"name": config_map, "items": file}})),
        mounted("data", "/data", data),
    ];
    if !users_acl_secret_name.is_empty() {
        volumes.push(mounted(
            "users-acl",
            "/config/users",
            json!({"secret": {"secretName": users_acl_secret_name}}),
        ));
    }
    volumes.extend(
        server.tls_secret().map(|name| mounted("tls-certs", "/tls", json!({"secret": {"secretName": name}}))),
    );
    volumes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(spec: Value) -> ValkeyNode {
        from_json(&json!({"metadata": {"name": "c-0-1", "labels": {names::CLUSTER: "c"}}, "spec": spec}))
            .unwrap()
    }

    #[test]
    fn overrides_merge_by_name_and_new_containers_come_last() {
        let containers = json!([{"name": "backup", "image": "b"}, {"name": "server", "env": [{"name": "TZ", "value": "UTC"}]}]);
        let pod = template(&node(json!({"exporter": {"enabled": true}, "containers": containers})))
            .unwrap()
            .spec
            .unwrap();
        let names: Vec<_> = pod.containers.iter().map(|container| container.name.as_str()).collect();
        assert_eq!(names, ["server", "metrics-exporter", "backup"]);
        let env: Vec<_> =
            pod.containers[0].env.iter().flatten().map(|variable| variable.name.as_str()).collect();
        assert!(env.starts_with(&["TZ", "POD_IP", "PRIMARY_AUTH"]), "{env:?}");
        assert_eq!(pod.containers[0].image.as_deref(), Some(DEFAULT_IMAGE));
    }

    #[test]
    fn what_needs_no_new_pod_leaves_the_revision_alone() {
        let before =
            node(json!({"tls": {"certificate": {"secretName": "t"}}, "persistence": {"size": "1Gi"}}));
        let after = node(json!({
            "tls": {"certificates": {"server": {"secretName": "t"}}}, "persistence": {"size": "2Gi"},
            "config": {"maxmemory": "1gb"}, "workloadRevision": "theirs", "serverConfigHash": "theirs",
        }));
        assert_eq!(revision(&before), revision(&after));

        let mut restarted = after.clone();
        restarted.annotations_mut().insert(names::RESTART.into(), "1".into());
        assert_ne!(revision(&restarted), revision(&after));
    }

    /// A different value here means that upgrading the operator would roll every pod.
    #[test]
    fn the_revision_of_a_spec_never_changes() {
        let spec =
            json!({"image": "valkey/valkey:9.1.0", "config": {"save": ""}, "exporter": {"enabled": true}});
        assert_eq!(revision(&node(spec)), "012d6eeb59d9c2b0");
    }
}
