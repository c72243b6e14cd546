//! `utc mend -i`: one question for each distinct edit, in however many tests it is made.

use std::io::IsTerminal;

use rustc_hash::{FxHashMap, FxHashSet};

use super::files;
use crate::error::{Error, Result};
use crate::mending::{Edit, EditKind};
use crate::report::{self, Pending, Report, Reporter, State};

pub fn check_terminal() -> Result<()> {
    let is_there = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    is_there
        .then_some(())
        .ok_or(Error::Usage("-i asks at a terminal, and there is none; --diff shows the edits".into()))
}

/// Writes each test all of whose edits are accepted. It would still fail with only some of them.
pub fn ask_and_write(mut tests: Vec<(usize, Report)>, reporter: &mut Reporter) {
    reporter.end_progress();
    tests.sort_by_key(|(index, _)| *index);
    let mut groups: Vec<Vec<(usize, &Edit)>> = Vec::new();
    let mut group_of = FxHashMap::default();
    for (test, (_, report)) in tests.iter().enumerate() {
        for edit in report.edits.iter().filter(|edit| edit.kind != EditKind::Renumbered) {
            let group = *group_of.entry(report::gist(edit)).or_insert(groups.len());
            groups.resize_with(groups.len().max(group + 1), Vec::new);
            groups[group].push((test, edit));
        }
    }
    groups.sort_by_key(|group| (group[0].1.kind != EditKind::Removed, std::cmp::Reverse(group.len())));

    let (mut declined, mut answer_to_all) = (FxHashSet::default(), None);
    for group in groups {
        let open = group.iter().filter(|(test, _)| !declined.contains(test));
        let places: Vec<_> = open.map(|&(test, edit)| (tests[test].1.path.as_path(), edit)).collect();
        if !places.is_empty() && !answer_to_all.unwrap_or_else(|| ask(&report::question(&places), &mut answer_to_all)) {
            declined.extend(group.iter().map(|&(test, _)| test));
        }
    }
    for (test, (index, mut report)) in tests.into_iter().enumerate() {
        let is_accepted = !declined.contains(&test) && !crate::run::is_interrupted();
        if let Some(Pending { path, old, new }) = report.pending.take().filter(|_| is_accepted) {
            report.state = files::replace(&path, &old, &new).map_or_else(State::Refused, |_| State::Updated);
        }
        reporter.add(index, report);
    }
}

fn ask(question: &str, answer_to_all: &mut Option<bool>) -> bool {
    report::say(question);
    loop {
        anstream::eprint!("Make this edit? y: yes, n: no, a: this and all the rest, q: none of the rest > ");
        let mut answer = String::new();
        let has_ended = !matches!(std::io::stdin().read_line(&mut answer), Ok(1..)) || crate::run::is_interrupted();
        match if has_ended { "q" } else { answer.trim() } {
            "y" | "yes" => return true,
            "n" | "no" => return false,
            "a" => return *answer_to_all.insert(true),
            "q" => return *answer_to_all.insert(false),
            _ => {}
        }
    }
}
