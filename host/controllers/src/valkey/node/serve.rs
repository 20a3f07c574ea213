//! The part of a node's pass that talks to its server.

use std::time::{Duration, Instant};

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::json;
use trimtab_api::valkey::{ValkeyNode, ValkeyNodeStatus};
use trimtab_kube::{Conditions, Error, Events, Key, fingerprint, sha256};
use trimtab_valkey::Connection;

use super::Memory;
use super::live::{self, Standing};
use crate::valkey::dial::{self, Certificate, Silence};
use crate::valkey::{Context, acl, names};

pub const CONFIG_APPLIED: &str = "LiveConfigApplied";
pub const ACL_APPLIED: &str = "ACLApplied";
pub const CERTIFICATE_APPLIED: &str = "CertificateApplied";

/// A change to a pod's annotations makes the kubelet refresh its mounts now, not within a minute.
const MOUNTS: &str = "trimtab.dev/mounts";

/// Which authorities a server trusts cannot be seen from outside, so after a change it is told to
/// read its files again for as long as a kubelet may take to deliver them.
const PROPAGATION: Duration = Duration::from_secs(90);

pub struct Server<'a> {
    pub context: &'a Context,
    pub node: &'a ValkeyNode,
    pub pod: Option<&'a Pod>,
    pub events: &'a Events,
}

#[derive(Default)]
pub struct Seen {
    pub is_loading: bool,
    /// It answered, and has its config, users and certificate.
    pub is_settled: bool,
}

impl Server<'_> {
    /// Fills in what only the server knows, and applies what can be applied live.
    pub async fn tend(
        &self,
        memory: &mut Memory,
        status: &mut ValkeyNodeStatus,
        conditions: &mut Conditions<'_>,
    ) -> Result<Seen, Error> {
        let Self { context, node, .. } = *self;
        let key = Key::of(&node.metadata);
        let cluster = names::cluster_of(node);
        let own_secret = |name: String| context.own_secrets.get(&key.sibling(name));
        let passwords = cluster.map(names::passwords_secret).map(own_secret).transpose()?.flatten();
        let users = cluster.map(names::acl_secret).map(own_secret).transpose()?.flatten();
        let users = users.as_ref().and_then(|secret| acl::text_in(secret, acl::FILE));
        let mut certificate = None;
        if let Some(name) = node.spec.server.tls_secret() {
            let secret =
                context.users_secrets.read(name, (&context.node_queue, &key), &mut memory.secrets).await?;
            certificate = Certificate::read(name, secret, cluster.unwrap_or(&key.name), &key.namespace).ok();
        }

        let access = dial::access(node, passwords.as_deref(), certificate.as_ref().map(|it| &it.trust));
        let greet = async {
            let server = dial::connect(&mut memory.link, self.pod, access).await?;
            let info = server.info().await?;
            let id = if info.text("cluster_enabled") == "1" { server.id().await.ok() } else { None };
            Ok::<_, Silence>((server, info, id))
        };
        let Ok((server, info, id)) = greet.await else { return Ok(Seen::default()) };
        status.role = if info.is_replica() { "replica" } else { "primary" }.into();
        if let Some(id) = id {
            status.node_id = id.0;
        }

        let mut standings = vec![self.apply_config(&server, status, conditions).await];
        if let Some(users) = users {
            let standing = self.record(
                conditions,
                ACL_APPLIED,
                "LiveACLApplyFailed",
                live::apply_users(&server, users).await,
            );
            if matches!(standing, Some(Standing::Unchanged | Standing::Changed)) {
                status.acl_hash = sha256(users);
            }
            standings.push(standing);
        }
        let mut has_new_authorities = false;
        if let Some(certificate) = &certificate {
            memory.authorities.take_if(|(hash, _)| *hash != certificate.authorities);
            let (_, since) =
                memory.authorities.get_or_insert_with(|| (certificate.authorities.clone(), Instant::now()));
            has_new_authorities = since.elapsed() < PROPAGATION;
            let outcome = live::apply_certificate(&server, certificate, has_new_authorities).await;
            standings.push(self.record(conditions, CERTIFICATE_APPLIED, "CertificateReloadFailed", outcome));
        }

        if standings.iter().flatten().any(|standing| *standing != Standing::Unchanged) {
            self.refresh_mounts(fingerprint(&(users, certificate.map(|it| (it.chain, it.authorities)))))
                .await?;
        }
        let is_settled =
            standings.iter().all(|it| matches!(it, Some(Standing::Unchanged | Standing::Changed)));
        Ok(Seen { is_loading: info.is_loading(), is_settled: is_settled && !has_new_authorities })
    }

    async fn apply_config(
        &self,
        server: &Connection,
        status: &mut ValkeyNodeStatus,
        conditions: &mut Conditions<'_>,
    ) -> Option<Standing> {
        let config = &self.node.spec.server.config;
        let outcome = live::apply_config(server, config, &status.live_config_keys).await;
        if outcome.is_ok() {
            status.live_config_keys = live::keys(config);
        }
        self.record(
            conditions,
            CONFIG_APPLIED,
            "LiveConfigApplyFailed",
            outcome.map(|()| Standing::Unchanged),
        )
    }

    fn record(
        &self,
        conditions: &mut Conditions,
        kind: &str,
        warning: &str,
        outcome: Result<Standing, trimtab_valkey::Error>,
    ) -> Option<Standing> {
        match &outcome {
            Ok(Standing::Unchanged | Standing::Changed) => {
                conditions.set(kind, true, "Applied", "it is in effect")
            }
            Ok(Standing::AwaitingFile) => conditions.set(
                kind,
                false,
                "PendingPropagation",
                "the pod's mounted files are not up to date yet",
            ),
            Err(error @ (trimtab_valkey::Error::Rejected { .. } | trimtab_valkey::Error::Forbidden(_))) => {
                self.events.warning(warning, error.to_string());
                conditions.set(kind, false, "ApplyFailed", error.to_string())
            }
            // The server went away, which says nothing about what was being applied.
            Err(_) => false,
        };
        outcome.ok()
    }

    async fn refresh_mounts(&self, contents: String) -> Result<(), Error> {
        if let Some(pod) = self.pod.filter(|pod| pod.annotations().get(MOUNTS) != Some(&contents)) {
            let patch = json!({"metadata": {"annotations": {MOUNTS: contents}}});
            self.context.shared.writer.patch(&self.context.pods, pod, patch).await?;
        }
        Ok(())
    }
}
