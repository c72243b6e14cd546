//! Finds a kept `-NOT` that passes only because new checks match the very thing that it forbids.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::engine::tester::Tester;
use crate::error::Result;
use crate::filecheck::Directive;
use crate::run::Matches;
use crate::syntax::{OldChecks, Place, Source, TestFile, WrittenCheck};

/// The number of its line in `old`, which has a header. FileCheck is asked only if it has such a `-NOT`.
pub fn bypassed_not(tester: &mut Tester, old: &[u8], new: &[u8]) -> Result<Option<usize>> {
    if memchr::memmem::find(old, b"-NOT").is_none() {
        return Ok(None);
    }
    let execution = tester.execution(new)?;
    let is_read =
        |prefix: &str| execution.plan.runs.iter().flat_map(|run| &run.filecheck.prefixes).any(|it| it == prefix);
    let sources = [old, new].map(Source::new);
    let files = sources.each_ref().map(|source| source.parse(tester.language));
    let places = files.each_ref().map(|file| OldChecks::new(file, tester.kind.about().arrangement, |_| Some("")));
    let checks = files.each_ref().map(|file| file.checks(is_read));

    // One that fails in the midst of a function's generated checks is taken for outdated, as they are.
    let is_deliberate = |it: &&WrittenCheck| {
        let is_in_function = matches!(places[0].place(it.index), Place::Function(name) if name != Some(""));
        it.check.directive == Directive::Not
            && !places[0].is_generated(it.index)
            && (!is_in_function || places[0].is_kept_on_purpose(&files[0], it.index))
    };
    let deliberate = Vec::from_iter(checks[0].iter().filter(is_deliberate));
    if deliberate.is_empty() {
        return Ok(None);
    }
    let failed =
        |matches: &[Option<Arc<Matches>>], index| matches.iter().flatten().any(|it| it.failed.contains(&index));
    let before = tester.execution(old)?;
    let matches = tester.matches(&before, old)?;
    if let Some(failing) = deliberate.iter().find(|it| failed(&matches, it.index)) {
        let (pattern, matches) = (&failing.check.pattern, tester.matches(&execution, new)?);
        let still_fails = checks[1].iter().any(|it| it.check.pattern == *pattern && failed(&matches, it.index));
        return Ok((!still_fails).then_some(failing.index + 1));
    }

    // A stale check above it may have kept FileCheck from getting there.
    let known: FxHashSet<_> = checks[0].iter().filter_map(|it| subject(&files[0], &places[0], it)).collect();
    let is_first = |it: &&WrittenCheck| subject(&files[1], &places[1], it).is_some_and(|it| !known.contains(&it));
    let firsts: FxHashSet<usize> = checks[1].iter().filter(is_first).map(|it| it.index).collect();
    let is_kept_not = |it: &&WrittenCheck| it.check.directive == Directive::Not && !places[1].is_generated(it.index);
    if firsts.is_empty() || !checks[1].iter().any(|it| is_kept_not(&it)) {
        return Ok(None);
    }
    // Without those checks, each `-NOT` guards what it did before the update.
    let without =
        files[1].edited(|index, line| Some(if firsts.contains(&index) { &[][..] } else { line.bytes }.into()));
    let matches = tester.matches(&execution, &without)?;
    let fails = |it: &&WrittenCheck| failed(&matches, it.index);
    let Some(bypassed) = checks[1].iter().filter(is_kept_not).find(fails) else { return Ok(None) };
    let original =
        checks[0].iter().find(|it| it.check.directive == Directive::Not && it.check.pattern == bypassed.check.pattern);
    Ok(original.map(|it| it.index + 1))
}

/// The prefix of a generated check, and the function or the global that it is about.
fn subject<'a>(file: &TestFile<'a>, places: &OldChecks<'a>, written: &WrittenCheck) -> Option<(&'a str, &'a str)> {
    let line = &file.lines[written.index];
    let name = match places.place(written.index) {
        _ if !places.is_generated(written.index) => None,
        Place::Function(name) => name,
        Place::Globals if line.pattern().starts_with('@') => line.pattern().split(' ').next(),
        _ => None,
    };
    line.prefix().zip(name)
}
