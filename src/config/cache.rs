//! Keeps lit's answers in the user's cache folder, for as long as all that lit looked at stays the same.
//!
//! Each is one file, replaced by a rename. One that is missing or unreadable costs only the time to ask again.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::inputs::{Aspect, Stamp};
use super::probe::{self, Answer, Question};
use crate::error::Result;

/// They choose lit's Python, its modules and its parameters before any configuration is read.
const START_UP_VARIABLES: [&str; 5] = ["LIT_OPTS", "PYENV_VERSION", "PYTHONHOME", "PYTHONPATH", "VIRTUAL_ENV"];
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Serialize, Deserialize)]
struct Entry<A> {
    answer: A,
    digest: u64,
    /// The digest of the suite's entry, to which that of a folder adds.
    base: u64,
}

fn folder() -> Option<PathBuf> {
    let own = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    Some(own.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("utc/lit"))
}

/// As `probe::ask`, which is called only for what is not known.
pub fn ask(
    lit: &Path,
    question: &Question,
    folders: &[&Path],
    timeout: Duration,
) -> Result<Option<(Answer, Vec<Option<Answer>>)>> {
    let mut hasher = DefaultHasher::new();
    (probe::SCRIPT, lit, question).hash(&mut hasher);
    let cache = folder();
    let file = |folder: Option<&Path>| {
        let mut hasher = hasher.clone();
        folder.hash(&mut hasher);
        Some(cache.as_ref()?.join(format!("{:016x}.json", hasher.finish())))
    };
    let mut known: Vec<Option<Answer>> = folders.iter().map(|_| None).collect();
    let mut open: Vec<usize> = (0..folders.len()).collect();
    let cached = read(file(None), 0);
    if let Some((suite, base)) = &cached {
        let root = suite.values.as_ref().and_then(|values| values.get("source_root")?.as_str());
        open.retain(|&index| root.is_some_and(|root| folders[index].starts_with(root)));
        open.iter().for_each(|&index| known[index] = read(file(Some(folders[index])), *base).map(|(answer, _)| answer));
        open.retain(|&index| known[index].is_none());
    }
    if open.is_empty() && cached.is_some() {
        return Ok(cached.map(|(suite, _)| (suite, known)));
    }

    let asked: Vec<&Path> = open.iter().map(|&index| folders[index]).collect();
    let Some((mut suite, answers)) = probe::ask(lit, question, &asked, timeout)? else { return Ok(None) };
    suite.inputs.extend(START_UP_VARIABLES.map(|name| (Aspect::Variable, name.to_owned())));
    suite.inputs.push((Aspect::Content, lit.to_string_lossy().into_owned()));
    cache.as_deref().map(prepare);
    // Loading may make a file with a new name each time, so a suite that is known keeps its entry.
    let base = cached.map(|(_, base)| base).or_else(|| write(file(None), &suite, 0));
    for (index, answer) in open.into_iter().zip(answers) {
        base.zip(answer.as_ref()).map(|(base, answer)| write(file(Some(folders[index])), answer, base));
        known[index] = answer;
    }
    Ok(Some((suite, known)))
}

/// An answer that still holds, and its digest.
fn read(file: Option<PathBuf>, base: u64) -> Option<(Answer, u64)> {
    let entry: Entry<Answer> = serde_json::from_slice(&std::fs::read(file?).ok()?).ok()?;
    (entry.base == base && Stamp::of(&entry.answer.inputs).digest == entry.digest)
        .then_some((entry.answer, entry.digest))
}

fn write(file: Option<PathBuf>, answer: &Answer, base: u64) -> Option<u64> {
    let (file, stamp) = (file?, Some(Stamp::of(&answer.inputs)).filter(|it| it.was_settled_at(answer.since))?);
    // Only its owner can read such a file, which is as well: it holds variables' values.
    let temporary = tempfile::NamedTempFile::new_in(file.parent()?).ok()?;
    std::fs::write(&temporary, serde_json::to_vec(&Entry { answer, digest: stamp.digest, base }).ok()?).ok()?;
    temporary.persist(file).ok().map(|_| stamp.digest)
}

/// Makes the folder, and clears it of the entries of suites that may be long gone.
fn prepare(cache: &Path) {
    let _ = std::fs::create_dir_all(cache);
    for entry in cache.read_dir().into_iter().flatten().flatten() {
        if entry.metadata().and_then(|it| it.modified()).is_ok_and(|time| time.elapsed().is_ok_and(|age| age > MAX_AGE))
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
