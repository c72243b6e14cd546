//! The checks of a test's functions, written in the order in which they will stand.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::block::{Block, Style};
use super::prefixes::{Choice, Gap};
use super::repair::Repair;
use super::sharing::Sharing;
use super::upstream::OldBodies;
use super::variables::{Naming, Numbering, Scope, Variables};
use crate::lit::Plan;
use crate::options::Options;
use crate::syntax::NewLine;

pub struct FunctionChecks<'a> {
    pub sharing: Sharing<'a>,
    pub style: Style<'a>,
    plan: &'a Plan,
    old: &'a OldBodies<'a>,
    /// For each prefix.
    pub scopes: Vec<Scope>,
    pub numbering: Numbering,
    /// For each prefix, the functions that have a block.
    written: Vec<FxHashSet<&'a str>>,
    /// Those with no instruction, which get no check.
    pub empty_functions: Vec<&'a str>,
}

impl<'a> FunctionChecks<'a> {
    pub fn new(style: Style<'a>, sharing: Sharing<'a>, plan: &'a Plan, old: &'a OldBodies<'a>) -> Self {
        let (scopes, written) = sharing.prefixes.names.iter().map(|_| Default::default()).unzip();
        Self {
            sharing,
            style,
            plan,
            old,
            scopes,
            numbering: Numbering::default(),
            written,
            empty_functions: Vec::new(),
        }
    }

    /// Adds the blocks of one function.
    pub fn function(&mut self, name: &str, options: &Options, is_inside_block: bool, lines: &mut Vec<NewLine>) {
        let choices = match self.style.repairs.has(Repair::OneBlockPerRun) {
            true => self.sharing.choose_exactly(name),
            false => self.sharing.choose_as_upstream(name, self.style.prefers_common_prefixes),
        };
        for (position, choice) in choices.iter().enumerate() {
            if position > 0 && !self.sharing.notation.closes_blocks {
                lines.push(NewLine::Text(match (self.style.marker, lines.last()) {
                    ("", Some(NewLine::Check(last, _))) => last.lead.trim_end().to_owned(),
                    ("", Some(NewLine::Text(last))) => last.clone(),
                    ("", None) => ";".into(),
                    (marker, _) => marker.into(),
                }));
            }
            self.block(name, choice, options, is_inside_block, lines);
        }
    }

    fn block_at_end(&mut self, name: &str, prefix: usize, options: &Options, lines: &mut Vec<NewLine>) {
        lines.extend(self.used_prefixes().next().map(|_| NewLine::Text(self.style.marker.to_owned())));
        self.block(name, &Choice::alone(prefix), options, false, lines);
    }

    /// Adds every function, one prefix after another.
    pub fn every_function(&mut self, options: &Options, lines: &mut Vec<NewLine>) {
        for prefix in self.sharing.prefixes.of_run.concat() {
            for function in self.sharing.units[self.sharing.prefixes.runs_of[prefix][0]].clone() {
                if !self.written[prefix].contains(function.name.as_str()) {
                    self.block_at_end(&function.name, prefix, options, lines);
                }
            }
        }
    }

    /// Adds every function, in an order that suits each run's output. Runs that disagree on it lose a block.
    pub fn every_function_in_order(&mut self, options: &Options, lines: &mut Vec<NewLine>) {
        let prefixes = &self.sharing.prefixes;
        let mut chosen: FxHashMap<&str, Vec<Choice>> = FxHashMap::default();
        let queues = self.sharing.units.iter().enumerate().map(|(run, functions)| {
            let blocks = functions.iter().filter_map(|function| {
                let choices =
                    chosen.entry(&function.name).or_insert_with(|| self.sharing.choose_exactly(&function.name));
                let choice = choices.iter().find(|choice| prefixes.of_run[run].contains(&choice.prefix))?;
                Some((function.name.as_str(), choice.prefix))
            });
            blocks.collect::<VecDeque<_>>()
        });
        let mut queues: Vec<_> = queues.collect();
        loop {
            let runs_of = &self.sharing.prefixes.runs_of;
            let mut heads = queues.iter().filter_map(|queue| queue.front().copied());
            let Some(first) = heads.clone().next() else { break };
            let ready = heads.find(|head| runs_of[head.1].iter().all(|&run| queues[run].front() == Some(head)));
            let (name, prefix) = ready.unwrap_or(first);
            for &run in &runs_of[prefix] {
                let position = queues[run].iter().position(|block| *block == (name, prefix));
                position.and_then(|position| queues[run].remove(position));
            }
            if ready.is_some() {
                self.block_at_end(name, prefix, options, lines);
            }
        }
    }

    pub fn naming(&self, prefix: usize) -> Naming<'a> {
        let (runs, members) = (&self.sharing.prefixes.runs_of[prefix], &self.sharing.members);
        // Upstream keeps one table for each list of prefixes, and the last run with that list fills it.
        let last_alike = members.iter().rfind(|member| member.prefixes == members[runs[0]].prefixes);
        let forgets = |&run: &usize| self.plan.runs[members[run].run].filecheck.forgets_variables_at_labels();
        Naming {
            clash_prefix: self.style.initial.prefix_filecheck_ir_name.as_deref(),
            keeps_leading_dots: self.style.release.keeps_leading_dots() || self.style.repairs.has(Repair::Verbatim),
            block_names_are_stable: self.style.release.block_names_are_stable(),
            type_names: last_alike.map(|member| &member.listing.type_names),
            is_reserved: self.sharing.notation.is_reserved,
            forgets_at_labels: runs.iter().any(forgets),
            ..Naming::plain(self.style.repairs)
        }
    }

    fn block(
        &mut self,
        name: &str,
        choice: &Choice,
        options: &Options,
        is_inside_block: bool,
        lines: &mut Vec<NewLine>,
    ) {
        let (sharing, style, before) = (&self.sharing, self.style, lines.len());
        let Some(shared) = sharing.shared(choice.prefix, name) else { return };
        let (name, prefix) = (shared.unit.name.as_str(), sharing.prefixes.names[choice.prefix]);
        choice.visible.iter().for_each(|&visible| self.scopes[visible].since_label.clear());
        let naming = self.naming(choice.prefix);
        let visible = choice.visible.iter().map(|&it| &self.scopes[it]).filter(|_| sharing.notation.shares_variables);
        let mut variables = Variables::new(naming, visible.collect(), &mut self.numbering);
        let runs = sharing.prefixes.runs_of[choice.prefix].iter();
        let units = runs.filter_map(|&run| Some((sharing.members[run].run, sharing.unit_of(run, name)?))).collect();
        let (old, marker) = (self.old.get(name, prefix), style.marker.to_owned());
        let mut block = Block { style, options, shared, old, is_inside_block, marker, prefix, units, lines };
        (sharing.notation.write)(&mut block, &mut variables);
        let values = variables.into_values();
        if !shared.body.is_empty() {
            self.scopes[choice.prefix].remember(values);
        }
        let is_empty = lines.len() == before && style.allows_empty_blocks;
        self.empty_functions.extend(is_empty.then_some(name));
        self.written[choice.prefix].extend((lines.len() > before || is_empty).then_some(name));
    }

    pub fn used_prefixes(&self) -> impl Iterator<Item = &'a str> {
        self.sharing
            .prefixes
            .names
            .iter()
            .zip(&self.written)
            .filter(|(_, written)| !written.is_empty())
            .map(|(name, _)| *name)
    }

    fn has_block(&self, run: usize, function: &str) -> bool {
        self.sharing.prefixes.of_run[run].iter().any(|&prefix| self.written[prefix].contains(function))
    }

    /// The functions that `has_place` for checks, but that some run is left without. `is_owed` is asked of a prefix
    /// and a function.
    pub fn gaps(&self, has_place: impl Fn(&str) -> bool, is_owed: impl Fn(&str, &str) -> bool) -> Vec<Gap> {
        let mut seen = FxHashSet::default();
        let names = self.sharing.units.iter().flatten().map(|function| function.name.as_str());
        let gaps = names.filter(|name| seen.insert(*name) && has_place(name)).filter_map(|name| {
            let has_it = |run: usize| self.sharing.unit_of(run, name).is_some();
            let uncovered: Vec<usize> =
                (0..self.sharing.members.len()).filter(|&run| has_it(run) && !self.has_block(run, name)).collect();
            let is_loss = uncovered
                .iter()
                .flat_map(|&run| &self.sharing.members[run].prefixes)
                .any(|prefix| is_owed(prefix, name));
            (!uncovered.is_empty()).then(|| Gap {
                subject: format!("`{name}`"),
                uncovered,
                texts: self.sharing.texts(name),
                is_loss,
            })
        });
        gaps.collect()
    }
}
