//! Tries a new text as another checkout would run it.
//!
//! Drafting runs only the lines that lead to FileCheck, and often only on the text that the test holds. That leaves
//! two doubts: a line such as `clang -verify` may notice the new checks, and they may hold something of the test's
//! path or inode. Only running shows either.

use rustc_hash::FxHashSet;

use super::note::Note;
use super::sensitivity::may_notice_checks;
use super::tester::Tester;
use crate::error::{Error, Result};
use crate::filecheck::Directive;
use crate::lit::{Plan, RunLine};
use crate::run::{Runner, Start, Workspace};
use crate::syntax::{Header, Language, Preamble, Source, labelled_function, script_of};

/// Returns notes on the lines that cannot be run here.
pub fn try_elsewhere(tester: &mut Tester, old: &[u8], new: &[u8], is_conversion: bool) -> Result<Vec<Note>> {
    let (known, source) = (tester.execution(new)?, Source::new(new));
    let takes_name =
        |line: &RunLine| line.commands().any(|it| it.tool() != "FileCheck" && it.arguments().any(names_test));
    let may_hold_path =
        known.plan.lines.iter().any(takes_name) && (is_conversion || could_be_of_path(old, &source, tester.language));
    // Only of upstream's kinds, in IR and C, is it well known what the tools make of comments.
    let is_unfamiliar =
        !matches!(tester.language, Language::Ir | Language::C) || Preamble::of(new).headers.iter().any(Header::is_own);
    let may_misread = is_conversion && is_unfamiliar;
    let wanted = known.plan.lines.iter().map(|line| match line.is_needed {
        true => may_misread || (may_hold_path && takes_name(line)),
        false => is_conversion || line.commands().any(|command| may_notice_checks(command, source.text())),
    });
    let mut wanted: Vec<bool> = wanted.collect();
    // What such a line writes may be read by one that is not given the test itself.
    if known
        .plan
        .lines
        .iter()
        .zip(&wanted)
        .any(|(line, &is_wanted)| is_wanted && line.is_needed && !line.access.is_empty())
    {
        known.plan.lines.iter().zip(&mut wanted).for_each(|(line, is_wanted)| *is_wanted |= line.is_needed);
    }
    if !wanted.contains(&true) {
        return Ok(Vec::new());
    }
    let (numbers, tester) =
        (Vec::from_iter(tester.execution(old)?.plan.lines.iter().map(|it| it.source.number())), &*tester);
    let (plan, workspace) =
        (plan_of(tester, new, |index| wanted[index])?, Workspace::elsewhere(tester.test.path, new)?);
    let trial =
        tester.run_needed_lines(&plan, new, Runner { start: Start::Cold, ..tester.runner(&workspace.paths) })?;
    let index_of = |number| plan.lines.iter().position(|it| it.source.number() == number).unwrap_or(0);
    let Some(Error::Tool { line, failure, assumed }) = trial.failure else {
        let notes = trial.unverified.into_iter().map(|note| match note {
            Note::NotVerified { line, reason } => Note::NotVerified { line: numbers[index_of(line)], reason },
            other => other,
        });
        return trial.failure.map_or(Ok(notes.collect()), Err);
    };
    let index = index_of(line);
    let (line, alone) = (numbers[index], plan_of(tester, old, |other| other == index)?);
    let passes =
        |workspace: Workspace| !matches!(tester.runner(&workspace.paths).execute(&alone).lines[index], Some(Err(_)));
    if failure.command.contains("FileCheck") {
        Err(Error::DependsOnPath { line, failure })
    } else if passes(Workspace::elsewhere(tester.test.path, old)?) {
        Err(Error::Displaces { line, failure })
    } else if passes(tester.workspace(old)?) {
        Ok(vec![Note::NotVerified { line, reason: "it cannot be run on a copy of the test".into() }])
    } else {
        Err(Error::Tool { line, failure, assumed })
    }
}

/// A plan for only the wanted lines, and those that they need.
fn plan_of(tester: &Tester, text: &[u8], is_wanted: impl Fn(usize) -> bool) -> Result<Plan> {
    let mut plan = tester.plan(script_of(Source::new(text).text())?)?;
    plan.lines.iter_mut().for_each(|line| line.is_needed = false);
    plan.need(is_wanted);
    Ok(plan)
}

fn names_test(argument: &str) -> bool {
    ["%s", "%/s", "%{s:", "%t", "%/t"].iter().any(|name| argument.contains(name))
}

/// Whether the test's path or inode could explain what is new in the checks: as a hash, a length or a made-up name.
fn could_be_of_path(old: &[u8], new: &Source, language: Language) -> bool {
    let old = Source::new(old);
    let file = new.parse(language);
    let is_hash = |word: &&str| word.len() >= 6 && word.bytes().filter(u8::is_ascii_digit).count() >= 4;
    let hashes = |text| str::split(text, |c: char| !c.is_ascii_hexdigit()).filter(is_hash);
    let known = std::cell::LazyCell::new(|| hashes(old.text()).collect::<FxHashSet<_>>());
    let names: FxHashSet<&str> = file.defined_functions().map(|(_, name)| name).collect();
    let labels = file.lines.iter().filter(|line| language != Language::C && line.directive() == Some(Directive::Label));
    let mut labelled = labels.filter_map(|line| labelled_function(line.pattern()));
    ["_FILE", "source_location", "assert("].iter().any(|word| language == Language::C && new.text().contains(word))
        || hashes(new.text()).any(|word| !known.contains(word))
        || labelled.any(|(name, _)| !names.contains(name) && !old.text().contains(name))
}
