//! Which tools have a server, and from when.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use super::fitness;
use super::server::Server;
use crate::run::unix::{Environment, Launch};

/// A server forks about 2,000 times a second, which is what this many threads can ask of it.
const THREADS_PER_SERVER: usize = 8;
/// For those threads. The tool that was used longest ago makes way.
const MAX_TOOLS: usize = 24;
/// Huge pages save 2 to 3 ms a run. Copying LLVM's code to them takes 15 ms, and ten times that in a virtual machine
/// whose host has yet to find the memory.
const RUNS_TO_REPAY_PACKING: usize = 24;
const PATIENCE: Duration = Duration::from_secs(10);

static POOL: Mutex<Option<Pool>> = Mutex::new(None);

struct Pool {
    began: SystemTime,
    tests: usize,
    /// For each team of threads, the most recently used first.
    teams: Vec<Vec<Tool>>,
}

/// Start-up code may read any variable and the program's name, so each environment and name has a server of its own.
struct Tool {
    program: PathBuf,
    name: PathBuf,
    environment: Environment,
    starts: usize,
    server: Arc<OnceLock<Option<Arc<Server>>>>,
}

/// Tools may start warm while this lives. Dropping it ends the servers.
pub struct WarmStarts(());

impl WarmStarts {
    pub fn enable(tests: usize) -> Self {
        *POOL.lock().unwrap() = Some(Pool { began: SystemTime::now(), tests, teams: Vec::new() });
        Self(())
    }

    /// Counts a start. Waiting for a new server takes no longer than the tool's own start-up would.
    pub fn server_for(launch: &Launch, timeout: Duration) -> Option<Arc<Server>> {
        let (server, began, tests) =
            POOL.lock().unwrap().as_mut().and_then(|pool| Some((pool.count(launch)?, pool.began, pool.tests)))?;
        launch.program.metadata().ok().filter(|program| fitness::is_older(program, began))?;
        // Among many tests, a tool that has run a few times will most likely run many more.
        let runs_before_packing = if tests < 2 * RUNS_TO_REPAY_PACKING { RUNS_TO_REPAY_PACKING } else { 3 };
        server
            .get_or_init(|| Server::start(launch, timeout.min(PATIENCE), began, runs_before_packing).map(Arc::new))
            .clone()
    }
}

impl Drop for WarmStarts {
    fn drop(&mut self) {
        *POOL.lock().unwrap() = None;
    }
}

impl Pool {
    /// The place of the tool's server, if it has been started often enough to have one.
    fn count(&mut self, launch: &Launch) -> Option<Arc<OnceLock<Option<Arc<Server>>>>> {
        let team = rayon::current_thread_index().unwrap_or(0) / THREADS_PER_SERVER;
        self.teams.resize_with(self.teams.len().max(team + 1), Vec::new);
        let tools = &mut self.teams[team];
        let is_it = |tool: &Tool| {
            tool.program == launch.program && tool.name == launch.name && tool.environment == *launch.environment
        };
        let position = tools.iter().position(is_it).unwrap_or_else(|| {
            tools.truncate(MAX_TOOLS - 1);
            let (program, environment) = (launch.program.to_owned(), launch.environment.clone());
            tools.push(Tool { program, name: launch.name.into(), environment, starts: 0, server: Arc::default() });
            tools.len() - 1
        });
        tools[..=position].rotate_right(1);
        tools[0].starts += 1;
        // A tool's first warm run costs a little more than a cold one, which only further runs repay.
        let cold_starts = if self.tests < 4 { 4 } else { 1 };
        (tools[0].starts > cold_starts).then(|| tools[0].server.clone())
    }
}
