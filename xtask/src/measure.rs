//! What one command costs.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// The unit of times in `/proc`.
const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub status: i32,
    pub wall: Duration,
    /// Of the command and all that it waited for.
    pub cpu: Duration,
    /// These two are of the command's own process, where it was watched. Linux alone tells.
    pub own_cpu: Duration,
    pub peak_megabytes: f64,
}

pub fn children_cpu() -> Duration {
    let usage = nix::sys::resource::getrusage(nix::sys::resource::UsageWho::RUSAGE_CHILDREN).expect("a valid request");
    [usage.user_time(), usage.system_time()]
        .iter()
        .map(|time| Duration::new(time.tv_sec() as u64, time.tv_usec() as u32 * 1000))
        .sum()
}

/// Nothing else may end a child of this process meanwhile.
pub fn cost_of(command: &mut Command, is_watched: bool) -> Result<Cost> {
    let (cpu, start) = (children_cpu(), Instant::now());
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .with_context(|| format!("cannot start {command:?}"))?;
    let (mut own_cpu, mut peak_megabytes) = (Duration::ZERO, 0.0);
    // The kernel's own totals include the compilers, so the process is watched until it ends.
    let read = |file| std::fs::read_to_string(format!("/proc/{}/{file}", child.id())).ok().filter(|_| is_watched);
    while let (Some(status), Some(times)) = (read("status"), read("stat")) {
        let kilobytes =
            status.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next()?.parse::<f64>().ok());
        peak_megabytes = kilobytes.map_or(peak_megabytes, |kilobytes| kilobytes / 1024.0);
        let fields: Vec<&str> = times.rsplit(") ").next().unwrap_or_default().split(' ').collect();
        own_cpu = TICK * (fields[11].parse::<u32>()? + fields[12].parse::<u32>()?);
        if fields[0] == "Z" {
            break;
        }
        // Watching takes time from the command, and its end is noticed late. This keeps both to a small share.
        std::thread::sleep((start.elapsed() / 200).max(Duration::from_millis(2)));
    }
    let status = child.wait()?.code().unwrap_or(128);
    Ok(Cost { status, wall: start.elapsed(), cpu: children_cpu() - cpu, own_cpu, peak_megabytes })
}

/// In seconds, and not a number if there are no costs. Of three or more, the first only warms the caches.
pub fn median(costs: &[Cost], part: fn(&Cost) -> Duration) -> f64 {
    let mut times: Vec<Duration> = costs.iter().skip(usize::from(costs.len() > 2)).map(part).collect();
    times.sort();
    times.get(times.len().saturating_sub(1) / 2).map_or(f64::NAN, Duration::as_secs_f64)
}
