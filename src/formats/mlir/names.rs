//! Gives the values of a unit their variables: those of the old checks, the source's names, or else the operations'.

use rustc_hash::{FxHashMap, FxHashSet};

use super::placeholder::Placeholder;
use crate::filecheck::{Directive, Pattern, Piece, without_line_ends};
use crate::generate::{Renamer, Turn, ends_in_lit_keyword};
use crate::syntax::Line;

/// Hands out names that differ from each other, and that neither lit nor FileCheck takes for a directive.
#[derive(Clone)]
pub struct Namer<'a> {
    prefixes: &'a [&'a str],
    taken: FxHashSet<String>,
    counts: FxHashMap<String, usize>,
}

impl<'a> Namer<'a> {
    pub fn new(prefixes: &'a [&'a str]) -> Self {
        Self { prefixes, taken: FxHashSet::default(), counts: FxHashMap::default() }
    }

    pub fn take(&mut self, name: &str) -> bool {
        !self.prefixes.contains(&name) && name != "COM" && !ends_in_lit_keyword(name) && self.taken.insert(name.into())
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        let mut name = stem.to_owned();
        while !self.take(&name) {
            name = format!("{stem}_{}", self.counts.entry(stem.into()).and_modify(|count| *count += 1).or_insert(1));
        }
        name
    }
}

/// A line with only its local variables, each as a use.
fn with_local_uses(text: &str, mut name_of: impl FnMut(Piece) -> Option<String>) -> Pattern<'static> {
    Pattern::new(text.trim()).rewritten(|piece, pattern| match (name_of(piece), piece) {
        (Some(name), _) => pattern.push(Piece::Use(&name)),
        (None, Piece::Text(_)) => pattern.push(piece),
        _ => {}
    })
}

/// The old checks of the unit: from its label up to the next, or all at its place if it has none.
fn old_checks<'t>(turn: &Turn<'t>) -> &'t [&'t Line<'t>] {
    let is_label = |line: &&Line| line.directive() == Some(Directive::Label);
    let is_own = |line: &&Line| is_label(line) && crate::syntax::name_in_label(line.pattern()) == turn.unit.label;
    let Some(start) = turn.old.iter().position(is_own) else { return turn.old };
    &turn.old[start..=start + turn.old[start + 1..].iter().position(is_label).unwrap_or(turn.old.len() - start - 1)]
}

/// The variable for each number of a placeholder. `in_source` is asked only if some value has no old name.
pub fn local_variables(
    turn: &Turn,
    mut namer: Namer,
    in_source: impl FnOnce() -> FxHashMap<usize, String>,
) -> Vec<String> {
    // For each value, its stem and the row that first mentions it.
    let mut values: Vec<(String, usize)> = Vec::new();
    let new = turn.unit.body.lines().enumerate().map(|(row, text)| {
        with_local_uses(text, |piece| {
            let Placeholder::Local { stem, number } = Placeholder::of(piece)? else { return None };
            values.extend((number == values.len()).then(|| (stem.to_owned(), row)));
            Some(number.to_string())
        })
    });
    let new: Vec<Pattern> = new.collect();
    let old = old_checks(turn).iter().filter(|_| !values.is_empty()).map(|line| {
        with_local_uses(without_line_ends(line.pattern()), |piece| match piece {
            Piece::Use(name) | Piece::Definition { name, .. } if !name.starts_with('$') => Some(name.into()),
            _ => None,
        })
    });
    let old: Vec<Pattern> = old.collect();

    let mut variables = unchanged_names(&new, &old).unwrap_or_else(|| {
        let mut renamer = Renamer::default();
        new.iter().for_each(|line| renamer.add_new_pattern(line));
        old.iter().for_each(|line| renamer.add_old_line(line, false));
        let mut renames = renamer.renames(|_| false);
        let old_lines: FxHashSet<String> = old.iter().map(Pattern::skeleton).collect();
        // `C6` must not live on as the name of a seven.
        let still_fits = |name: &String, (stem, row): &(String, usize)| {
            old_lines.contains(&new[*row].skeleton())
                || name.strip_prefix(&**stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
        };
        let names = values
            .iter()
            .enumerate()
            .map(|(number, value)| renames.remove(&number.to_string()).filter(|it| still_fits(it, value)));
        names.map(Option::unwrap_or_default).collect()
    });
    variables.resize(values.len(), String::new());
    variables.iter_mut().filter(|name| !name.is_empty() && !namer.take(name)).for_each(String::clear);
    if variables.iter().any(String::is_empty) {
        let in_source = in_source();
        for is_from_source in [true, false] {
            for (number, variable) in variables.iter_mut().enumerate().filter(|(_, name)| name.is_empty()) {
                let stem = if is_from_source { in_source.get(&number) } else { Some(&values[number].0) };
                *variable = stem.map_or(String::new(), |stem| namer.fresh(stem));
            }
        }
    }
    variables
}

/// The old names, if the old checks start with the new ones in all else. That is the rule, and costs little.
fn unchanged_names(new: &[Pattern], old: &[Pattern]) -> Option<Vec<String>> {
    let mut names: Vec<String> = Vec::new();
    let mut old = old.iter().filter(|line| !line.spelling().is_empty());
    for new in new.iter().filter(|line| !line.spelling().is_empty()) {
        let mut old = old.next()?.pieces();
        for piece in new.pieces() {
            match (piece, old.next()?) {
                (Piece::Use(number), Piece::Use(name)) => match names.get(number.parse::<usize>().ok()?) {
                    Some(known) => (known == name).then_some(())?,
                    None => names.push(name.into()),
                },
                (new, old) => (new == old).then_some(())?,
            }
        }
    }
    Some(names)
}
