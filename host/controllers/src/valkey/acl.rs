//! `users.acl`: one line per user, the cluster's own users last.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::Secret;
use trimtab_api::valkey::User;
use trimtab_kube::sha256;

pub const FILE: &str = "users.acl";

pub const OPERATOR: &str = "_operator";
pub const REPLICATION: &str = "_replication";
pub const EXPORTER: &str = "_exporter";
/// Nobody can log in as it. Its password is the hash of the other lines, which tells from outside
/// whether a server has them.
pub const MARKER: &str = "_operator_acl_revision";

pub const SYSTEM_USERS: [(&str, &str); 3] = [
    (
        EXPORTER,
        "-@all +@connection -readonly -readwrite -quit -command -wait -hello -echo -reset -auth -asking \
         +memory +strlen +xinfo +pfcount +zcard +type +xlen +client +scard +llen +hlen +get +eval +slowlog +info \
         +latency +scan +config|get +cluster|info +cluster|slots +cluster|nodes",
    ),
    (
        OPERATOR,
        "-@all +@connection +info +role +config|get +config|set \
         +acl|deluser +acl|getuser +acl|load +acl|setuser +acl|users \
         +cluster|addslotsrange +cluster|cancelslotmigrations +cluster|failover +cluster|forget \
         +cluster|getslotmigrations +cluster|info +cluster|meet +cluster|migrateslots +cluster|myid +cluster|myshardid \
         +cluster|nodes +cluster|replicate +cluster|reset +cluster|set-config-epoch +cluster|slot-stats",
    ),
    (
        REPLICATION,
        "-@all +psync +sync +replconf +ping +cluster|syncslots +select +@write ~* -flushall -flushdb -swapdb",
    ),
];

/// What Valkey gives `default` when the file does not mention it.
pub const OPEN_DEFAULT: [&str; 5] = ["on", "nopass", "~*", "&*", "+@all"];

/// One user. No word holds white space, so joining and splitting them loses nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub name: String,
    rules: String,
}

impl Line {
    pub fn new(name: &str, rules: impl Into<String>) -> Self {
        Self { name: name.into(), rules: rules.into() }
    }

    pub fn rules(&self) -> Vec<&str> {
        self.rules.split(' ').collect()
    }

    pub fn is_system(&self) -> bool {
        self.name.starts_with('_')
    }

    /// Valkey quotes the rule that it rejects, and a rule may be a password or its hash.
    pub fn redact(&self, message: &str) -> String {
        let secrets = self
            .rules
            .split([' ', '(', ')'])
            .filter(|rule| rule.len() > 1 && rule.starts_with(['>', '<', '#', '!']));
        secrets.fold(message.into(), |message, secret| message.replace(secret, "(a password)"))
    }
}

pub fn parse(file: &str) -> Vec<Line> {
    let line =
        |text: &str| text.strip_prefix("user ")?.split_once(' ').map(|(name, rules)| Line::new(name, rules));
    file.lines().filter_map(line).collect()
}

pub fn text_in<'a>(secret: &'a Secret, key: &str) -> Option<&'a str> {
    std::str::from_utf8(&secret.data.as_ref()?.get(key)?.0).ok()
}

/// The whole file: `users`, the system users that `passwords` has, and the marker.
pub fn file(users: &[Line], passwords: &Secret, with_exporter: bool) -> String {
    let system = SYSTEM_USERS.iter().filter(|(name, _)| with_exporter || *name != EXPORTER).filter_map(
        |(name, grants)| Some(Line::new(name, format!("on #{} {grants}", sha256(text_in(passwords, name)?)))),
    );
    let lines: String = users
        .iter()
        .cloned()
        .chain(system)
        .map(|line| format!("user {} {}\n", line.name, line.rules))
        .collect();
    format!("{lines}user {MARKER} off #{}\n", sha256(&lines))
}

/// The Secret with a user's passwords, unless the user takes none.
pub fn secret_name(user: &User, cluster: &str) -> Option<String> {
    let name = &user.password_secret.name;
    (!user.nopass && !user.resetpass)
        .then(|| if name.is_empty() { format!("{cluster}-users") } else { name.clone() })
}

/// The spec's users, by name. `secrets` has those of [`secret_name`] that exist.
pub fn user_lines(
    users: &[User],
    cluster: &str,
    secrets: &BTreeMap<String, Arc<Secret>>,
) -> Result<Vec<Line>, String> {
    let line =
        |user| user_line(user, cluster, secrets).map_err(|cause| format!("users[{:?}].{cause}", user.name));
    let mut lines = users.iter().map(line).collect::<Result<Vec<_>, _>>()?;
    lines.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(lines)
}

fn is_one_word(text: &str) -> bool {
    !text.is_empty() && !text.contains(|c: char| c.is_whitespace() || c.is_control())
}

fn user_line(user: &User, cluster: &str, secrets: &BTreeMap<String, Arc<Secret>>) -> Result<Line, String> {
    if !is_one_word(&user.name) || user.name.starts_with('_') {
        return Err("name: it must be one word that does not start with an underscore".into());
    }
    let mut rules = vec![if user.enabled { "on" } else { "off" }.to_string()];
    match secret_name(user, cluster).map(|name| password_hashes(user, &name, secrets)) {
        None if user.resetpass => {}
        None => rules.push("nopass".into()),
        Some(Ok(hashes)) => rules.extend(hashes),
        Some(Err(cause)) if user.enabled => return Err(format!("passwordSecret: {cause}")),
        Some(Err(_)) => {}
    }
    for (field, prefix, words) in [
        ("keys.readWrite", "~", &user.keys.read_write),
        ("keys.readOnly", "%R~", &user.keys.read_only),
        ("keys.writeOnly", "%W~", &user.keys.write_only),
        ("channels.patterns", "&", &user.channels.patterns),
        ("commands.allow", "+", &user.commands.allow),
        ("commands.deny", "-", &user.commands.deny),
    ] {
        if let Some(index) = words.iter().position(|word| !is_one_word(word)) {
            return Err(format!("{field}[{index}]: it must be one word, with no spaces or line breaks"));
        }
        if prefix == "&" && !words.is_empty() {
            rules.push("resetchannels".into());
        }
        rules.extend(words.iter().map(|word| format!("{prefix}{word}")));
    }
    // Line breaks become spaces, so that the text can never start another user.
    rules.extend(user.permissions.split_whitespace().map(String::from));
    if !rules.iter().all(|rule| is_one_word(rule)) {
        return Err("permissions: it holds a control character".into());
    }
    Ok(Line::new(&user.name, rules.join(" ")))
}

fn password_hashes(
    user: &User,
    name: &str,
    secrets: &BTreeMap<String, Arc<Secret>>,
) -> Result<Vec<String>, String> {
    let secret = secrets.get(name).ok_or_else(|| format!("there is no Secret {name:?}"))?;
    let keys = &user.password_secret.keys;
    let keys = if keys.is_empty() { std::slice::from_ref(&user.name) } else { keys };
    let hash = |key: &String| match secret
        .data
        .as_ref()
        .and_then(|data| data.get(key))
        .map(|bytes| bytes.0.as_slice())
    {
        None => Err(format!("Secret {name} has no key {key:?}")),
        Some([]) => Err(format!("key {key:?} of Secret {name} is empty")),
        Some([b'#', digits @ ..]) if digits.len() == 64 && digits.iter().all(u8::is_ascii_hexdigit) => {
            Ok(format!("#{}", String::from_utf8_lossy(digits).to_ascii_lowercase()))
        }
        Some(password) => Ok(format!("#{}", sha256(password))),
    };
    keys.iter().map(hash).collect()
}

#[cfg(test)]
mod tests {
    use k8s_openapi::ByteString;
    use serde_json::{Value, json};

    use super::*;

    fn secret(data: &[(&str, &str)]) -> Secret {
        let data = data.iter().map(|&(key, value)| (key.into(), ByteString(value.into())));
        Secret { data: Some(data.collect()), ..Secret::default() }
    }

    fn line(user: Value) -> Result<String, String> {
        let hashed = format!("#{}", "AB".repeat(32));
        let secrets =
            [("c-users".into(), Arc::new(secret(&[("ann", "pw"), ("hashed", &hashed), ("empty", "")])))]
                .into();
        Ok(user_lines(&[serde_json::from_value(user).unwrap()], "c", &secrets)?.remove(0).rules)
    }

    #[test]
    fn rules_come_in_the_order_that_valkey_operator_wrote_them() {
        let user = json!({
            "name": "ann", "passwordSecret": {"keys": ["ann", "hashed"]}, "permissions": "+debug\n  (+get ~x)",
            "commands": {"allow": ["@read"], "deny": ["keys"]}, "channels": {"patterns": ["n:*"]},
            "keys": {"readWrite": ["a:*"], "readOnly": ["b:*"], "writeOnly": ["c:*"]},
        });
        let passwords = format!("#{} #{}", sha256("pw"), "ab".repeat(32));
        assert_eq!(
            line(user),
            Ok(format!("on {passwords} ~a:* %R~b:* %W~c:* resetchannels &n:* +@read -keys +debug (+get ~x)"))
        );
    }

    #[test]
    fn only_an_enabled_user_with_a_password_needs_its_secret() {
        assert_eq!(line(json!({"name": "bob", "nopass": true})), Ok("on nopass".into()));
        assert_eq!(line(json!({"name": "bob", "nopass": true, "resetpass": true})), Ok("on".into()));
        assert_eq!(line(json!({"name": "bob", "enabled": false})), Ok("off".into()));
        assert_eq!(
            line(json!({"name": "bob"})),
            Err(r#"users["bob"].passwordSecret: Secret c-users has no key "bob""#.into())
        );
        assert!(line(json!({"name": "empty"})).unwrap_err().ends_with("is empty"));
        assert!(
            line(json!({"name": "ann", "passwordSecret": {"name": "x"}}))
                .unwrap_err()
                .ends_with(r#"no Secret "x""#)
        );
    }

    #[test]
    fn a_word_that_would_become_another_rule_is_refused_by_field() {
        for (user, field) in [
            (json!({"name": "a on nopass", "nopass": true}), "name"),
            (json!({"name": "_operator", "nopass": true}), "name"),
            (json!({"name": "ann", "keys": {"readOnly": ["a", "b +@all"]}}), "keys.readOnly[1]"),
            (json!({"name": "ann", "commands": {"allow": ["get\nuser eve on"]}}), "commands.allow[0]"),
            (json!({"name": "ann", "channels": {"patterns": [""]}}), "channels.patterns[0]"),
            (json!({"name": "ann", "permissions": "+get\u{0}"}), "permissions"),
        ] {
            assert!(line(user).unwrap_err().contains(&format!("].{field}: ")), "{field}");
        }
    }

    #[test]
    fn a_file_reads_back_and_holds_no_password() {
        let users = [Line::new("ann", "on nopass +get")];
        let file = file(&users, &secret(&[(OPERATOR, "hunter2"), (EXPORTER, "hunter2")]), false);
        let names: Vec<_> = parse(&file).into_iter().map(|line| line.name).collect();
        assert_eq!(names, ["ann", OPERATOR, MARKER]);
        assert!(parse(&file).starts_with(&users) && !file.contains("hunter2"));
    }

    #[test]
    fn a_rejected_password_is_not_repeated() {
        assert_eq!(
            Line::new("ann", "on <hunter2 +get").redact("modifier '<hunter2': no"),
            "modifier '(a password)': no"
        );
    }
}
