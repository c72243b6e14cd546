//! Paths and options into the list of tests, in path order.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use ignore::{WalkBuilder, WalkState};

use super::arguments::Selection;
use super::task::Task;
use super::{changed, failures};
use crate::error::{Error, Result};
use crate::syntax::{BYTE_ORDER_MARK, has_header};

pub struct Candidate {
    /// As the user would write it.
    pub path: PathBuf,
    /// Stands in for the cost of updating it.
    pub size: u64,
    pub origin: Origin,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Only naming a test starts generating its checks.
    Named,
    /// By a walk, by git, or with `--update-only`.
    Found,
    /// It failed in lit, and has no header.
    HandWrittenFailure,
    Staged(Vec<u8>),
}

/// lit runs nothing in an `Inputs` folder, and the rest are copies of tests.
pub fn is_test_path(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_copy = [".expected", ".orig", ".rej", ".bak", "~"].iter().any(|suffix| name.ends_with(suffix));
    !is_copy && !path.components().any(|part| part.as_os_str() == "Inputs")
}

fn is_wanted(path: &Path, task: &Task) -> bool {
    const FIRST_READ: usize = 1024;
    const SCRIPT_WITHIN: u64 = 1 << 20;
    let Ok(file) = File::open(path) else { return true };
    if task.mends() {
        return !is_prose(path) && runs_filecheck(file);
    } else if !matches!(task, Task::Body | Task::BodyShell) {
        // One that cannot be read is reported when its turn comes.
        return has_header(BufReader::with_capacity(FIRST_READ, file)).unwrap_or(true);
    }
    let mut start = Vec::new();
    let starts_script = |line: &str| crate::syntax::part_name(line) == Some("gen");
    file.take(SCRIPT_WITHIN).read_to_end(&mut start).is_ok()
        && String::from_utf8_lossy(&start).lines().any(starts_script)
}

/// These quote RUN lines, and are not tests.
fn is_prose(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| ["md", "rst", "html", "patch", "diff", "log", "json"].iter().any(|other| it == *other))
}

fn runs_filecheck(file: File) -> bool {
    const RUN_LINES_WITHIN: u64 = 16 << 20;
    let mut text = Vec::new();
    let holds = |text: &[u8], word: &str| memchr::memmem::find(text, word.as_bytes()).is_some();
    file.take(RUN_LINES_WITHIN).read_to_end(&mut text).is_err() || (holds(&text, "RUN:") && holds(&text, "FileCheck"))
}

fn candidate(path: &Path, origin: Origin) -> Candidate {
    let path: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
    Candidate { size: path.metadata().map_or(0, |metadata| metadata.len()), path, origin }
}

pub fn candidates(selection: &Selection, task: &Task) -> Result<Vec<Candidate>> {
    let is_default = selection.paths.is_empty();
    let paths = if is_default {
        vec![".".into()]
    } else {
        selection.paths.iter().map(|path| expanded(path)).collect::<Result<Vec<_>>>()?.concat()
    };
    // Where the paths only narrow another choice, one that is mistyped would otherwise choose nothing, and pass.
    if selection.failed.is_some() || selection.changed.is_some() {
        paths.iter().try_for_each(|path| path.metadata().map(drop).map_err(Error::io("read", path)))?;
    }
    let is_within_paths = |file: &PathBuf| {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        is_default || paths.iter().any(|path| real(file).starts_with(real(path)))
    };
    let mut candidates = Vec::new();
    if let Some(from) = &selection.failed {
        for test in failures::failed_tests(from, &paths)?.into_iter().filter(is_within_paths) {
            candidates.push(candidate(
                &test,
                if test.is_file() && (task.mends() || is_wanted(&test, task)) {
                    Origin::Found
                } else {
                    Origin::HandWrittenFailure
                },
            ));
        }
    } else if let Some(revision) = &selection.changed {
        let changed = changed::changed_files(revision)?.into_iter().filter(is_within_paths);
        candidates.extend(
            changed
                .filter(|it| it.is_file() && is_test_path(it) && is_wanted(it, task))
                .map(|it| candidate(&it, Origin::Found)),
        );
    } else {
        for path in &paths {
            if path.is_dir() {
                candidates.extend(walk(path, task));
            } else if !selection.update_only {
                candidates.push(candidate(path, Origin::Named));
            } else if task.mends() && File::open(path).is_ok_and(|it| !has_header(BufReader::new(it)).unwrap_or(true)) {
                continue;
            } else if !path.exists() || (is_wanted(path, task) && is_test_path(path)) {
                candidates.push(candidate(path, Origin::Found));
            }
        }
    }
    candidates.sort_by(|a, b| (&a.path, &a.origin).cmp(&(&b.path, &b.origin)));
    candidates.dedup_by(|a, b| a.path == b.path);
    let (first, step) = selection.shard.unwrap_or((1, 1));
    Ok(candidates.into_iter().skip(first - 1).step_by(step).collect())
}

/// A list file's lines, or a pattern's matches. A file of that very name comes first.
fn expanded(path: &Path) -> Result<Vec<PathBuf>> {
    let text = path.to_string_lossy();
    if path.exists() {
        return Ok(vec![path.to_owned()]);
    } else if let Some(list) = text.strip_prefix('@') {
        let bytes = std::fs::read(list).map_err(Error::io("read", list))?;
        let lines =
            bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes).split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        return Ok(lines.filter(|line| !line.is_empty()).map(crate::run::path_from_bytes).collect());
    }
    let matches: Vec<PathBuf> = glob::glob(&text).into_iter().flatten().flatten().collect();
    Ok(if matches.is_empty() { vec![path.to_owned()] } else { matches })
}

fn walk(folder: &Path, task: &Task) -> Vec<Candidate> {
    let found = Mutex::new(Vec::new());
    let mut walker = WalkBuilder::new(folder);
    walker.require_git(false).filter_entry(|entry| is_test_path(entry.file_name().as_ref()) || entry.depth() == 0);
    walker.build_parallel().run(|| {
        Box::new(|entry| {
            let path = match &entry {
                Ok(entry)
                    if entry.file_type().is_some_and(|it| it.is_file())
                        || (entry.path_is_symlink() && entry.path().is_file()) =>
                {
                    entry.path()
                }
                // A folder that cannot be read may hold stale tests, so it is reported as an unreadable test is.
                Err(ignore::Error::WithPath { path, err }) if err.is_io() => path,
                _ => return WalkState::Continue,
            };
            if is_wanted(path, task) {
                found.lock().unwrap().push(candidate(path, Origin::Found));
            }
            WalkState::Continue
        })
    });
    found.into_inner().unwrap()
}
