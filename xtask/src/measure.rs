//! What one command costs.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub wall: Duration,
    /// Of the command and all that it waited for.
    pub cpu: Duration,
    /// Of the command's own process. Linux alone tells.
    pub peak_megabytes: f64,
}

fn children_cpu() -> Duration {
    let usage = nix::sys::resource::getrusage(nix::sys::resource::UsageWho::RUSAGE_CHILDREN).expect("a valid request");
    [usage.user_time(), usage.system_time()]
        .iter()
        .map(|time| Duration::new(time.tv_sec() as u64, time.tv_usec() as u32 * 1000))
        .sum()
}

/// Nothing else may end a child of this process meanwhile.
pub fn cost_of(command: &mut Command, watches_memory: bool) -> Result<Cost> {
    let (cpu, start) = (children_cpu(), Instant::now());
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .with_context(|| format!("cannot start {command:?}"))?;
    let mut peak_megabytes = 0.0;
    // The kernel's own count of the peak includes the compilers.
    while watches_memory && child.try_wait()?.is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kilobytes =
            status.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next()?.parse::<f64>().ok());
        peak_megabytes = kilobytes.map_or(peak_megabytes, |kilobytes| kilobytes / 1024.0);
        std::thread::sleep(Duration::from_millis(2));
    }
    child.wait()?;
    Ok(Cost { wall: start.elapsed(), cpu: children_cpu() - cpu, peak_megabytes })
}
