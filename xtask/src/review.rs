//! Times `utc diff` beside `git diff`, on the uncommitted changes of a repository.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::measure::{Cost, cost_of, median};
use crate::stdout_of;

#[derive(clap::Args)]
pub struct Options {
    /// A workload each: a folder of tests in a git repository, updated and not yet committed
    #[arg(required = true)]
    folders: Vec<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let utc = crate::build_utc()?;
    println!("| Folder | git's changed lines | utc's lines | git | utc | utc's CPU |\n|---|---|---|---|---|---|");
    for folder in &options.folders {
        let diff = |program: &Path, options: &[&str]| {
            let mut command = Command::new(program);
            command.current_dir(folder).arg("diff").args(options).args(["HEAD", "."]);
            command
        };
        let counts = stdout_of(&mut diff("git".as_ref(), &["--numstat"]))?;
        let changed: usize = counts.lines().flat_map(|row| row.split('\t').take(2)).flat_map(str::parse::<usize>).sum();
        let shown = stdout_of(&mut diff(&utc, &[]))?.lines().count();
        let costs =
            |program: &Path| (0..6).map(|_| cost_of(&mut diff(program, &[]), false)).collect::<Result<Vec<Cost>>>();
        let (theirs, ours) = (costs("git".as_ref())?, costs(&utc)?);
        let times = [median(&theirs, |it| it.wall), median(&ours, |it| it.wall), median(&ours, |it| it.cpu)];
        println!(
            "| {} | {changed} | {shown} | {} |",
            folder.display(),
            times.map(|it| format!("{it:.2} s")).join(" | ")
        );
    }
    Ok(())
}
