//! What is changed in a running server: live config, users and the certificate.

use std::collections::BTreeSet;

use trimtab_valkey::{Connection, Error};

use crate::valkey::acl::{self, Line};
use crate::valkey::config::{self, Config};
use crate::valkey::dial::Certificate;

/// The live keys that `config` sets.
pub fn keys(config: &Config) -> Vec<String> {
    config::LIVE.iter().map(|(key, _)| key.to_string()).filter(|key| config.contains_key(key)).collect()
}

/// Sets the live keys, and gives those that were set `before` and no longer are their defaults.
pub async fn apply_config(server: &Connection, config: &Config, before: &[String]) -> Result<(), Error> {
    let directive = |&(key, default): &(&'static str, &'static str)| match config.get(key) {
        Some(value) => Some((key, config::unquoted(value))),
        None => before.iter().any(|set| set == key).then_some((key, default)),
    };
    let directives: Vec<_> = config::LIVE.iter().filter_map(directive).collect();
    if directives.is_empty() { Ok(()) } else { server.set_config(&directives).await }
}

/// How far a server is from having what it should.
#[derive(PartialEq)]
pub enum Standing {
    Unchanged,
    Changed,
    /// It depends on a mounted file that the kubelet has yet to refresh.
    AwaitingFile,
}

/// Gives the server the users of `file`, without waiting for the kubelet to deliver it.
pub async fn apply_users(server: &Connection, file: &str) -> Result<Standing, Error> {
    let (markers, lines): (Vec<_>, Vec<_>) =
        acl::parse(file).into_iter().partition(|line| line.name == acl::MARKER);
    let has_them = async || {
        let held = server.password_hashes(acl::MARKER).await?;
        Ok::<_, Error>(
            markers
                .iter()
                .all(|marker| held.iter().any(|hash| marker.rules().contains(&format!("#{hash}").as_str()))),
        )
    };
    if has_them().await? {
        return Ok(Standing::Unchanged);
    }
    match set_users(server, &lines, &markers).await {
        Ok(()) => Ok(Standing::Changed),
        // valkey-operator's user may only reload the file, which then grants the rest.
        Err(Error::Forbidden(_)) => {
            server.load_users().await?;
            Ok(if has_them().await? { Standing::Changed } else { Standing::AwaitingFile })
        }
        Err(error) => Err(error),
    }
}

async fn set_users(server: &Connection, lines: &[Line], markers: &[Line]) -> Result<(), Error> {
    let set = async |line: &Line| match server.set_user(&line.name, &line.rules()).await {
        Err(Error::Rejected { command, message }) => {
            Err(Error::Rejected { command, message: line.redact(&message) })
        }
        outcome => outcome,
    };
    // Cleared first and set last, so that a half-made change matches neither the old file nor the new.
    server.set_user(acl::MARKER, &[]).await?;
    for line in lines {
        set(line).await?;
    }
    let wanted: BTreeSet<_> = lines.iter().chain(markers).map(|line| line.name.as_str()).collect();
    for name in server.users().await?.iter().filter(|name| !wanted.contains(name.as_str())) {
        if name == "default" {
            server.set_user(name, &acl::OPEN_DEFAULT).await?
        } else {
            server.delete_user(name).await?
        }
    }
    for marker in markers {
        set(marker).await?;
    }
    Ok(())
}

/// Has the server read its certificate files again unless it already serves `certificate`, or
/// `regardless` of that.
pub async fn apply_certificate(
    server: &Connection,
    certificate: &Certificate,
    regardless: bool,
) -> Result<Standing, Error> {
    // After a change of authority, the old certificate fails the handshake altogether.
    let is_served =
        async || server.serves_certificate(&certificate.trust, &certificate.chain).await == Ok(true);
    if !regardless && is_served().await {
        return Ok(Standing::Unchanged);
    }
    server.set_config(&config::TLS_FILES).await?;
    Ok(if is_served().await { Standing::Changed } else { Standing::AwaitingFile })
}
