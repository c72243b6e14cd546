//! The tests that failed in a lit run. lit names a test by its suite and a path within it.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::config::{MAIN_NAMES, all_sites, first_file};
use crate::error::{Error, Result};
use crate::text::regex;

const TIMES: &str = ".lit_test_times.txt";
const FAILING_CODES: [&str; 4] = ["FAIL", "TIMEOUT", "UNRESOLVED", "XPASS"];

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Failure {
    suite: String,
    path: PathBuf,
    /// Folders that are likely to be the suite's.
    hints: Vec<PathBuf>,
}

/// The tests' files, which are looked for in the suites around and below `folders`.
pub fn failed_tests(from: &Path, folders: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let failures = if from.is_dir() { from_build_folder(from)? } else { from_report(from)? };
    let here = std::env::current_dir().map_err(Error::io("read", "."))?;
    let roots: Vec<PathBuf> = folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    let around: Vec<PathBuf> =
        roots.iter().flat_map(|root| root.ancestors()).filter(|it| is_suite(it)).map(Path::to_owned).collect();
    let below = std::cell::LazyCell::new(|| {
        let entries = roots.iter().flat_map(|root| ignore::WalkBuilder::new(root).max_depth(Some(4)).build().flatten());
        entries
            .filter(|entry| entry.depth() == 0 || is_suite(entry.path()))
            .map(ignore::DirEntry::into_path)
            .collect::<Vec<_>>()
    });
    // A report may lie in a build folder, and so may the user.
    let built = std::cell::LazyCell::new(|| {
        let builds = [here.join(from).parent().unwrap_or(&here).to_owned(), here.clone()];
        builds.iter().flat_map(|build| all_sites(build)).flat_map(|site| suites_named_in(&site)).collect::<Vec<_>>()
    });
    let tests = failures.iter().map(|failure| {
        let among = |suites: &[PathBuf]| {
            let holding = suites.iter().filter(|suite| suite.join(&failure.path).is_file());
            holding.min_by_key(|suite| !is_called(suite, &failure.suite)).map(|suite| suite.join(&failure.path))
        };
        let found =
            among(&failure.hints).or_else(|| among(&around)).or_else(|| among(&below)).or_else(|| among(&built));
        found.map_or(failure.path.clone(), |test| test.strip_prefix(&here).unwrap_or(&test).to_owned())
    });
    Ok(tests.collect())
}

fn configuration_of(suite: &Path) -> Option<PathBuf> {
    first_file(suite, &MAIN_NAMES)
}

fn is_suite(folder: &Path) -> bool {
    configuration_of(folder).is_some()
}

fn is_called(suite: &Path, name: &str) -> bool {
    let text = configuration_of(suite).and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
    text.lines().any(|line| line.starts_with("config.name") && line.contains(name))
}

fn from_report(from: &Path) -> Result<BTreeSet<Failure>> {
    let mut bytes = Vec::new();
    let read = match from == Path::new("-") {
        true => std::io::stdin().read_to_end(&mut bytes),
        false => std::fs::File::open(from).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.map_err(Error::io("read", from))?;
    let text = String::from_utf8_lossy(&bytes);
    let names = failed_names(text.trim_start_matches('\u{feff}'));
    let names = names
        .ok_or_else(|| Error::Usage(format!("{} is neither lit's JSON (-o) nor its text output", from.display())))?;
    let failure = |name: &String| {
        name.split_once(" :: ").map(|(suite, path)| Failure {
            suite: suite.into(),
            path: path.into(),
            hints: Vec::new(),
        })
    };
    Ok(names.iter().filter_map(failure).collect())
}

/// Nothing if the text is not lit's.
fn failed_names(text: &str) -> Option<Vec<String>> {
    if let Ok(report) = serde_json::from_str::<serde_json::Value>(text) {
        let failed = report["tests"]
            .as_array()?
            .iter()
            .filter(|test| test["code"].as_str().is_some_and(|it| FAILING_CODES.contains(&it)));
        return failed.map(|test| test["name"].as_str().map(str::to_owned)).collect();
    }
    let text = anstream::adapter::strip_str(text).to_string();
    let (mut names, mut in_list) = (Vec::new(), false);
    for line in text.lines() {
        if let Some(found) = regex!(r"(?:^| )([A-Z]+): (.+ :: .+) \([0-9]+ of [0-9]+.*\)$").captures(line) {
            names.extend(FAILING_CODES.contains(&&found[1]).then(|| found[2].to_owned()));
        } else if line.contains(" Tests (") {
            in_list = ["Failed", "Timed Out", "Unresolved", "Unexpectedly Passed"]
                .iter()
                .any(|heading| line.starts_with(heading));
        } else if in_list && line.starts_with("  ") && line.contains(" :: ") {
            names.push(line.trim().to_owned());
        }
    }
    let is_lit =
        ["Testing Time", "-- Testing: ", "Total Discovered Tests", " :: "].iter().any(|sign| text.contains(sign));
    (is_lit || text.trim().is_empty()).then_some(names)
}

/// The folders of the suites that a site configuration may lead to, the likeliest first.
fn suites_named_in(site: &Path) -> Vec<PathBuf> {
    let folder = site.parent().unwrap_or(site);
    let site = std::fs::read_to_string(site).unwrap_or_default();
    let quoted = site
        .split(['"', '\''])
        .filter(|it| it.contains('/') && !it.contains('\n'))
        .map(|it| folder.join(it.trim_end_matches("lit.cfg.py")));
    let named = quoted.flat_map(|path| [path.join("test"), path]).chain([folder.to_owned()]);
    let mut hints: Vec<PathBuf> = named.filter(|it| is_suite(it)).filter_map(|it| it.canonicalize().ok()).collect();
    // A site's own source folder is named last, where it loads the configuration there.
    hints.reverse();
    hints
}

/// lit records a failed test's time as negative, in each suite's folder of the build.
fn from_build_folder(build: &Path) -> Result<BTreeSet<Failure>> {
    let entries = ignore::WalkBuilder::new(build).standard_filters(false).max_depth(Some(5)).build().flatten();
    let records: Vec<PathBuf> =
        entries.filter(|entry| entry.file_name() == TIMES).map(ignore::DirEntry::into_path).collect();
    if records.is_empty() {
        return Err(Error::Usage(format!("{} has no {TIMES}; run lit there first", build.display())));
    }
    let mut failures = BTreeSet::new();
    for record in records {
        let folder = record.parent().unwrap_or(build);
        let hints = suites_named_in(&folder.join("lit.site.cfg.py"));
        let text = std::fs::read(&record).map_err(Error::io("read", &record))?;
        let text = String::from_utf8_lossy(&text);
        let failed = text.lines().filter_map(|line| line.strip_prefix('-')?.split_once(' '));
        let project = folder.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let suite = if project == "clang" { "Clang" } else { "LLVM" };
        failures.extend(failed.map(|(_, path)| Failure {
            suite: suite.into(),
            path: path.into(),
            hints: hints.clone(),
        }));
    }
    Ok(failures)
}

#[cfg(test)]
mod tests {
    use super::failed_names;

    #[test]
    fn text_and_json_name_the_failures() {
        let text = "PASS: S :: a.ll (1 of 3)\r\nFAIL: S :: b c.ll (2 of 3)\r\nSkipped Tests (1):\n  S :: d.ll\nFailed Tests (1):\n  S :: e.ll\n";
        assert_eq!(failed_names(text).unwrap(), ["S :: b c.ll", "S :: e.ll"]);
        assert_eq!(
            failed_names(r#"{"tests": [{"name": "S :: a", "code": "XFAIL"}, {"name": "S :: b", "code": "FAIL"}]}"#)
                .unwrap(),
            ["S :: b"]
        );
        assert_eq!(failed_names("some other file"), None);
    }
}
