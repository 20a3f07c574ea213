//! A plugin with WASI imports, which reports what it could reach through them.

use trimtab_sdk::slots::{Cluster, Plan};
use trimtab_sdk::{Result, SlotPlanner};
use wasip2::cli::{environment, stdout};
use wasip2::clocks::{monotonic_clock, wall_clock};
use wasip2::filesystem::preopens;
use wasip2::random::random;
use wasip2::sockets::network::IpAddressFamily;
use wasip2::sockets::{tcp_create_socket, udp_create_socket};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Act {
    LookAround,
    Roll,
    Sleep,
    Print,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct WasiUser {
    act: Act,
}

impl SlotPlanner for WasiUser {
    fn plan(&self, _: &Cluster) -> Result<Plan> {
        Ok(Plan::settled(match self.act {
            Act::LookAround => format!(
                "env={} args={} dirs={} tcp={} udp={} wall={} monotonic={}",
                environment::get_environment().len(),
                environment::get_arguments().len(),
                preopens::get_directories().len(),
                tcp_create_socket::create_tcp_socket(IpAddressFamily::Ipv4).is_ok(),
                udp_create_socket::create_udp_socket(IpAddressFamily::Ipv4).is_ok(),
                wall_clock::now().seconds,
                monotonic_clock::now(),
            ),
            Act::Roll => random::get_random_u64().to_string(),
            Act::Sleep => {
                monotonic_clock::subscribe_duration(3_600_000_000_000).block();
                "woke".into()
            }
            Act::Print => {
                let out = stdout::get_stdout();
                let printed = (0..5000).all(|_| out.blocking_write_and_flush(b"hello from stdout\n").is_ok());
                format!("printed={printed}")
            }
        }))
    }
}

trimtab_sdk::export!(WasiUser: SlotPlanner);
