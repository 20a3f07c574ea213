//! Compiles the crates under `plugins/` and lists them for `src/builtin.rs` to embed.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    if let Err(error) = embed_builtins() {
        for line in error.to_string().lines() {
            println!("cargo::error={line}");
        }
    }
}

fn embed_builtins() -> Result<(), Box<dyn Error>> {
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for input in ["plugins", "sdk", "wit", "Cargo.toml"] {
        println!("cargo::rerun-if-changed={}", workspace.join(input).display());
    }

    let mut names = Vec::new();
    for entry in fs::read_dir(workspace.join("plugins"))? {
        let entry = entry?;
        if entry.path().join("Cargo.toml").is_file() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    let names: Vec<_> = names.iter().map(String::as_str).collect();

    let mut rows = Vec::new();
    for module in trimtab_build::build_members(&workspace, &names, &out.join("target"))? {
        let path = out.join(&module.name).with_extension("wasm");
        fs::write(&path, module.to_component()?)?;
        rows.push(format!("({:?}, include_bytes!({path:?})),", module.name));
    }
    rows.sort();
    Ok(fs::write(out.join("builtins.rs"), format!("&[{}]", rows.concat()))?)
}
