//! Times every command of utc on the same tests, without and with a lit suite.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::workload::{State, Workload};
use super::{Bench, print_heading};
use crate::measure::{Cost, cost_of, median};
use crate::succeed;

/// A column's heading, the state of the tests, and the command. With no command, a shim runs.
const COLUMNS: [(&str, State, &[&str]); 9] = [
    ("`update`", State::Current, &["update"]),
    ("`update`, cold", State::Current, &["update", "--no-warm-start"]),
    ("`update`, stale", State::Stale, &["update"]),
    ("`check`", State::Current, &["check"]),
    ("`mend`", State::BrokenByHand, &["mend"]),
    ("`diff`", State::Rewritten, &["diff"]),
    ("`tidy`", State::Current, &["tidy"]),
    ("The hook", State::Current, &["hook", "run"]),
    ("A shim", State::Current, &[]),
];

impl Bench<'_> {
    pub fn time_commands(&self, workloads: &[Workload]) -> Result<()> {
        print_heading(&format!("Workload | lit suite | {}", COLUMNS.map(|(heading, ..)| heading).join(" | ")));
        let shims = tempfile::tempdir()?;
        succeed(Command::new(&self.utc).arg("shims").arg(shims.path()))?;
        for workload in workloads {
            self.stage_in_git(workload)?;
            self.print_row(workload, shims.path(), "no")?;
            fs::copy(crate::root().join("fixtures/lit.cfg.py"), workload.folder.join("lit.cfg.py"))?;
            // What lit says of a suite is cached, and only the first run pays for Python.
            workload.singles().take(1).try_for_each(|first| self.utc_cost(&first, &["check"], false).map(drop))?;
            self.print_row(workload, shims.path(), "yes")?;
        }
        Ok(())
    }

    /// The tests are staged, on top of a commit in which they are stale.
    fn stage_in_git(&self, workload: &Workload) -> Result<()> {
        let git = || self.command("git", workload);
        succeed(git()?.args(["init", "--quiet"]))?;
        workload.restore(State::Stale)?;
        succeed(git()?.arg("add").args(workload.paths()))?;
        let author = ["-c", "user.name=bench", "-c", "user.email=", "-c", "commit.gpgsign=false"];
        succeed(git()?.args(author).args(["commit", "--quiet", "--no-verify", "--message=Add the tests"]))?;
        workload.restore(State::Current)?;
        succeed(git()?.arg("add").args(workload.paths()))
    }

    fn print_row(&self, workload: &Workload, shims: &Path, has_suite: &str) -> Result<()> {
        let costs: [Vec<Cost>; COLUMNS.len()] = self.in_turns(|column, _| {
            let (_, state, arguments) = COLUMNS[column];
            workload.restore(state)?;
            let (script, jobs) = workload.script(self.cores);
            let mut command = match arguments {
                [] => self.utc_command(workload, &shims.join(script), jobs.as_deref().as_slice())?,
                _ => self.utc_command(workload, &self.utc, arguments)?,
            };
            cost_of(&mut command, false).map(Some)
        })?;
        let cell = |costs: Vec<Cost>| {
            let status = if costs[0].status > 1 { format!(" (exit {})", costs[0].status) } else { String::new() };
            format!("{:.3} s{status}", median(&costs, self.clock()))
        };
        println!("| {} | {has_suite} | {} |", workload.name, costs.map(cell).join(" | "));
        Ok(())
    }
}
