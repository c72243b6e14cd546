//! Compiles the library that turns a tool into a fork server, for `run::warm` to embed.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rustc-check-cfg=cfg(warm_starts)");
    println!("cargo::rerun-if-changed=src/run/warm/preload.rs");
    println!("cargo::rerun-if-changed=src/run/warm/protocol.rs");
    let setting = |name| env::var(name).expect("cargo sets it");
    let target = setting("TARGET");
    if !matches!(target.as_str(), "x86_64-unknown-linux-gnu" | "aarch64-unknown-linux-gnu") {
        return;
    }
    // Cargo cannot yet depend on a shared library as an artifact. Its wrapper lets clippy see this crate too.
    let wrapper = env::var("RUSTC_WORKSPACE_WRAPPER").ok().filter(|wrapper| !wrapper.is_empty());
    let mut rustc = Command::new(wrapper.as_ref().unwrap_or(&setting("RUSTC")));
    rustc.args(wrapper.map(|_| setting("RUSTC")));
    rustc.args(["src/run/warm/preload.rs", "--edition=2024", "--crate-type=cdylib", "--target", &target]);
    rustc.args(["-Copt-level=2", "-Cpanic=abort", "-Clto", "-Cstrip=symbols", "-Clink-arg=-Wl,-z,initfirst,-z,defs"]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg("-o").arg(Path::new(&setting("OUT_DIR")).join("preload.so"));
    if rustc.status().is_ok_and(|status| status.success()) {
        println!("cargo::rustc-cfg=warm_starts");
    } else {
        println!("cargo::warning=the fork server did not build, so tools will start cold; `cargo build -vv` says why");
    }
}
