//! Reaching a node's server, with the credentials and the certificate that its spec calls for.

use std::sync::Arc;

use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::ResourceExt;
use trimtab_api::valkey::ValkeyNode;
use trimtab_kube::pod::PodExt;
use trimtab_valkey::{Access, Connection, Link, Login, PORT, Trust};

use super::{acl, names};

/// Why a server gave no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Silence {
    #[error("it has no pod")]
    NoPod,
    #[error("its pod has no address yet")]
    NoAddress,
    /// Nothing was sent, since it could not have been sent safely.
    #[error("{0}")]
    NoAccess(String),
    #[error(transparent)]
    Failed(#[from] trimtab_valkey::Error),
}

/// A TLS Secret that has all its parts.
pub struct Certificate {
    pub trust: Trust,
    pub chain: Vec<u8>,
    /// A hash of `ca.crt`.
    pub authorities: String,
}

impl Certificate {
    /// For the nodes of `owner`: a cluster, or a node that stands alone.
    pub fn read(
        name: &str,
        secret: Option<Arc<Secret>>,
        owner: &str,
        namespace: &str,
    ) -> Result<Self, String> {
        let secret = secret.ok_or_else(|| format!("there is no TLS Secret {name:?}"))?;
        let part = |key| {
            acl::text_in(&secret, key)
                .filter(|pem| !pem.is_empty())
                .ok_or(format!("TLS Secret {name} has no {key}"))
        };
        let (authorities, chain, _) = (part("ca.crt")?, part("tls.crt")?, part("tls.key")?);
        let trust = Trust::new(authorities.as_bytes(), &names::tls_name(owner, namespace));
        Ok(Self {
            trust: trust.map_err(|error| format!("TLS Secret {name}: {error}"))?,
            chain: chain.into(),
            authorities: trimtab_kube::sha256(authorities),
        })
    }
}

pub fn access(
    node: &ValkeyNode,
    passwords: Option<&Secret>,
    trust: Option<&Trust>,
) -> Result<Access, Silence> {
    let login = |cluster| {
        let password = passwords.and_then(|secret| acl::text_in(secret, acl::OPERATOR));
        let missing = || {
            Silence::NoAccess(format!("Secret {} has no {}", names::passwords_secret(cluster), acl::OPERATOR))
        };
        Ok::<_, Silence>(Login { user: acl::OPERATOR.into(), password: password.ok_or_else(missing)?.into() })
    };
    if node.spec.server.tls.is_some() && trust.is_none() {
        return Err(Silence::NoAccess(format!("the certificate of {} cannot be checked", node.name_any())));
    }
    Ok(Access { login: names::cluster_of(node).map(login).transpose()?, tls: trust.cloned() })
}

/// A connection that is already open stays in use even without `access`.
pub async fn connect(
    link: &mut Link,
    pod: Option<&Pod>,
    access: Result<Access, Silence>,
) -> Result<Connection, Silence> {
    let address = (pod.ok_or(Silence::NoPod)?.ip().ok_or(Silence::NoAddress)?, PORT).into();
    match link.kept(address) {
        Some(connection) => Ok(connection),
        None => Ok(link.open(address, &access?).await?),
    }
}

/// The pod that counts, where a Deployment has started one before the last has gone.
pub fn current_pod<'a>(pods: impl IntoIterator<Item = &'a Arc<Pod>>) -> Option<&'a Arc<Pod>> {
    let has_ended = |pod: &Pod| {
        matches!(pod.status.as_ref().and_then(|it| it.phase.as_deref()), Some("Failed" | "Succeeded"))
    };
    pods.into_iter()
        .filter(|pod| !has_ended(pod))
        .max_by_key(|pod| (!pod.is_deleted(), pod.creation_timestamp()))
}
