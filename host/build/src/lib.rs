//! Compiles plugin crates into WebAssembly components.
//!
//! The built-ins, the test fixtures and `trimtab plugin build` all come through here, so what an
//! author builds is made the same way as what ships.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

const TARGET: &str = "wasm32-unknown-unknown";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not run {program}: {cause}")]
    Spawn { program: String, cause: io::Error },
    #[error(
        "plugins are compiled for {TARGET}, and this Rust toolchain lacks that target.\n\
         Add it with `rustup target add {TARGET}`\n\
         (in a conda environment: `conda install -c conda-forge rust-std-{TARGET}`)."
    )]
    MissingTarget,
    #[error("{0} does not exist; a plugin is a Cargo package")]
    NoManifest(PathBuf),
    #[error("cargo could not build the plugin; its messages are above")]
    Cargo,
    #[error("cargo built no WebAssembly: Cargo.toml needs `crate-type = [\"cdylib\"]` under [lib]")]
    NoModule,
    #[error("could not read {path}: {cause}")]
    Read { path: PathBuf, cause: io::Error },
    #[error("could not make a component of {path}: {cause}")]
    Encode { path: PathBuf, cause: String },
}

/// A core module as cargo left it.
#[derive(Debug)]
pub struct Module {
    /// The library's name, with hyphens for underscores.
    pub name: String,
    pub path: PathBuf,
}

impl Module {
    pub fn to_component(&self) -> Result<Vec<u8>, Error> {
        let module = fs::read(&self.path).map_err(|cause| Error::Read { path: self.path.clone(), cause })?;
        wit_component::ComponentEncoder::default()
            .validate(true)
            .module(&module)
            .and_then(|mut encoder| encoder.encode())
            .map_err(|cause| Error::Encode { path: self.path.clone(), cause: format!("{cause:#}") })
    }
}

/// Builds the package in `directory` with its release profile.
pub fn build_package(directory: &Path) -> Result<Module, Error> {
    let mut cargo = cargo_build(directory)?;
    cargo.arg("--release");
    run(cargo)?.pop().ok_or(Error::NoModule)
}

/// Builds packages of Trimtab's own workspace, from inside a build script or a test.
///
/// The output goes to `$TRIMTAB_PLUGIN_TARGET_DIR`, or else to `scratch`: never to the outer
/// build's directory, whose lock the caller may be holding.
pub fn build_members(workspace: &Path, packages: &[&str], scratch: &Path) -> Result<Vec<Module>, Error> {
    let target_dir = env::var_os("TRIMTAB_PLUGIN_TARGET_DIR").map_or_else(|| scratch.into(), PathBuf::from);
    let mut cargo = cargo_build(workspace)?;
    cargo.args(["--profile", "plugin", "--target-dir"]).arg(target_dir);
    cargo.args(packages.iter().flat_map(|package| ["--package", package]));
    // The outer build's flags are for the host, and its wrapper may be clippy.
    for variable in
        ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_BUILD_DIR"]
    {
        cargo.env_remove(variable);
    }
    run(cargo)
}

fn tool(variable: &str, default: &str) -> Command {
    Command::new(env::var_os(variable).unwrap_or_else(|| default.into()))
}

fn stdout_of(command: &mut Command) -> Result<Option<String>, Error> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output =
        command.stderr(Stdio::inherit()).output().map_err(|cause| Error::Spawn { program, cause })?;
    Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
}

fn cargo_build(directory: &Path) -> Result<Command, Error> {
    let manifest = directory.join("Cargo.toml");
    if !manifest.is_file() {
        return Err(Error::NoManifest(manifest));
    }
    let mut rustc = tool("RUSTC", "rustc");
    rustc.current_dir(directory).args(["--print", "target-libdir", "--target", TARGET]);
    if !stdout_of(&mut rustc)?.is_some_and(|libraries| Path::new(libraries.trim()).is_dir()) {
        return Err(Error::MissingTarget);
    }
    let mut cargo = tool("CARGO", "cargo");
    cargo.current_dir(directory);
    cargo.args(["build", "--lib", "--target", TARGET, "--message-format=json-render-diagnostics"]);
    Ok(cargo)
}

/// The modules in the order that cargo finished them, so a package comes after its dependencies.
fn run(mut cargo: Command) -> Result<Vec<Module>, Error> {
    let messages = stdout_of(&mut cargo)?.ok_or(Error::Cargo)?;
    let module = |line: &str| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        let mut files = message["filenames"].as_array()?.iter().filter_map(|file| file.as_str());
        let path = files.find(|file| file.ends_with(".wasm"))?.into();
        Some(Module { name: message["target"]["name"].as_str()?.replace('_', "-"), path })
    };
    Ok(messages.lines().filter_map(module).collect())
}
