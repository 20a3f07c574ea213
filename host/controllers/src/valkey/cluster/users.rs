//! A cluster's two Secrets: its system passwords, and its ACL file.
//!
//! One bad rule in that file keeps every server from starting, so a user's line goes in only after
//! a running server has accepted it.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use rand::distr::{Alphanumeric, SampleString};
use serde_json::json;
use trimtab_kube::{Error, SecretMemory, sha256};
use trimtab_valkey::Error as ValkeyError;

use super::Pass;
use super::children::Reasons;
use super::observe::Connections;
use super::problem::Problem;
use crate::valkey::acl::{self, Line};
use crate::valkey::names;

const PASSWORD_LENGTH: usize = 26;
const TRIAL_USER: &str = "_operator_trial";
const INVALID: &str = "UsersACLError";
const ACL_SECRET: Reasons = Reasons {
    condition: INVALID,
    event: "InternalSecrets",
    creation_failed: "InternalSecretsCreationFailed",
    update_failed: "InternalSecretsUpdateFailed",
};

pub struct Users {
    /// The hash of the file that the nodes should have.
    pub file_hash: String,
    /// Whether that file has the spec's users.
    pub is_current: bool,
}

impl Pass<'_> {
    fn secret(&self, name: String, data: BTreeMap<String, ByteString>) -> Secret {
        let metadata = names::cluster_child_meta(self.cluster, name);
        Secret { metadata, type_: Some("valkey.io/acl".into()), data: Some(data), ..Default::default() }
    }

    /// Never changes a password. If the Secret is deleted, it is restored from `remembered`.
    pub(super) async fn ensure_passwords(
        &mut self,
        remembered: &mut Option<Arc<Secret>>,
    ) -> Option<Arc<Secret>> {
        match self.write_passwords(remembered.as_deref()).await {
            Ok(passwords) => *remembered = Some(passwords),
            Err(error) => self.fail("SystemUsersACLError", ACL_SECRET.creation_failed, &error),
        }
        remembered.clone()
    }

    async fn write_passwords(&self, remembered: Option<&Secret>) -> Result<Arc<Secret>, Error> {
        let (writer, cache) = (&self.context.shared.writer, &self.context.own_secrets);
        let password = |user: &str| {
            let known = remembered.and_then(|secret| acl::text_in(secret, user)).map(String::from);
            (
                user.into(),
                ByteString(
                    known
                        .unwrap_or_else(|| Alphanumeric.sample_string(&mut rand::rng(), PASSWORD_LENGTH))
                        .into(),
                ),
            )
        };
        let fresh = self.secret(
            names::passwords_secret(&self.key.name),
            acl::SYSTEM_USERS.map(|(user, _)| password(user)).into(),
        );
        let Some(live) = writer.claim(cache, &fresh).await? else {
            let created = writer.create(cache, &fresh).await?;
            self.events.normal("InternalSecretsCreated", format!("Secret {}", created.name_any()));
            return Ok(created);
        };
        let missing: BTreeMap<_, _> = fresh
            .data
            .iter()
            .flatten()
            .filter(|(user, _)| acl::text_in(&live, user).is_none_or(str::is_empty))
            .collect();
        if missing.is_empty() && !live.owner_references().is_empty() {
            return Ok(live);
        }
        writer
            .patch(
                cache,
                &live,
                json!({"metadata": {"ownerReferences": fresh.metadata.owner_references}, "data": missing}),
            )
            .await
    }

    /// `examiners` are running servers on which new lines can be tried. None if the Secret could not be written.
    pub(super) async fn ensure_users(
        &mut self,
        passwords: &Secret,
        examiners: &Connections,
        secrets: &mut SecretMemory,
    ) -> Option<Users> {
        let name = names::acl_secret(&self.key.name);
        let live = self.context.own_secrets.get(&self.key.sibling(&name)).ok().flatten();
        let mut lines = match live.as_ref().and_then(|secret| acl::text_in(secret, acl::FILE)) {
            Some(file) => acl::parse(file).into_iter().filter(|line| !line.is_system()).collect(),
            // Until its line has been tried, a `default` that is meant to be restricted is shut.
            None => Vec::from_iter(
                self.cluster
                    .spec
                    .users
                    .iter()
                    .any(|it| it.name == "default")
                    .then(|| Line::new("default", "off")),
            ),
        };

        let mut is_current = false;
        let checked = async {
            let wanted = self.wanted_lines(secrets).await?;
            let untried: Vec<_> = wanted.iter().filter(|line| !lines.contains(line)).collect();
            Ok(try_out(&untried, examiners).await?.then(|| wanted.clone()))
        };
        match checked.await {
            Ok(Some(wanted)) => (lines, is_current) = (wanted, true),
            Ok(None) => {}
            Err(problem) => self.problems.push(problem),
        }

        let with_exporter =
            self.cluster.spec.exporter.enabled || self.nodes.iter().any(|node| node.spec.exporter.enabled);
        let file = acl::file(&lines, passwords, with_exporter);
        let file_hash = sha256(&file);
        let mut secret = self.secret(name, [(acl::FILE.into(), ByteString(file.into()))].into());
        secret.annotations_mut().insert("valkey.io/internal-acl-hash".into(), file_hash.clone());
        self.apply(&self.context.own_secrets, secret, &ACL_SECRET)
            .await
            .map(|_| Users { file_hash, is_current })
    }

    async fn wanted_lines(&self, memory: &mut SecretMemory) -> Result<Vec<Line>, Problem> {
        let (users, reader) = (&self.cluster.spec.users, (&self.context.cluster_queue, self.key));
        let mut secrets = BTreeMap::new();
        for name in users.iter().filter_map(|user| acl::secret_name(user, &self.key.name)) {
            let secret = self.context.users_secrets.read(&name, reader, memory).await;
            secrets
                .extend(secret.map_err(|error| Problem::api(INVALID, &error))?.map(|secret| (name, secret)));
        }
        acl::user_lines(users, &self.key.name, &secrets).map_err(|cause| Problem::spec(INVALID, cause))
    }
}

/// Whether a server accepted all of `lines`; false if none could be asked.
async fn try_out(lines: &[&Line], examiners: &Connections) -> Result<bool, Problem> {
    if lines.is_empty() {
        return Ok(true);
    }
    let mut verdict = Ok(false);
    'examiners: for server in examiners.values() {
        for line in lines {
            // `off` comes last, so nobody can ever log in as the trial user.
            let outcome = server.set_user(TRIAL_USER, &[line.rules(), vec!["off"]].concat()).await;
            server.delete_user(TRIAL_USER).await.ok();
            match outcome {
                Ok(()) => {}
                Err(ValkeyError::Rejected { message, .. }) => {
                    return Err(Problem::spec(
                        INVALID,
                        format!("users[{:?}]: {}", line.name, line.redact(&message)),
                    ));
                }
                Err(ValkeyError::Forbidden(_)) => {
                    let message = format!(
                        "users: the pods are too old to try new rules on; set the annotation {}",
                        names::RESTART
                    );
                    verdict = Err(Problem::spec(INVALID, message));
                    continue 'examiners;
                }
                Err(_) => continue 'examiners,
            }
        }
        return Ok(true);
    }
    verdict
}
