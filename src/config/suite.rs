//! What lit has said of a folder, as settings and a toolchain.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use super::probe::Answer;
use crate::lit::{Settings, Shell, Substitution, Suite};
use crate::run::{Toolchain, ToolchainRequest};
use crate::text::quoted;

#[derive(Deserialize)]
pub struct Values {
    pub source_root: PathBuf,
    pub exec_root: PathBuf,
    environment: BTreeMap<String, String>,
    /// A key, a value, and whether that may name the key's groups.
    substitutions: Vec<(String, String, bool)>,
    features: BTreeSet<String>,
    limit_to_features: BTreeSet<String>,
    unsupported: bool,
    pipefail: bool,
    recursion_limit: Option<usize>,
    bash: bool,
    preamble: Vec<String>,
    lit_major: u32,
}

impl Values {
    /// Those of a suite, with the changes of a folder in it.
    pub fn of(suite: &Answer, folder: Option<&Answer>) -> Option<Self> {
        let mut values = suite.values.clone()?;
        values.extend(folder.map_or(Some(serde_json::Map::new()), |folder| folder.values.clone())?);
        serde_json::from_value(values.into()).ok()
    }

    /// `request` is resolved.
    pub fn apply(self, settings: &mut Settings, request: ToolchainRequest) -> Toolchain {
        let substitutions = self.substitutions.into_iter().map(|(key, value, uses_groups)| {
            let mut substitution = Substitution::new(key, value);
            substitution.uses_groups = uses_groups;
            substitution
        });
        let mut substitutions: Vec<Substitution> = substitutions.collect();
        let program_for = |name: &str| {
            let text = substitutions.iter().try_fold(format!(" {name} "), |text, it| it.apply(text, 0)).ok()?;
            Some(first_word(&text).to_owned()).filter(|program| !program.starts_with(['%', '*']))
        };
        let substituted =
            |tool: &str| program_for(&format!("%{tool}")).or_else(|| program_for(tool)).unwrap_or(tool.into());
        settings.filecheck_options = self.environment.get("FILECHECK_OPTS").cloned().unwrap_or_default();
        let environment = self.environment.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        let toolchain = Toolchain::of_suite(request, environment, &substituted);
        prefer_named_tools(&mut substitutions, &toolchain);

        settings.shell = if self.bash { Shell::Bash } else { Shell::Lit };
        settings.recursion_limit = self.recursion_limit;
        settings.suite = Some(Arc::new(Suite {
            substitutions,
            features: self.features,
            limit_to_features: self.limit_to_features,
            is_unsupported: self.unsupported,
            preamble: self.preamble,
            pipefail: self.pipefail,
            lit_major: self.lit_major,
        }));
        toolchain
    }
}

fn first_word(command: &str) -> &str {
    command.split_whitespace().next().unwrap_or_default().trim_matches(['"', '\''])
}

/// Puts the tools that an option or `utc.toml` names in the place of those that the suite's substitutions do.
fn prefer_named_tools(substitutions: &mut [Substitution], toolchain: &Toolchain) {
    let mut replaces_clang = false;
    for Substitution { value, .. } in substitutions.iter_mut() {
        let programs = value.split([' ', '"', '\'']).filter(|word| word.starts_with('/'));
        let replaced = programs.filter_map(|it| Some((it.to_owned(), toolchain.replacement_for(Path::new(it))?)));
        for (own, named) in replaced.filter(|(own, _)| Path::new(own).is_file()).collect::<Vec<_>>() {
            replaces_clang |= own.ends_with("/clang");
            *value = value.replacen(&own, &quoted(named.as_os_str()), 1);
        }
    }
    // Each clang has headers of its own.
    let after_option =
        |it: &Substitution| Some(first_word(it.value.split_once("-cc1 -internal-isystem ")?.1).to_owned());
    if let Some(headers) = substitutions.iter().find_map(after_option).filter(|_| replaces_clang) {
        let named = quoted(toolchain.clang_headers().as_os_str());
        substitutions.iter_mut().for_each(|it| it.value = it.value.replace(&headers, &named));
    }
}
