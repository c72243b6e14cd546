//! What a suite and a targets say about the RUN lines under them.

use std::collections::BTreeMap;

use crate::options::UserRegex;

/// One of lit's own substitutions, whose key is a regex.
#[derive(Clone)]
pub struct Substitution {
    pub pattern: UserRegex,
    pub value: String,
}

#[derive(Clone, Default)]
pub struct Settings {
    /// Longest name first.
    pub substitutions: Vec<(String, String)>,
    pub lit_substitutions: Vec<Substitution>,
    pub features: BTreeMap<String, bool>,
    /// lit's own list is in `features`, so anything else is absent.
    pub lists_every_feature: bool,
    pub required_backends: Vec<String>,
    pub allows_unused_prefixes: bool,
}

/// What the tools can compile for. It is asked only when a test needs to know, since that may start a process.
pub trait Targets {
    fn default_triple(&self) -> Option<&str>;

    /// `backend` is as in `x86-registered-target`.
    fn has_backend(&self, backend: &str) -> Option<bool>;
}
