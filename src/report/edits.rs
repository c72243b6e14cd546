//! The edits of `utc mend`, with the words that change marked.

use std::path::Path;

use anstyle::{AnsiColor, Style};

use super::terminal::{DIM, harmless, shown};
use crate::mending::{Edit, EditKind};
use crate::text::counted;

const OLD: Style = AnsiColor::Red.on_default();
const NEW: Style = AnsiColor::Green.on_default();

/// Words, and what stands between them a character at a time.
fn words(line: &str) -> Vec<String> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let letters: Vec<char> = line.trim().chars().collect();
    letters.chunk_by(|&left, &right| is_in_word(left) && is_in_word(right)).map(String::from_iter).collect()
}

/// Text that stays, then what goes after it and what comes.
fn stretches(edit: &Edit) -> Vec<[String; 3]> {
    let (before, after) = (words(&edit.before), words(&edit.after));
    let mut stretches = vec![<[String; 3]>::default()];
    for stretch in crate::review::stretches(before.iter().map(String::as_str), after.iter().map(String::as_str)) {
        let [old, new] = stretch.ranges;
        match stretches.last_mut().filter(|_| !stretch.is_same) {
            Some(last) => (last[1], last[2]) = (before[old].concat(), after[new].concat()),
            None => stretches.push([before[old].concat(), String::new(), String::new()]),
        }
    }
    // A blank or a mark between two changes reads better as part of one.
    stretches.dedup_by(|[same, old, new], earlier| {
        let joins = same.len() <= 2 && !same.contains(char::is_alphanumeric) && !(old.is_empty() && new.is_empty());
        if joins {
            earlier[1].extend([&**same, old]);
            earlier[2].extend([&**same, new]);
        }
        joins
    });
    stretches
}

/// What two edits have in common if they are the same edit: the words that change, and nothing of their lines.
pub fn gist(edit: &Edit) -> (EditKind, Vec<(String, String)>) {
    let changes = stretches(edit).into_iter().filter(|[_, old, new]| !old.is_empty() || !new.is_empty());
    let mut changes: Vec<(String, String)> =
        changes.map(|[_, old, new]| (old.trim().into(), new.trim().into())).collect();
    changes.sort();
    changes.dedup();
    (edit.kind, changes)
}

/// As `git diff --word-diff` marks it.
pub fn marked(edit: &Edit) -> String {
    let side = |style: Style, [open, close]: [&str; 2], text: &str| match text {
        "" => String::new(),
        _ => format!("{style}{open}{}{close}{style:#}", harmless(text)),
    };
    let stretch = |[same, old, new]: [String; 3]| {
        harmless(&same) + &side(OLD, ["[-", "-]"], &old) + &side(NEW, ["{+", "+}"], &new)
    };
    match edit.kind {
        EditKind::Removed => format!("{OLD}{}{OLD:#}", harmless(edit.before.trim())),
        EditKind::Added => format!("{NEW}{}{NEW:#}", harmless(edit.after.trim())),
        _ => stretches(edit).into_iter().map(stretch).collect(),
    }
}

pub fn verb(kind: EditKind) -> &'static str {
    match kind {
        EditKind::Removed => "removed",
        EditKind::Changed => "changed",
        EditKind::Added => "added",
        EditKind::Moved => "moved",
        EditKind::Renumbered => "renumbered",
    }
}

/// A line for each edit. Those that only keep an `@LINE` in place are shown if `shows_all`.
pub fn listed(edits: &[Edit], shows_all: bool) -> String {
    let wanted = edits.iter().filter(|edit| shows_all || edit.kind != EditKind::Renumbered);
    wanted.map(|edit| format!("{DIM}{:>5}{DIM:#} {:<7} {}\n", edit.line, verb(edit.kind), marked(edit))).collect()
}

/// Shows the first of the places where one edit is made, and counts them all.
pub fn question(places: &[(&Path, &Edit)]) -> String {
    const SHOWN: usize = 3;
    let tests = counted(places.chunk_by(|one, next| one.0 == next.0).count(), "test");
    let place =
        |(path, edit): &(&Path, &Edit)| format!("\n  {DIM}{}:{}{DIM:#}  {}", shown(path), edit.line, marked(edit));
    let examples: String = places.iter().take(SHOWN).map(place).collect();
    format!("\n{} {} in {tests}:{examples}", counted(places.len(), "check"), verb(places[0].1.kind))
}
