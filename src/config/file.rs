//! `utc.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::GitignoreBuilder;
use serde::Deserialize;

use super::values::Config;
use crate::error::{Error, Result};
use crate::lit::{Settings, Substitution};
use crate::options::parse_settings;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct File {
    llvm_bin: Option<PathBuf>,
    build_dir: Option<PathBuf>,
    new_test_options: String,
    allow_unused_prefixes: bool,
    minimal: bool,
    exclude: Vec<String>,
    substitutions: BTreeMap<String, String>,
    features: BTreeMap<String, bool>,
    tools: BTreeMap<String, LikeTool>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum LikeTool {
    Opt,
    Llc,
    LlvmMc,
    LlvmMca,
}

/// The configuration in `folder`, if it has a `utc.toml`.
pub fn read(folder: &Path) -> Result<Option<Config>> {
    let path = folder.join("utc.toml");
    match std::fs::read(&path) {
        Ok(bytes) => {
            parse(&String::from_utf8_lossy(&bytes), folder).map(Some).map_err(|message| Error::Config { path, message })
        }
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::io("read", path)(error)),
    }
}

fn parse(text: &str, folder: &Path) -> Result<Config, String> {
    let file: File = toml::from_str(text).map_err(|error| explained(&error, text))?;
    let mut exclusions = GitignoreBuilder::new(folder);
    for pattern in &file.exclude {
        exclusions.add_line(None, pattern).map_err(|error| format!("exclude: {error}"))?;
    }
    if let Some(name) = file.substitutions.keys().find(|name| !name.starts_with('%') || name.len() == 1) {
        return Err(format!("the substitution `{name}` must be a `%` and a name"));
    }
    let root = crate::text::quoted(folder.as_os_str());
    let mut substitutions: Vec<_> = file.substitutions.into_iter().chain([("%{utc-root}".into(), root)]).collect();
    substitutions.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    let name_of = |tool| match tool {
        LikeTool::Opt => "opt",
        LikeTool::Llc => "llc",
        LikeTool::LlvmMc => "llvm-mc",
        LikeTool::LlvmMca => "llvm-mca",
    };
    Ok(Config {
        llvm_bin: file.llvm_bin.map(|path| folder.join(path)),
        build_dir: file.build_dir.map(|path| folder.join(path)),
        lit: Settings {
            substitutions: substitutions.iter().map(|(name, value)| Substitution::of_name(name, value)).collect(),
            features: file.features,
            allows_unused_prefixes: file.allow_unused_prefixes,
            ..Settings::default()
        },
        tools: file.tools.into_iter().map(|(name, tool)| (name, name_of(tool))).collect(),
        new_test_settings: parse_settings(&file.new_test_options)
            .map_err(|problem| format!("new-test-options: {problem}"))?,
        is_minimal: file.minimal,
        exclusions: Some(exclusions.build().map_err(|error| format!("exclude: {error}"))?),
    })
}

/// serde lists the names that it knows in backquotes, after the one that it does not.
fn explained(error: &toml::de::Error, text: &str) -> String {
    let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
    let mut names = error.message().split('`').skip(1).step_by(2);
    let unknown = names.next().filter(|_| error.message().starts_with("unknown"));
    let nearest =
        unknown.and_then(|unknown| names.max_by(|a, b| strsim::jaro(a, unknown).total_cmp(&strsim::jaro(b, unknown))));
    match (unknown, nearest) {
        (Some(unknown), Some(nearest)) => {
            format!("line {line}: `{unknown}` is not known here; did you mean `{nearest}`?")
        }
        _ => format!("line {line}: {}", error.message()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_key_suggests_the_right_one() {
        let message = parse("\n[substitution]\n", Path::new("/p")).err().unwrap();
        assert_eq!(message, "line 2: `substitution` is not known here; did you mean `substitutions`?");
    }

    #[test]
    fn paths_are_relative_to_the_file() {
        let config = parse("\u{feff}llvm-bin = 'bin'\r\nexclude = ['old/']\r\n", Path::new("/p")).unwrap();
        assert_eq!(config.llvm_bin.as_deref(), Some(Path::new("/p/bin")));
        assert!(config.excludes(Path::new("/p/a/old/t.ll")) && !config.excludes(Path::new("/p/a/t.ll")));
    }
}
