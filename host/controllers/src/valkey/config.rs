//! `valkey.conf`, and the ConfigMap data around it.

use std::collections::BTreeMap;
use std::time::Duration;

use trimtab_api::valkey::Server;
use trimtab_kube::{sha256, to_json};

pub type Config = BTreeMap<String, String>;

pub const FILE: &str = "valkey.conf";

pub const SCRIPTS: [(&str, &str); 3] = [
    ("liveness-check.sh", include_str!("scripts/liveness-check.sh")),
    ("readiness-check.sh", include_str!("scripts/readiness-check.sh")),
    ("start.sh", include_str!("scripts/start.sh")),
];

/// Set without a restart, each with the default that it returns to.
pub const LIVE: [(&str, &str); 3] =
    [("maxclients", "10000"), ("maxmemory", "0"), ("maxmemory-policy", "noeviction")];

/// Written before the user's directives, which may override them.
const PREFERRED: [(&str, &str); 1] = [("repl-diskless-sync-delay", "0")];

const ALWAYS: [(&str, &str); 1] = [("dir", "/data")];

const WITH_USERS: [(&str, &str); 1] = [("aclfile", "/config/users/users.acl")];

const IN_CLUSTER: [(&str, &str); 7] = [
    ("protected-mode", "no"),
    ("cluster-config-file", "/data/nodes.conf"),
    ("cluster-enabled", "yes"),
    ("cluster-node-timeout", "2000"),
    ("cluster-allow-replica-migration", "no"),
    ("cluster-replica-validity-factor", "0"),
    ("shutdown-on-sigterm", "failover"),
];

pub const TLS_FILES: [(&str, &str); 3] = [
    ("tls-cert-file", "/tls/tls.crt"),
    ("tls-key-file", "/tls/tls.key"),
    ("tls-ca-cert-file", "/tls/ca.crt"),
];

const WITH_TLS: [(&str, &str); 5] = [
    ("port", "0"),
    ("tls-port", "6379"),
    ("tls-cluster", "yes"),
    ("tls-replication", "yes"),
    ("tls-auth-clients", "optional"),
];

/// Set on the command line, or relied on by the probes and the operator.
const SET_ELSEWHERE: [&str; 7] =
    ["cluster-announce-ip", "daemonize", "masterauth", "masteruser", "port", "primaryauth", "primaryuser"];

/// They would bring in further directives, users or a primary from outside the spec.
const REFUSED: [&str; 4] = ["include", "replicaof", "slaveof", "user"];

/// Valkey splits the value of other list-like directives, such as `save`, by itself.
const SEVERAL_ARGUMENTS: [&str; 2] = ["loadmodule", "rename-command"];

/// What a file is for, beyond the server's own spec.
#[derive(Clone, Copy)]
pub struct Purpose {
    pub in_cluster: bool,
    pub with_users: bool,
}

impl Purpose {
    pub const MEMBER: Self = Self { in_cluster: true, with_users: true };
}

fn enforced(server: &Server, purpose: Purpose) -> Vec<(&'static str, &'static str)> {
    let has_tls = server.tls.is_some();
    let groups: [(bool, &[_]); 5] = [
        (true, &ALWAYS),
        (purpose.with_users, &WITH_USERS),
        (purpose.in_cluster, &IN_CLUSTER),
        (has_tls, &WITH_TLS),
        (has_tls, &TLS_FILES),
    ];
    groups.into_iter().filter(|(applies, _)| *applies).flat_map(|(_, group)| group).copied().collect()
}

/// The user's keys that have no effect, because the operator sets them otherwise.
pub fn overridden(server: &Server, purpose: Purpose) -> Vec<&str> {
    let enforced = enforced(server, purpose);
    let is_overridden =
        |key: &str, value: &str| match enforced.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)) {
            Some((_, wanted)) => *wanted != value,
            None => SET_ELSEWHERE.iter().any(|name| name.eq_ignore_ascii_case(key)),
        };
    server
        .config
        .iter()
        .filter(|(key, value)| is_overridden(key, value))
        .map(|(key, _)| key.as_str())
        .collect()
}

/// The directives that take a restart to change.
pub fn rolled(config: &Config) -> Config {
    let is_live = |key: &str| LIVE.iter().any(|(live, _)| *live == key);
    config.iter().filter(|(key, _)| !is_live(key)).map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// Of what the user asked for, not of the file, so that a newer operator's file rolls nothing.
pub fn hash(server: &Server) -> String {
    sha256(to_json(&(rolled(&server.config), server.tls.is_some())).to_string())
}

/// Each version has a ConfigMap key of its own, so that a pod that restarts before its turn in a
/// roll does not meet directives that no server has accepted yet.
pub fn versioned_file(hash: &str) -> String {
    format!("valkey-{hash:.16}.conf")
}

/// Manifests written for valkey-operator, which copied values verbatim, may quote them themselves.
pub fn unquoted(value: &str) -> &str {
    let within = |quote| {
        value.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.contains(['"', '\'', '\\']))
    };
    within('"').or(within('\'')).unwrap_or(value)
}

fn argument(value: &str) -> String {
    let is_plain = |c: char| c.is_ascii_graphic() && !matches!(c, '"' | '\'' | '\\');
    if !value.is_empty() && value.chars().all(is_plain) {
        value.into()
    } else {
        format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
    }
}

fn check(key: &str, value: &str) -> Result<(), &'static str> {
    const POLICIES: [&str; 8] = [
        "noeviction",
        "allkeys-lru",
        "allkeys-lfu",
        "allkeys-random",
        "volatile-lru",
        "volatile-lfu",
        "volatile-random",
        "volatile-ttl",
    ];
    let is_name = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    let value = value.to_ascii_lowercase();
    let (digits, unit) = value.split_at(value.find(|c: char| !c.is_ascii_digit()).unwrap_or(value.len()));
    // Live keys reach every pod's file without a roll to try them on, so they are checked here.
    match key {
        _ if key.is_empty() || !key.bytes().all(is_name) => Err("this is not the name of a directive"),
        _ if REFUSED.contains(&key) => Err("this directive is not allowed"),
        _ if value.contains(char::is_control) => {
            Err("the value holds a line break or another control character")
        }
        "maxmemory"
            if digits.parse::<u64>().is_err()
                || !["", "b", "k", "kb", "m", "mb", "g", "gb"].contains(&unit) =>
        {
            Err("the value is not a size such as 512mb")
        }
        "maxmemory-policy" if !POLICIES.contains(&value.as_str()) => {
            Err("the value is not a policy such as allkeys-lru")
        }
        "maxclients"
            if !value.parse::<u32>().is_ok_and(|clients| clients > 0) || value.starts_with(['0', '+']) =>
        {
            Err("the value is not a positive number")
        }
        _ => Ok(()),
    }
}

/// The file, or the first key that cannot go into it. Errors leave out values, which may be secret.
pub fn render(server: &Server, purpose: Purpose) -> Result<String, String> {
    let line = |(key, value): (&str, &str)| format!("{key} {value}\n");
    let ignored = overridden(server, purpose);
    let mut file: String = PREFERRED.map(line).concat();
    for (key, value) in &server.config {
        let name = key.to_ascii_lowercase();
        check(&name, unquoted(value)).map_err(|cause| format!("config[{key:?}]: {cause}"))?;
        if SEVERAL_ARGUMENTS.contains(&name.as_str()) {
            file += &line((
                key,
                &value.split_whitespace().map(|word| argument(unquoted(word))).collect::<Vec<_>>().join(" "),
            ));
        } else if !ignored.contains(&key.as_str()) {
            file += &line((key, &argument(unquoted(value))));
        }
    }
    file.extend(enforced(server, purpose).into_iter().map(line));
    Ok(file)
}

pub fn failover_timeout(config: &Config) -> Duration {
    let millis =
        config.get("cluster-manual-failover-timeout").and_then(|millis| unquoted(millis).parse::<u32>().ok());
    Duration::from_millis(millis.unwrap_or(5000).into())
}

/// The grace period that lets a stopping primary hand over.
pub fn handover_seconds(config: &Config) -> i64 {
    failover_timeout(config).as_millis().div_ceil(1000) as i64 + 10
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server(config: &[(&str, &str)]) -> Server {
        Server {
            config: config.iter().map(|&(key, value)| (key.into(), value.into())).collect(),
            ..Server::default()
        }
    }

    fn rendered(key: &str, value: &str) -> Result<String, String> {
        let plain = render(&server(&[]), Purpose::MEMBER).unwrap();
        let file = render(&server(&[(key, value)]), Purpose::MEMBER)?;
        Ok(file
            .lines()
            .filter(|line| !plain.lines().any(|known| known == *line))
            .collect::<Vec<_>>()
            .join("\n"))
    }

    #[test]
    fn a_value_stays_one_value() {
        for (value, written) in [
            ("Ex", "Ex"),
            ("900 1", r#""900 1""#),
            ("", r#""""#),
            (r#""""#, r#""""#),
            ("'a b'", r#""a b""#),
            (r#"a" "b\"#, r#""a\" \"b\\""#),
        ] {
            assert_eq!(rendered("save", value), Ok(format!("save {written}")));
        }
        assert_eq!(rendered("rename-command", r#"KEYS """#), Ok(r#"rename-command KEYS """#.into()));
    }

    #[test]
    fn what_could_become_another_directive_or_stop_every_server_is_refused_by_key() {
        let refused = [
            ("save", "1 1\nrequirepass x"),
            ("save", "1\r"),
            ("save 1", "1"),
            ("#", ""),
            ("Include", "/etc/other"),
            ("user", "eve on nopass +@all"),
            ("maxmemory", "1Gi"),
            ("MaxMemory", "-1"),
            ("maxmemory-policy", "lru"),
            ("maxclients", "0"),
        ];
        for (key, value) in refused {
            assert!(rendered(key, value).unwrap_err().starts_with(&format!("config[{key:?}]: ")), "{key}");
        }
    }

    #[test]
    fn the_operators_keys_win_and_those_that_lose_are_named() {
        let server = server(&[
            ("Cluster-Enabled", "no"),
            ("dir", "/data"),
            ("port", "7000"),
            ("repl-diskless-sync-delay", "5"),
        ]);
        assert_eq!(overridden(&server, Purpose::MEMBER), ["Cluster-Enabled", "port"]);
        let file = render(&server, Purpose::MEMBER).unwrap();
        assert!(
            !file.contains("7000") && !file.contains("Enabled") && file.contains("cluster-enabled yes\n")
        );
        assert!(file.find("sync-delay 0") < file.find("sync-delay 5"));
    }

    #[test]
    fn only_keys_that_need_a_restart_change_the_hash() {
        assert_eq!(hash(&server(&[("maxmemory", "1gb"), ("maxclients", "5")])), hash(&server(&[])));
        assert_ne!(hash(&server(&[("appendonly", "yes")])), hash(&server(&[])));
    }

    #[test]
    fn the_handover_takes_the_failover_timeout_rounded_up_and_ten_seconds() {
        assert_eq!(handover_seconds(&Config::new()), 15);
        assert_eq!(handover_seconds(&server(&[("cluster-manual-failover-timeout", "30001")]).config), 41);
    }
}
