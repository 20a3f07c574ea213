use std::process::{Command, Output};

fn trimtab(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_trimtab"));
    command.args(arguments);
    command
}

fn complaint(Output { status, stderr, .. }: Output) -> String {
    assert_eq!(status.code(), Some(1));
    String::from_utf8_lossy(&stderr).into_owned()
}

#[test]
fn the_charts_crds_are_the_ones_that_the_types_generate() {
    let printed = trimtab(&["crds"]).output().unwrap().stdout;
    assert!(
        printed == include_bytes!("../../../charts/trimtab/crds/crds.yaml"),
        "they are stale; run `make crds`"
    );
}

#[test]
fn the_chart_deploys_this_version() {
    let wanted = format!("\nappVersion: {}\n", env!("CARGO_PKG_VERSION"));
    assert!(include_str!("../../../charts/trimtab/Chart.yaml").contains(&wanted));
}

#[test]
fn building_without_the_wasm_target_says_how_to_add_it() {
    // `echo` stands in for a rustc whose directory for that target does not exist.
    let output =
        trimtab(&["plugin", "build", env!("CARGO_MANIFEST_DIR")]).env("RUSTC", "echo").output().unwrap();
    assert!(complaint(output).contains("rustup target add wasm32-unknown-unknown"));
}

#[test]
fn building_what_is_no_package_says_so() {
    let output = trimtab(&["plugin", "build", "no/such/directory"]).output().unwrap();
    assert!(complaint(output).contains("no/such/directory/Cargo.toml does not exist"));
}
