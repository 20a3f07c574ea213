//! Encrypted clusters.

use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use trimtab_e2e::{Namespace, eventually, holds};

use crate::operator;

/// A new authority, and a certificate from it for cluster `c`.
fn issue(namespace: &Namespace) -> Result<Value> {
    let directory = tempfile::tempdir()?;
    let name = format!("valkey-c.{}.svc.cluster.local", namespace.name);
    for arguments in [
        "-subj /CN=authority -keyout ca.key -out ca.crt".to_owned(),
        format!(
            "-subj /CN=c -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:{name}"
        ),
    ] {
        let arguments = format!("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes {arguments}");
        let output = Command::new("openssl").args(arguments.split(' ')).current_dir(&directory).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    let read = |file| std::fs::read_to_string(directory.path().join(file));
    Ok(json!({"ca.crt": read("ca.crt")?, "tls.crt": read("tls.crt")?, "tls.key": read("tls.key")?}))
}

#[tokio::test]
async fn a_tls_cluster_reshards_takes_a_new_certificate_live_and_is_never_downgraded() -> Result<()> {
    let namespace = Namespace::create("tls").await?;
    let tls = json!({"tls": {"certificates": {"server": {"secretName": "t"}}}});
    let cluster = namespace.valkey("c", json!({"shards": 1, "replicas": 1, "networking": tls})).await?;
    cluster.degraded("TLSError", "no TLS Secret \"t\"").await?;
    let first = issue(&namespace)?;
    namespace.secret("t", first.clone()).await?;
    cluster.ready().await?;
    assert!(async { cluster.server("0-0").await?.info().await }.await.is_err(), "it answered in plain text");
    let cli = async |command: &str| {
        cluster.exec("0-0", &format!("env -u VALKEYCLI_AUTH valkey-cli $VALKEY_TLS_ARGS -c {command}")).await
    };
    cli("SET a kept").await?;
    let before = cluster.incarnations().await?;

    // As an authority is changed with care: both are trusted while the certificates change.
    let mut second = issue(&namespace)?;
    let new_authority = second["ca.crt"].as_str().unwrap().to_owned();
    second["ca.crt"] = format!("{}{new_authority}", first["ca.crt"].as_str().unwrap()).into();
    namespace.secret("t", second.clone()).await?;
    for place in ["0-0", "0-1"] {
        let ping = format!(
            "echo '{new_authority}' >/tmp/ca.crt; valkey-cli --tls --cacert /tmp/ca.crt --user $VALKEY_USER PING"
        );
        eventually("it serves the new certificate", async || {
            holds!(cluster.exec(place, &ping).await?.contains("PONG"))
        })
        .await?;
    }
    assert_eq!(cluster.incarnations().await?, before);
    cluster.edit(json!({"shards": 2})).await?;
    assert_eq!(cluster.ready().await?.slot_plan.unwrap().slots, [8192, 8192]);
    assert_eq!(cli("GET a").await?.trim(), "kept");

    // With no authority to check against and no open connection, the operator sends nothing at all.
    namespace.kubectl("delete secret t").await?;
    operator::restart().await?;
    cluster.until("cannot be seen", |status| status.reason == "TLSError" && status.shards == 0).await?;
    let failed_handshakes = async || {
        anyhow::Ok(
            namespace.kubectl("logs valkey-c-1-0-0").await?.matches("Error accepting a client").count(),
        )
    };
    assert_eq!(failed_handshakes().await?, 0);
    namespace.secret("t", second).await?;
    cluster.ready().await?;

    cluster.edit(json!({"networking": null})).await?;
    assert_eq!(cluster.degraded("TLSError", "cannot be turned on or off").await?.ready_shards, 2);
    Ok(())
}

#[tokio::test]
async fn a_wrong_password_is_reported_and_no_other_way_in_is_tried() -> Result<()> {
    let namespace = Namespace::create("login").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 1})).await?;
    let mut server = cluster.server("0-0").await?;
    server.run::<()>("ACL SETUSER _operator off").await?;
    server.run::<()>("CLIENT KILL USER _operator").await?;
    assert_eq!(cluster.degraded("SystemUsersACLError", "password was not accepted").await?.shards, 0);
    assert!(
        !server
            .run::<String>("CLIENT LIST")
            .await?
            .lines()
            .any(|client| client.contains("user=default") && client.contains("cmd=info"))
    );
    server.run::<()>("ACL SETUSER _operator on").await?;
    cluster.ready().await.map(drop)
}
