mod operator;
mod plugin;
mod server;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A Kubernetes operator whose judgement calls are WebAssembly plugins.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the operator, in a pod or against the current kubeconfig
    Run(operator::Options),
    /// Print the CustomResourceDefinitions as YAML
    Crds,
    /// Work on a plugin
    #[command(subcommand)]
    Plugin(plugin::Command),
}

#[tokio::main]
async fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Run(options) => operator::run(options).await,
        Command::Crds => print_crds(),
        Command::Plugin(command) => plugin::run(command).await,
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn print_crds() -> anyhow::Result<()> {
    let yaml = serde_saphyr::to_string_multiple(&trimtab_api::crds())?;
    match std::io::stdout().write_all(yaml.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
