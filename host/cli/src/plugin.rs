//! `trimtab plugin`

use std::fs;
use std::path::PathBuf;

use anyhow::Context;
use trimtab_policy::Runtime;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Compile a Rust plugin into a component, and check that the operator can load it
    Build {
        /// The plugin's Cargo package
        #[arg(default_value = ".")]
        dir: PathBuf,
        /// Where to write the component
        #[arg(short, long, value_name = "FILE", default_value = "plugin.wasm")]
        output: PathBuf,
    },
}

pub async fn run(Command::Build { dir, output }: Command) -> anyhow::Result<()> {
    let component = trimtab_build::build_package(&dir)?.to_component()?;
    let plugin = Runtime::new()?
        .compile(component.clone())
        .await
        .context("the operator would not load this plugin")?;
    fs::write(&output, &component).with_context(|| format!("could not write {}", output.display()))?;
    let interfaces: Vec<_> = plugin.interfaces().iter().map(|interface| interface.name()).collect();
    let (manifest, size) = (plugin.manifest(), component.len().div_ceil(1024));
    println!(
        "{}: {} {}, {size} KiB, decides {}",
        output.display(),
        manifest.name,
        manifest.version,
        interfaces.join(", ")
    );
    Ok(())
}
