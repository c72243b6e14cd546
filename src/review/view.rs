//! The checks that one RUN line reads, with each mention of a variable traced to its definition as FileCheck would.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::side::{CheckLine, GLOBALS, Side, Sides, UNLABELLED};

/// A definition and its uses. A name that is defined again is another variable.
pub struct Variable<'a> {
    pub name: &'a str,
    /// Nothing if it is used without being defined.
    pub regex: Option<&'a str>,
    /// The position of the check that first mentions it.
    pub origin: usize,
}

/// The checks of one function, or a section of those on globals.
pub struct Block<'a> {
    pub name: &'a str,
    pub positions: Range<usize>,
}

pub struct View<'a> {
    pub side: &'a Side<'a>,
    /// A check's place in this list is its *position*.
    pub checks: Vec<&'a CheckLine<'a>>,
    pub blocks: Vec<Block<'a>>,
    pub variables: Vec<Variable<'a>>,
    /// For each of the side's mentions that is in view.
    variable_of: Vec<u32>,
}

impl<'a> View<'a> {
    pub fn new(side: &'a Side<'a>, prefixes: &[&str]) -> Self {
        let runs = side.prefix_runs.iter().filter(|(prefix, _)| prefixes.contains(prefix));
        let checks: Vec<&CheckLine> = runs.flat_map(|(_, checks)| &side.checks[checks.clone()]).collect();
        let (mut blocks, mut variables) = (Vec::<Block>::new(), Vec::new());
        let mut variable_of = vec![0; side.mentions.len()];
        let mut current: FxHashMap<&str, u32> = FxHashMap::default();
        for (position, check) in checks.iter().enumerate() {
            match (blocks.last_mut(), check.opens) {
                (Some(block), None) => block.positions.end += 1,
                (Some(block), Some(GLOBALS)) if block.name == GLOBALS => block.positions.end += 1,
                (_, name) => blocks.push(Block { name: name.unwrap_or(UNLABELLED), positions: position..position + 1 }),
            }
            // A numeric variable has its new value only from the next check on.
            let is_late = |at: &usize| side.mentions[*at].is_numeric && side.mentions[*at].regex.is_some();
            for at in check.mentions.clone().filter(|at| !is_late(at)).chain(check.mentions.clone().filter(is_late)) {
                let (mention, next) = (side.mentions[at], variables.len() as u32);
                let variable = current.entry(mention.name).or_insert(next);
                if mention.regex.is_some() || *variable == next {
                    *variable = next;
                    variables.push(Variable { name: mention.name, regex: mention.regex, origin: position });
                }
                variable_of[at] = *variable;
            }
        }
        Self { side, checks, blocks, variables, variable_of }
    }

    /// The variable of each mention in a check.
    pub fn variables_at(&self, position: usize) -> &[u32] {
        &self.variable_of[self.checks[position].mentions.clone()]
    }
}

/// The old and the new prefixes of each RUN line. Every check is under one of these lists at least.
pub fn prefix_lists<'a>(sides: &'a Sides) -> Vec<[Vec<&'a str>; 2]> {
    let [old, new] = &sides.sides;
    let mut unpaired: Vec<_> = old.runs.iter().collect();
    let mut runs = Vec::new();
    for run in &new.runs {
        let same = unpaired.iter().position(|it| it.command == run.command);
        runs.push([same.map_or(run, |at| unpaired.remove(at)), run]);
    }
    runs.extend(unpaired.into_iter().map(|run| [run, run]));
    let list = |run: &'a super::side::Run| run.prefixes.iter().map(String::as_str).collect::<Vec<_>>();
    let mut lists: Vec<[Vec<&str>; 2]> = runs.into_iter().map(|pair| pair.map(list)).collect();
    let mut unread = Vec::new();
    for (age, side) in sides.sides.iter().enumerate() {
        for &(prefix, _) in &side.prefix_runs {
            if !unread.contains(&prefix) && !lists.iter().any(|pair| pair[age].contains(&prefix)) {
                unread.push(prefix);
            }
        }
    }
    lists.extend(unread.into_iter().map(|prefix| [vec![prefix], vec![prefix]]));
    let mut seen = rustc_hash::FxHashSet::default();
    lists.retain(|pair| seen.insert(pair.clone()));
    lists
}
