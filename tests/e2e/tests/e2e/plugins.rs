//! Plugins that come from a ConfigMap: a stranger's, broken ones and hostile ones.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use k8s_openapi::ByteString;
use serde_json::{Value, json};
use trimtab_api::valkey::ClusterState;
use trimtab_build::Module;
use trimtab_e2e::{Namespace, OPERATOR_NAMESPACE, kubectl};

use crate::forming::condition;
use crate::operator;
use crate::policies::{apply, reports};

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn scratch() -> PathBuf {
    std::env::var_os("TRIMTAB_PLUGIN_TARGET_DIR")
        .map_or_else(|| Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugins"), PathBuf::from)
}

fn fixture(name: &str) -> Module {
    let modules =
        trimtab_build::build_members(&workspace(), &["rogue", "surge-only", "wasi-user"], &scratch())
            .unwrap();
    modules.into_iter().find(|module| module.name == name).unwrap()
}

/// Puts `bytes` into the namespace's one plugin ConfigMap, and returns a policy spec that uses it.
async fn upload(namespace: &Namespace, bytes: Vec<u8>, settings: Value) -> Result<Value> {
    let metadata = json!({"name": namespace.name, "namespace": OPERATOR_NAMESPACE});
    namespace.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "binaryData": {"plugin.wasm": ByteString(bytes)}})).await?;
    Ok(json!({"plugin": {"configMap": {"name": namespace.name}}, "settings": settings}))
}

/// Builds the plugin of `docs/writing-plugins.md` outside the repository, with `edit` applied to its source.
fn build_from_the_manual(directory: &Path, edit: impl Fn(&str) -> String) -> Result<Vec<u8>> {
    let manual = fs::read_to_string(workspace().join("docs/writing-plugins.md"))?;
    let block = |language: &str| {
        manual.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap()
    };
    fs::create_dir_all(directory.join("src"))?;
    fs::write(
        directory.join("Cargo.toml"),
        block("toml").replace("../trimtab", &workspace().to_string_lossy()),
    )?;
    fs::write(directory.join("src/lib.rs"), edit(block("rust")))?;
    // The versions that are already downloaded, since the sandbox has no network.
    fs::copy(workspace().join("Cargo.lock"), directory.join("Cargo.lock"))?;
    let mut build = Command::new("trimtab");
    let output = build
        .args(["plugin", "build", "-o", "mine.wasm"])
        .current_dir(directory)
        .env("CARGO_TARGET_DIR", scratch())
        .output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(fs::read(directory.join("mine.wasm"))?)
}

#[tokio::test]
async fn a_plugin_built_elsewhere_decides_and_survives_bad_versions_of_itself() -> Result<()> {
    let directory = tempfile::tempdir()?;
    let first = build_from_the_manual(directory.path(), str::to_owned)?;
    let second = build_from_the_manual(directory.path(), |source| {
        source.replace("shard.index == 0", "shard.index == 1")
    })?;
    let (core_module, surge_only) = (fs::read(fixture("rogue").path)?, fixture("surge-only").to_component()?);

    let undisturbed = operator::undisturbed().await;
    let namespace = Namespace::create("mine").await?;
    let cluster = namespace.ready_valkey("c", json!({"shards": 2})).await?;
    let mut spec = upload(&namespace, first, json!({"share": 0.25})).await?;
    spec["match"]["kinds"] = json!(["ValkeyCluster"]);
    let name = apply(&namespace, "p", spec.clone()).await?;
    cluster.balanced(&[3277, 13_107]).await?;
    upload(&namespace, second.clone(), Value::Null).await?;
    cluster.balanced(&[13_107, 3277]).await?;
    let good = reports(&namespace, &name, "Loaded", "small-first 0.1.0").await?;

    for (bytes, reason, words) in [
        (b"#!/bin/sh".to_vec(), "InvalidPlugin", "not WebAssembly"),
        (core_module, "InvalidPlugin", "core WebAssembly module"),
        (b"\0asm\x0d\0\x01\0".to_vec(), "WrongInterface", "no policy interface"),
        (surge_only, "WrongInterface", "decides surge"),
    ] {
        upload(&namespace, bytes, Value::Null).await?;
        assert_eq!(reports(&namespace, &name, reason, words).await?.digest, good.digest);
    }
    upload(&namespace, second, Value::Null).await?;
    spec["settings"] = json!({"share": "half"});
    apply(&namespace, "p", spec).await?;
    assert_eq!(
        reports(&namespace, &name, "InvalidSettings", "share: invalid type").await?.active_generation,
        Some(1)
    );

    // The last good version is still the one that answers.
    cluster.edit(json!({"shards": 3})).await?;
    cluster.balanced(&[7282, 1821, 7281]).await?;

    // A restart forgets it, and the layout is then held rather than left to the default.
    upload(&namespace, fixture("surge-only").to_component()?, Value::Null).await?;
    reports(&namespace, &name, "WrongInterface", "").await?;
    drop(undisturbed);
    operator::restart().await?;
    let status = cluster.until("is held", |status| condition(status, "SlotPlanHeld").is_some()).await?;
    assert_eq!(
        (status.state, status.slot_plan.unwrap().slots),
        (ClusterState::Ready, vec![7282, 1821, 7281])
    );
    kubectl(&format!("delete reconcilepolicy {name}")).await?;
    cluster.balanced(&[5462, 5461, 5461]).await
}

#[tokio::test]
async fn a_plugin_that_misbehaves_is_stopped_and_moves_nothing_while_other_clusters_go_on() -> Result<()> {
    let (rogue, wasi_user) = (fixture("rogue").to_component()?, fixture("wasi-user").to_component()?);
    let _undisturbed = operator::undisturbed().await;
    let (namespace, elsewhere) = (Namespace::create("rogue").await?, Namespace::create("bystander").await?);
    let cluster = namespace.ready_valkey("c", json!({"shards": 2})).await?;
    let (layout, operator_before) = (cluster.layout().await?, operator::pod().await?);

    for (component, act, timeout, words) in [
        (&wasi_user, "sleep", "200ms", "did not answer within 200ms"),
        (&rogue, "panic", "10s", "no plan for c"),
        (&rogue, "eat-memory", "10s", "64 MiB of memory"),
        (&rogue, "answer-hugely", "10s", "handed over more than"),
        (&rogue, "cheat", "10s", "gives slot 7 a second owner"),
        (&rogue, "loop", "250ms", "did not answer within 250ms"),
    ] {
        let mut spec = upload(&namespace, component.clone(), json!({"act": act})).await?;
        spec["limits"] = json!({"timeout": timeout});
        apply(&namespace, "p", spec).await?;
        namespace.event(&["Warning PolicyFailed c:", words]).await?;
    }
    elsewhere.valkey("c", json!({"shards": 2})).await?.balanced(&[8192, 8192]).await?;
    assert_eq!(cluster.layout().await?, layout);

    apply(&namespace, "p", upload(&namespace, rogue, json!({"act": "flip-flop"})).await?).await?;
    namespace.event(&["Warning PolicyFailed c:", "keeps undoing its own moves"]).await?;
    let operator_after = operator::pod().await?;
    assert_eq!(operator_after["status"]["containerStatuses"], operator_before["status"]["containerStatuses"]);
    Ok(())
}
