//! How the user has asked to be told.

use clap::{Args, ValueEnum};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Print only errors
    #[arg(short, long)]
    pub quiet: bool,
    /// Print every test, every changed function, and each command as a shell would take it
    #[arg(short, long, conflicts_with = "quiet")]
    pub verbose: bool,
    /// How to report
    #[arg(long, value_enum, default_value_t = Medium::Text)]
    pub format: Medium,
    /// Exit 2 if any test has a warning
    #[arg(long)]
    pub deny_warnings: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Medium {
    /// For people, on stderr
    Text,
    /// One document on stdout
    Json,
    /// GitHub Actions annotations on stdout
    Github,
}
