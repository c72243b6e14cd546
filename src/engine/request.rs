//! What a command is asked to do, and to which test.

use std::path::Path;
use std::time::Duration;

use crate::config::Config;
use crate::formats::Kind;
use crate::mending::Evidence;
use crate::options::Setting;
use crate::release::Release;
use crate::run::Toolchain;

/// What is the same for every test of a run.
pub struct Request<'a> {
    pub toolchain: &'a Toolchain,
    pub release: Option<Release>,
    pub settings: &'a [Setting],
    /// Those of `settings` that also replace the header's.
    pub set: &'a [Setting],
    /// The names of options to take out of the header.
    pub unset: &'a [&'static str],
    /// The functions to update, if not all.
    pub only: &'a [String],
    /// Nothing leaves it to `utc.toml`.
    pub minimal: Option<bool>,
    /// utc was started under the name of one of upstream's scripts.
    pub is_script: bool,
    pub kind: Option<Kind>,
    pub force_update: bool,
    pub split_prefixes: bool,
    pub allow_gaps: bool,
    pub allow_drops: bool,
    /// What mending the other tests has shown.
    pub evidence: &'a Evidence,
    pub verifies: bool,
    pub timeout: Duration,
    /// There are fewer tests than cores.
    pub has_idle_cores: bool,
}

#[derive(Clone, Copy)]
pub struct Test<'a> {
    /// Absolute.
    pub path: &'a Path,
    pub bytes: &'a [u8],
    /// The file holds `bytes`, which is not so of staged text.
    pub is_on_disk: bool,
    pub config: &'a Config,
    /// Told each command line before it starts.
    pub trace: Option<&'a (dyn Fn(String) + Sync)>,
}

impl Request<'_> {
    pub fn is_minimal(&self, config: &Config) -> bool {
        self.minimal.unwrap_or(config.is_minimal && !self.is_script)
    }

    pub fn release(&self) -> Release {
        self.release.unwrap_or_else(|| self.toolchain.major().map_or(Release::NEWEST, Release::nearest))
    }
}
