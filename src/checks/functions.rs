//! The checks of a test's functions, written in the order in which they will stand.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::block::{Block, OldBodies};
use super::prefixes::Choice;
use super::sharing::{CheckedOutput, Sharing};
use super::variables::{Naming, Numbering, Scope, Variables};
use super::{Care, Gap};
use crate::kind::Kind;
use crate::options::Options;
use crate::output::{Format, Function};
use crate::release::Release;

/// What decides how all blocks of a test are written.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub kind: Kind,
    pub marker: &'a str,
    /// The options of the header.
    pub initial: &'a Options,
    pub release: Release,
    pub care: Care,
}

pub struct FunctionChecks<'a> {
    pub(super) sharing: Sharing<'a>,
    pub(super) style: Style<'a>,
    old: &'a OldBodies<'a>,
    /// For each prefix.
    pub(super) scopes: Vec<Scope>,
    pub(super) numbering: Numbering,
    /// For each prefix, the functions that have a block, each with its position among all blocks.
    written: Vec<FxHashMap<&'a str, usize>>,
    block_count: usize,
    /// Machine functions with no instruction, which get no check.
    pub empty_functions: Vec<&'a str>,
}

impl<'a> FunctionChecks<'a> {
    /// Functions that are not `is_wanted` are treated as absent.
    pub fn new(
        style: Style<'a>,
        format: Format,
        outputs: Vec<CheckedOutput<'a>>,
        old: &'a OldBodies<'a>,
        is_wanted: impl Fn(&Function) -> bool,
    ) -> Self {
        let sharing = Sharing::new(format, outputs, style.care.one_block_per_run, is_wanted);
        let prefixes = 0..sharing.prefixes.names.len();
        let (scopes, written) = prefixes.map(|_| (Scope::default(), FxHashMap::default())).unzip();
        Self {
            sharing,
            style,
            old,
            scopes,
            numbering: Numbering::default(),
            written,
            block_count: 0,
            empty_functions: Vec::new(),
        }
    }

    /// Adds the blocks of one function. Checks inside a machine function's only block omit its label.
    pub fn function(&mut self, name: &str, options: &Options, is_inside_block: bool, lines: &mut Vec<String>) {
        let choices = match self.style.care.one_block_per_run {
            true => self.sharing.choose_exactly(name),
            false => self.sharing.choose_as_upstream(name, self.style.kind == Kind::Mir),
        };
        for (position, choice) in choices.iter().enumerate() {
            match self.sharing.format {
                Format::Ir | Format::Analysis => {}
                _ if position == 0 => {}
                _ if self.style.kind.is_machine_ir() => {
                    lines.push(format!("{:1$};", "", lines.last().map_or(0, |last| crate::text::indentation(last))));
                }
                _ => lines.push(self.style.marker.to_owned()),
            }
            self.block(name, choice, options, is_inside_block, lines);
        }
    }

    /// Adds every function, one prefix after another.
    pub fn every_function(&mut self, options: &Options, lines: &mut Vec<String>) {
        for prefix in self.sharing.prefixes.of_run.concat() {
            for function in self.sharing.functions[self.sharing.prefixes.runs_of[prefix][0]].clone() {
                if !self.written[prefix].contains_key(function.name.as_str()) {
                    lines.extend((self.block_count > 0).then(|| self.style.marker.to_owned()));
                    self.block(&function.name, &Choice::alone(prefix), options, false, lines);
                }
            }
        }
    }

    /// Adds every function, in an order that suits each run's output. Runs that disagree on it lose a block.
    pub fn every_function_in_order(&mut self, options: &Options, lines: &mut Vec<String>) {
        let prefixes = &self.sharing.prefixes;
        let mut chosen: FxHashMap<&str, Vec<Choice>> = FxHashMap::default();
        let queues = self.sharing.functions.iter().enumerate().map(|(run, functions)| {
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
                lines.extend((self.block_count > 0).then(|| self.style.marker.to_owned()));
                self.block(name, &Choice::alone(prefix), options, false, lines);
            }
        }
    }

    pub(super) fn naming(&self, prefix: usize) -> Naming<'a> {
        let runs = &self.sharing.prefixes.runs_of[prefix];
        let outputs = &self.sharing.outputs;
        // Upstream keeps one table for each list of prefixes, and the last run with that list fills it.
        let tbaa_source = outputs.iter().rfind(|output| output.prefixes == outputs[runs[0]].prefixes);
        Naming {
            care: self.style.care,
            clash_prefix: self.style.initial.prefix_filecheck_ir_name.as_deref(),
            keeps_leading_dots: self.style.release.keeps_leading_dots() || self.style.care.is_verbatim,
            block_names_are_stable: self.style.release.block_names_are_stable(),
            tbaa: tbaa_source.map(|output| &output.listing.tbaa),
            forgets_at_labels: runs.iter().any(|&run| outputs[run].forgets_variables),
        }
    }

    fn block(
        &mut self,
        name: &str,
        choice: &Choice,
        options: &Options,
        is_inside_block: bool,
        lines: &mut Vec<String>,
    ) {
        let Some(shared) = self.sharing.shared(choice.prefix, name) else { return };
        let (name, prefix) = (shared.function.name.as_str(), self.sharing.prefixes.names[choice.prefix]);
        let format = self.sharing.format;
        choice.visible.iter().for_each(|&visible| self.scopes[visible].since_label.clear());
        let naming = self.naming(choice.prefix);
        let visible =
            choice.visible.iter().map(|&visible| &self.scopes[visible]).filter(|_| format != Format::Analysis);
        let mut variables = Variables::new(naming, visible.collect(), &mut self.numbering);
        let before = lines.len();
        let mut block = Block {
            lines,
            marker: self.style.marker,
            prefix,
            initial: self.style.initial,
            options,
            release: self.style.release,
            care: self.style.care,
        };
        match format {
            Format::Ir => block.ir(shared, &mut variables, self.old.get(name, prefix)),
            Format::Analysis => block.analysis(shared, &mut variables),
            Format::Mir | Format::ValueTracking => {
                block.machine_ir(
                    shared,
                    is_inside_block,
                    format == Format::ValueTracking,
                    self.style.kind.is_machine_ir() && self.style.marker.is_empty(),
                );
            }
            _ => block.assembly(shared, &mut variables),
        }
        let values = variables.into_values();
        if !shared.body.is_empty() {
            self.scopes[choice.prefix].remember(values);
        }
        let is_empty = lines.len() == before && self.style.kind.is_machine_ir();
        self.empty_functions.extend(is_empty.then_some(name));
        if lines.len() > before || is_empty {
            self.written[choice.prefix].entry(name).or_insert(self.block_count);
            self.block_count += 1;
        }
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

    fn position(&self, run: usize, function: &str) -> Option<usize> {
        self.sharing.prefixes.of_run[run].iter().find_map(|&prefix| self.written[prefix].get(function).copied())
    }

    /// Whether each run's blocks stand in the order of its output.
    pub fn is_in_order(&self) -> bool {
        let mut runs = self.sharing.functions.iter().enumerate();
        runs.all(|(run, functions)| {
            functions.iter().filter_map(|function| self.position(run, &function.name)).is_sorted()
        })
    }

    /// The functions that `has_place` for checks, but that some run is left without. `is_owed` is asked of a prefix
    /// and a function.
    pub fn gaps(&self, has_place: impl Fn(&str) -> bool, is_owed: impl Fn(&str, &str) -> bool) -> Vec<Gap> {
        let mut seen = FxHashSet::default();
        let names = self.sharing.functions.iter().flatten().map(|function| function.name.as_str());
        let gaps = names.filter(|name| seen.insert(*name) && has_place(name)).filter_map(|name| {
            let has_it = |run: usize| self.sharing.function_of(run, name).is_some();
            let uncovered: Vec<usize> = (0..self.sharing.outputs.len())
                .filter(|&run| has_it(run) && self.position(run, name).is_none())
                .collect();
            let is_loss = uncovered
                .iter()
                .flat_map(|&run| self.sharing.outputs[run].prefixes)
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
