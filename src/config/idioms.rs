//! The built-in reading of a configuration that lit has not loaded: a few of its idioms, taken from its text.

use std::collections::BTreeMap;
use std::path::Path;

use crate::lit::{Settings, Shell};

/// These change what a test means. No others are taken, since the file may be one that is not trusted.
const VARIABLES: [&str; 2] = ["CLANG_NO_DEFAULT_CONFIG", "FILECHECK_OPTS"];

/// Adds what a `lit.cfg.py` or a `lit.local.cfg` plainly says.
pub fn read(file: &Path, settings: &mut Settings, variables: &mut BTreeMap<String, String>) {
    let Ok(bytes) = std::fs::read(file) else { return };
    let text = String::from_utf8_lossy(&bytes);
    let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    settings.allows_unused_prefixes |=
        code.iter().any(|line| line.contains("-allow-unused-prefixes") && !line.contains("=false"));
    for pair in code.windows(2).filter(|pair| pair[1].trim() == "config.unsupported = True") {
        let words: Vec<&str> = pair[0].split_whitespace().collect();
        if let ["if", "not", target, "in", "config.root.targets:"]
        | ["if", target, "not", "in", "config.root.targets:"] = words[..]
        {
            settings.required_backends.push(target.trim_matches(['"', '\'']).to_lowercase());
        }
    }
    // An indented line may be under a condition.
    for (target, value) in code.iter().filter_map(|line| line.strip_prefix("config.")?.split_once('=')) {
        let (target, value) = (target.trim_end(), value.trim());
        let name = target.strip_prefix("environment[").and_then(|rest| string_literal(rest.strip_suffix(']')?));
        match (target, name.filter(|name| VARIABLES.contains(name)).zip(string_literal(value))) {
            (_, Some((name, value))) => _ = variables.insert(name.into(), value.into()),
            ("recursiveExpansionLimit", _) => settings.recursion_limit = value.parse().ok(),
            ("test_format", _) => {
                let is_external = value.contains("not llvm_config.use_lit_shell") || value.contains("True");
                settings.shell = if is_external { Shell::Bash } else { Shell::Lit };
            }
            _ => {}
        }
    }
}

fn string_literal(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    text[1..].strip_suffix(quote).filter(|content| !content.contains([quote, '\\']))
}
