//! `utc diff`: from git's two revisions to the pager.

use std::ffi::OsString;
use std::io::{ErrorKind, IsTerminal, Write};
use std::process::{Command, Stdio};

use clap::{Args, ValueEnum};
use rayon::prelude::*;

use super::git::git;
use super::revisions::{Difference, contents, differences};
use crate::error::{Error, Result};
use crate::report::{Status, review};
use crate::review::{Digest, Review};

#[derive(Args)]
pub struct Diff {
    /// REV, REV..REV or REV...REV as for `git diff`, and then paths [default: HEAD against the working copy]
    #[arg(value_name = "REV|PATH")]
    words: Vec<OsString>,
    /// Paths that might be taken for revisions, or that no longer exist
    #[arg(value_name = "PATH", last = true)]
    paths: Vec<OsString>,
    /// List every place of each edit, and every function whose instructions changed
    #[arg(long)]
    full: bool,
    /// How to report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Do not start git's pager
    #[arg(long)]
    no_pager: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// For a terminal
    Text,
    /// One document, with every place
    Json,
    /// For a pull request
    Markdown,
}

impl Diff {
    pub fn run(&self) -> Result<Status> {
        /// Few enough to hold in memory, and enough to be worth a run of git.
        const FILES_AT_ONCE: usize = 32;
        let differences = differences(&self.words, &self.paths)?;
        let reviewed = |differences: &[Difference]| {
            let review = |[old, new]: [Vec<u8>; 2]| (old != new).then(|| Review::new(&old, &new));
            Ok(contents(differences)?.into_par_iter().map(review).collect::<Vec<_>>())
        };
        let reviews: Vec<_> = differences.par_chunks(FILES_AT_ONCE).map(reviewed).collect::<Result<_>>()?;
        let mut digest = Digest::new(self.full || self.format == Format::Json);
        for (difference, review) in differences.into_iter().zip(reviews.into_iter().flatten()) {
            review.into_iter().for_each(|review| digest.add(difference.path.clone(), review));
        }
        let has_colour = anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never;
        let report = match self.format {
            Format::Text => review::text(&digest, has_colour),
            Format::Json => review::json(&digest),
            Format::Markdown => review::markdown(&digest),
        };
        let is_paged = self.format == Format::Text && !self.no_pager && std::io::stdout().is_terminal();
        match if is_paged { page(&report) } else { std::io::stdout().write_all(report.as_bytes()) } {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::io("write", "stdout")(error)),
            _ => Ok(Status::Done),
        }
    }
}

/// With the pager that git would use, and the same defaults for it.
fn page(report: &str) -> std::io::Result<()> {
    let pager = git(&["var", "GIT_PAGER"], &[]).unwrap_or_default();
    let pager = String::from_utf8_lossy(&pager);
    let is_missing = pager.split_whitespace().next().is_none_or(|name| name == "less" && which::which(name).is_err());
    let mut command = Command::new("sh");
    command.args(["-c", if is_missing { "cat" } else { &pager }]).stdin(Stdio::piped());
    let mut child = command.env("LESS", std::env::var_os("LESS").unwrap_or("FRX".into())).spawn()?;
    // Ctrl-C is the pager's to act on. Ending here would leave it fighting the shell for the terminal.
    let _ = ctrlc::set_handler(|| {});
    let written = child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(report.as_bytes()));
    child.wait().and(written)
}
