//! RUN lines whose checks cannot fail.

use rustc_hash::FxHashSet;

use crate::lit::Plan;
use crate::syntax::{Language, Source};

/// The first run that has no check in `text` but ones that match anything.
pub fn vacuous_run(plan: &Plan, text: &[u8], language: Language) -> Option<usize> {
    let source = Source::new(text);
    let prefixes: FxHashSet<&str> = plan.runs.iter().flat_map(|run| &run.filecheck.prefixes).map(|it| &**it).collect();
    let checks = source.parse(language).checks(|prefix| prefixes.contains(prefix));
    let telling: FxHashSet<&str> =
        checks.iter().filter(|it| !it.check.pattern.matches_anything()).map(|it| &*it.check.prefix).collect();
    plan.runs.iter().map(|run| &run.filecheck).position(|filecheck| {
        let forbids = filecheck.command.option("implicit-check-not").is_some();
        filecheck.checks_the_test() && !forbids && filecheck.prefixes.iter().all(|prefix| !telling.contains(&**prefix))
    })
}
