//! RUN lines that share a prefix but disagree: saying so, or giving them prefixes of their own.

use std::collections::{BTreeMap, BTreeSet};

use super::note::Note;
use crate::error::{Conflict, Error, Result};
use crate::generate::Gap;
use crate::lit::Plan;
use crate::syntax::{Keyword, Language, ScriptLine, Source, TestFile, with_prefixes};
use crate::text::is_word;

pub fn conflicts(losses: &[&Gap], plan: &Plan, leaves_nothing: bool, line_of: impl Fn(usize) -> usize) -> Error {
    let conflicts = losses.iter().map(|gap| {
        let (runs, texts): (Vec<usize>, Vec<_>) = gap.texts.iter().map(|(run, text)| (*run, text.as_deref())).unzip();
        let prefixes = |index: usize| &plan.runs[runs[index]].filecheck.prefixes;
        let own = gap.uncovered[0];
        let shared_with = |other: usize| prefixes(own).iter().find(|prefix| prefixes(other).contains(prefix));
        let others = (0..runs.len()).filter(|&other| other != own && shared_with(other).is_some());
        let other = others.min_by_key(|&other| texts[other] == texts[own]).unwrap_or(own);
        let sides = [own.min(other), own.max(other)];
        let [left, right] = sides.map(|index| texts[index]);
        let differences = match (left, right) {
            (Some(left), Some(right)) if left == right => {
                ["(the same text, but more than once or in another order)"; 2]
            }
            (Some(left), Some(right)) => {
                let [left, right] = [left, right].map(|text| text.lines().chain(["(nothing more)"]));
                left.zip(right).find(|(a, b)| a != b).unwrap_or_default().into()
            }
            _ => [left, right].map(|text| if text.is_some() { "(has it)" } else { "(does not have it)" }),
        };
        let sides = [0, 1].map(|side| (line_of(runs[sides[side]]), differences[side].trim().to_owned()));
        Conflict {
            subject: gap.subject.clone(),
            prefix: shared_with(other).cloned().unwrap_or_default(),
            leaves_nothing,
            sides,
        }
    });
    Error::Conflicts(conflicts.collect())
}

/// The test with as few new prefixes as close the gaps, and their names.
pub fn with_new_prefixes(
    text: &[u8],
    language: Language,
    losses: &[&Gap],
    plan: &Plan,
) -> Result<(Vec<u8>, Vec<String>)> {
    // One prefix for each set of runs that agree on a gap, or one for each set that agree on all: whichever are fewer.
    let mut agreeing: BTreeSet<Vec<usize>> = BTreeSet::new();
    for gap in losses {
        let like = |own: usize| {
            let others = gap.uncovered.iter().map(|&other| &gap.texts[other]);
            others.filter(|(_, text)| *text == gap.texts[own].1).map(|(run, _)| *run).collect()
        };
        agreeing.extend(gap.uncovered.iter().copied().map(like));
    }
    let mut classes: BTreeMap<Vec<bool>, Vec<usize>> = BTreeMap::new();
    for run in agreeing.iter().flatten().copied().collect::<BTreeSet<_>>() {
        classes.entry(agreeing.iter().map(|group| group.contains(&run)).collect()).or_default().push(run);
    }
    let groups: BTreeSet<Vec<usize>> =
        if agreeing.len() < classes.len() { agreeing } else { classes.into_values().collect() };
    let involved: Vec<usize> =
        losses.iter().flat_map(|gap| &gap.texts).map(|(run, _)| *run).collect::<BTreeSet<_>>().into_iter().collect();
    add_prefixes(text, language, plan, &groups.into_iter().collect::<Vec<_>>(), &involved, Position::Last)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    /// Ahead of a run's prefixes that fewer runs share, and so preferred to them.
    ByWidth,
    Last,
}

/// Gives each group of runs a prefix, named for what sets it apart among `involved`.
pub fn add_prefixes(
    text: &[u8],
    language: Language,
    plan: &Plan,
    groups: &[Vec<usize>],
    involved: &[usize],
    position: Position,
) -> Result<(Vec<u8>, Vec<String>)> {
    let source = Source::new(text);
    let file = source.parse(language);
    let mut names: Vec<String> = Vec::new();
    for group in groups {
        names.push(free_name(&readable_name(plan, group, involved), file.text(), &names));
    }
    let script = run_lines(&file)?;
    let edits = groups.iter().flatten().collect::<BTreeSet<_>>().into_iter().map(|&run| {
        let added = groups.iter().zip(&names).filter(|(group, _)| group.contains(&run)).map(|(_, name)| name.clone());
        let mut prefixes = plan.runs[run].filecheck.prefixes.clone();
        prefixes.extend(added);
        if position == Position::ByWidth {
            let new = |prefix: &String| names.iter().position(|name| name == prefix).map(|at| groups[at].len());
            let old = |prefix: &String| plan.runs.iter().filter(|run| run.filecheck.prefixes.contains(prefix)).count();
            prefixes.sort_by_key(|prefix| std::cmp::Reverse(new(prefix).unwrap_or_else(|| old(prefix))));
        }
        (&script[plan.runs[run].line], prefixes)
    });
    Ok((with_prefixes(&file, &edits.collect::<Vec<_>>())?, names))
}

/// Takes the prefixes that other runs read off the `generated` ones. Those that have no other get a new one.
pub fn without_shared_prefixes(
    text: &[u8],
    language: Language,
    plan: &Plan,
    generated: &[usize],
) -> Result<(Vec<u8>, Vec<Note>)> {
    let (source, all) = (Source::new(text), Vec::from_iter(0..plan.runs.len()));
    let (file, prefixes) = (source.parse(language), |run: usize| &plan.runs[run].filecheck.prefixes);
    let others = all.iter().filter(|run| !generated.contains(run) && plan.runs[**run].filecheck.checks_the_test());
    let of_others: BTreeSet<&String> = others.flat_map(|&run| prefixes(run)).collect();
    let own = |run: usize| Vec::from_iter(prefixes(run).iter().filter(|it| !of_others.contains(it)).cloned());
    let bare = Vec::from_iter(generated.iter().copied().filter(|&run| own(run).is_empty()));
    let name = free_name(&readable_name(plan, &bare, &all), file.text(), &[]);
    let script = run_lines(&file)?;
    let edits = generated
        .iter()
        .filter(|&&run| own(run) != *prefixes(run))
        .map(|&run| (&script[plan.runs[run].line], if bare.contains(&run) { vec![name.clone()] } else { own(run) }));
    let bytes = with_prefixes(&file, &edits.collect::<Vec<_>>())?;
    let taken = of_others.iter().filter(|it| generated.iter().any(|&run| prefixes(run).contains(it)));
    let taken = Note::UnsharedPrefixes(taken.map(ToString::to_string).collect());
    Ok((bytes, [taken].into_iter().chain((!bare.is_empty()).then(|| Note::AddedPrefixes(vec![name]))).collect()))
}

fn run_lines(file: &TestFile) -> Result<Vec<ScriptLine>> {
    Ok(file.script()?.into_iter().filter(|line| line.keyword == Keyword::Run).collect())
}

fn free_name(stem: &str, text: &str, taken: &[String]) -> String {
    let mut candidates =
        [stem.into(), format!("CHECK-{stem}")].into_iter().chain((2..).map(|it| format!("{stem}-{it}")));
    candidates.find(|name| !taken.contains(name) && !mentions(text, name)).expect("the numbers have no end")
}

/// Whether the word is already a prefix, or stands where FileCheck would take it for one.
fn mentions(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        let is_part = |byte: Option<u8>| byte.is_some_and(|byte| is_word(byte) || byte == b'-');
        !is_part(text[..at].bytes().next_back()) && !text[at + word.len()..].bytes().next().is_some_and(is_word)
    })
}

/// From the arguments that all of `group` have and some other run lacks: `AVX2` for `-mattr=+avx2`.
fn readable_name(plan: &Plan, group: &[usize], involved: &[usize]) -> String {
    let words_of = |run: usize| -> Vec<String> {
        let arguments =
            plan.runs[run].producers.iter().flat_map(|command| command.arguments()).filter(|it| !it.contains('%'));
        arguments.flat_map(telling_words).collect()
    };
    let (own, others): (Vec<usize>, Vec<usize>) = involved.iter().partition(|run| group.contains(run));
    let [own, others] = [own, others].map(|runs| runs.into_iter().map(words_of).collect::<Vec<_>>());
    let mut unexplained: Vec<&Vec<String>> = others.iter().collect();
    let mut chosen: Vec<&str> = Vec::new();
    for word in own.first().into_iter().flatten().filter(|word| own.iter().all(|words| words.contains(word))) {
        if chosen.len() < 3 && unexplained.iter().any(|words| !words.contains(word)) {
            unexplained.retain(|words| words.contains(word));
            chosen.push(word);
        }
    }
    match chosen.join("-") {
        name if name.starts_with(|c: char| c.is_ascii_alphabetic()) => name,
        name if name.is_empty() => if others.is_empty() { "COMMON" } else { "DEFAULT" }.into(),
        name => format!("CHECK-{name}"),
    }
}

fn telling_words(argument: &str) -> Vec<String> {
    let flag = argument.strip_prefix("-D").unwrap_or(argument).trim_start_matches('-');
    let words: Vec<String> = match flag.split_once('=') {
        Some((name, "0" | "false")) => vec![format!("no-{name}")],
        Some((name, "1" | "true")) => vec![name.into()],
        Some((name, number)) if number.starts_with(|c: char| c.is_ascii_digit()) => {
            vec![format!("{}{number}", name.rsplit('-').next().unwrap_or(name))]
        }
        Some(("mattr", features)) => {
            features.split(',').map(|it| it.strip_prefix('-').map_or(it.into(), |off| format!("no-{off}"))).collect()
        }
        Some((name, triple)) if name.ends_with("triple") => triple.split('-').map(str::to_owned).collect(),
        Some((_, values)) => values.split(',').map(str::to_owned).collect(),
        None if argument.starts_with('-') => vec![flag.into()],
        None => flag.split('-').map(str::to_owned).collect(),
    };
    let cleaned = |word: String| {
        let parts = word.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join("-").to_uppercase()
    };
    let is_suffix =
        |word: &str| ["NEXT", "SAME", "NOT", "DAG", "LABEL", "EMPTY", "COM", "RUN"].iter().any(|it| word.ends_with(it));
    words.into_iter().map(cleaned).filter(|word| !word.is_empty() && !is_suffix(word)).collect()
}

#[cfg(test)]
mod tests {
    use super::telling_words;

    #[test]
    fn arguments_give_readable_words() {
        let arguments =
            ["-mattr=+sse4.1,-avx", "-O2", "-global-isel=0", "-DWIDE", "-force-vector-width=4", "-mtriple=i686--"];
        assert_eq!(
            arguments.map(telling_words).concat(),
            ["SSE4-1", "NO-AVX", "O2", "NO-GLOBAL-ISEL", "WIDE", "WIDTH4", "I686"]
        );
    }
}
