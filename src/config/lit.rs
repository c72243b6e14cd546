//! What lit's own configuration says. It is Python, so lit itself is asked, except for two common idioms.

use std::path::{Path, PathBuf};

use super::values::Config;
use crate::error::{Error, Result};
use crate::lit::Substitution;
use crate::options::UserRegex;
use crate::run::Toolchain;

pub const LOCAL_CONFIG: &str = "lit.local.cfg";

/// Reads whether FileCheck may have unused prefixes in this folder, and which target its tests need.
pub fn add_local_config(folder: &Path, config: &mut Config) {
    let Ok(bytes) = std::fs::read(folder.join(LOCAL_CONFIG)) else { return };
    let text = String::from_utf8_lossy(&bytes);
    let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    config.lit.allows_unused_prefixes |=
        code.iter().any(|line| line.contains("-allow-unused-prefixes") && !line.contains("=false"));
    for pair in code.windows(2).filter(|pair| pair[1].trim() == "config.unsupported = True") {
        let words: Vec<&str> = pair[0].split_whitespace().collect();
        if let ["if", "not", target, "in", "config.root.targets:"]
        | ["if", target, "not", "in", "config.root.targets:"] = words[..]
        {
            config.lit.required_backends.push(target.trim_matches(['"', '\'']).to_lowercase());
        }
    }
}

/// A test suite of a build folder.
pub struct Suite {
    source_root: PathBuf,
    features: Vec<String>,
    substitutions: Vec<Substitution>,
}

impl Suite {
    /// The suites that CMake has configured in `build`, outermost first.
    pub fn all_in(build: &Path, toolchain: &Toolchain) -> Result<Vec<Self>> {
        let problem = |message: String| Error::Config { path: build.to_owned(), message };
        let root = glob::Pattern::escape(&build.to_string_lossy());
        let patterns =
            ["", "/*", "/*/test", "/*/tests", "/tools/*/test"].map(|folder| format!("{root}{folder}/lit.site.cfg*"));
        let sites = patterns.iter().flat_map(|pattern| glob::glob(pattern).into_iter().flatten().flatten());
        let folders: Vec<PathBuf> = sites.filter_map(|site| Some(site.parent()?.to_owned())).collect();
        if folders.is_empty() {
            return Err(problem(
                "this build folder has no lit.site.cfg.py; for its tools alone, use --llvm-bin".into(),
            ));
        }
        let own = Some(build.join("bin/llvm-lit")).filter(|lit| lit.is_file());
        let lit = own.or_else(|| ["llvm-lit", "lit"].iter().find_map(|name| toolchain.find(name).ok()));
        let lit =
            lit.ok_or_else(|| problem("reading its configuration needs llvm-lit or lit, and neither is found".into()))?;
        let output = std::process::Command::new(&lit)
            .arg("--show-suites")
            .args(folders)
            .output()
            .map_err(Error::io("start", &lit))?;
        if !output.status.success() {
            return Err(problem(format!(
                "lit cannot read its configuration:\n{}",
                String::from_utf8_lossy(&output.stderr).trim_end()
            )));
        }
        Ok(Self::parse(&String::from_utf8_lossy(&output.stdout)))
    }

    fn parse(listing: &str) -> Vec<Self> {
        let mut suites: Vec<Self> = Vec::new();
        for line in listing.lines() {
            if let Some(root) = line.trim().strip_prefix("Source Root: ") {
                let source_root = Path::new(root).canonicalize().unwrap_or_else(|_| root.into());
                suites.push(Self { source_root, features: Vec::new(), substitutions: Vec::new() });
            }
            let Some(suite) = suites.last_mut() else { continue };
            if let Some(features) = line.trim().strip_prefix("Available Features:") {
                suite.features = features.split_whitespace().map(str::to_owned).collect();
            }
            // Each substitution starts in this column, and its key may itself start with a space.
            let substitution = line.get("    Available Substitutions: ".len()..).and_then(|it| it.split_once(" => "));
            if let Some((key, value)) = substitution {
                suite
                    .substitutions
                    .extend(UserRegex::new(key).map(|pattern| Substitution { pattern, value: value.into() }));
            }
        }
        for suite in &mut suites {
            // The listing is sorted, so lit's order is lost. Names come before the tools that their values may use.
            suite.substitutions.sort_by_key(|it| {
                let key = it.pattern.as_str();
                (!key.contains('%'), std::cmp::Reverse(key.len()))
            });
        }
        suites.sort_by(|a, b| a.source_root.cmp(&b.source_root));
        suites
    }

    pub fn holds(&self, folder: &Path) -> bool {
        folder.starts_with(&self.source_root)
    }

    pub fn is_rooted_at(&self, folder: &Path) -> bool {
        folder == self.source_root
    }

    pub fn add_to(&self, config: &mut Config) {
        config.lit.lit_substitutions.clone_from(&self.substitutions);
        config.lit.lists_every_feature = true;
        for feature in &self.features {
            config.lit.features.entry(feature.clone()).or_insert(true);
        }
    }
}
