//! Replaces values with FileCheck variables: a definition at the first occurrence, and uses after it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::repair::{Repair, Repairs};
use super::stable::Renamer;
use super::values::{Occurrence, SIGILS, Sigil, ValueKind};
use crate::filecheck::{Numeric, Pattern, Piece};
use crate::text::{consists_of, is_word};

type BySigil<T> = [FxHashMap<Box<str>, T>; SIGILS];

/// The values that outlive a function, as the checks of one prefix have met them.
#[derive(Default)]
pub struct Scope {
    kinds: BySigil<&'static ValueKind>,
    variables: FxHashSet<String>,
    /// Those that FileCheck still knows, where it forgets variables at each label.
    pub since_label: FxHashSet<String>,
}

/// The numbers given to values whose own numbers are unstable. One count runs through a whole test.
#[derive(Default)]
pub struct Numbering(BySigil<usize>);

#[derive(Clone, Copy)]
pub struct Naming<'a> {
    pub repairs: &'a Repairs,
    pub clash_prefix: Option<&'a str>,
    pub keeps_leading_dots: bool,
    pub block_names_are_stable: bool,
    pub type_names: Option<&'a FxHashMap<String, String>>,
    pub is_reserved: fn(&str) -> bool,
    pub forgets_at_labels: bool,
    /// No variable from another block is used.
    pub redefines: bool,
}

impl<'a> Naming<'a> {
    /// For checks whose variables do not outlive them.
    pub fn plain(repairs: &'a Repairs) -> Self {
        Self {
            repairs,
            clash_prefix: None,
            keeps_leading_dots: true,
            block_names_are_stable: false,
            type_names: None,
            is_reserved: |_| false,
            forgets_at_labels: true,
            redefines: repairs.has(Repair::RedefineVariables),
        }
    }
}

pub struct Value {
    kind: &'static ValueKind,
    name: Box<str>,
    variable: String,
    /// What all of a local's occurrences have before and after the name goes inside its variable.
    inside: [&'static str; 2],
    is_defined: bool,
}

/// The variables of one block of checks.
pub struct Variables<'a> {
    naming: Naming<'a>,
    visible: Vec<&'a Scope>,
    numbering: &'a mut Numbering,
    values: Vec<Value>,
    index: BySigil<usize>,
    taken: FxHashSet<String>,
}

impl Scope {
    pub fn remember(&mut self, values: Vec<Value>) {
        for value in values.into_iter().filter(|value| value.kind.sigil != Sigil::Local) {
            self.kinds[value.kind.sigil as usize].entry(value.name).or_insert(value.kind);
            self.variables.insert(value.variable.clone());
            self.since_label.insert(value.variable);
        }
    }

    pub fn metadata(&self) -> impl Iterator<Item = &str> {
        self.kinds[Sigil::Metadata as usize].keys().map(AsRef::as_ref)
    }
}

fn surroundings(line: &str, found: &Occurrence) -> [&'static str; 2] {
    let before = ["%", "label %"].into_iter().find(|it| *it == &line[found.whole.start..found.name.start]);
    let own = [before.unwrap_or_default(), if found.name.end < found.whole.end { ":" } else { "" }];
    if found.kind.sigil == Sigil::Local { own } else { ["", ""] }
}

impl<'a> Variables<'a> {
    pub fn new(naming: Naming<'a>, visible: Vec<&'a Scope>, numbering: &'a mut Numbering) -> Self {
        Self { naming, visible, numbering, values: Vec::new(), index: BySigil::default(), taken: FxHashSet::default() }
    }

    pub fn into_values(self) -> Vec<Value> {
        self.values
    }

    /// The lines with a variable for each value that `find` adds. Their names follow those in `old`, the patterns of the checks being replaced.
    pub fn generalize(
        &mut self,
        lines: &[impl AsRef<str>],
        find: impl Fn(&str, &mut Vec<Occurrence>),
        old: &[Pattern],
    ) -> Vec<Pattern<'static>> {
        let earlier = self.values.len();
        let mut found = Vec::new();
        let mut line_ends = Vec::with_capacity(lines.len());
        let mut value_of = Vec::new();
        for line in lines.iter().map(AsRef::as_ref) {
            find(line, &mut found);
            for occurrence in &found[value_of.len()..] {
                value_of.push(self.meet(line, occurrence));
            }
            line_ends.push(found.len());
        }
        let ranges = || line_ends.iter().scan(0, |start, &end| Some(std::mem::replace(start, end)..end));

        if !old.is_empty() {
            let mut renamer = Renamer::default();
            for (line, range) in lines.iter().zip(ranges()) {
                renamer.add_new_line(
                    line.as_ref(),
                    range.map(|at| (found[at].whole.clone(), self.values[value_of[at]].variable.as_str())),
                );
            }
            old.iter().for_each(|line| renamer.add_old_line(line, self.naming.block_names_are_stable));
            let is_settled = |(index, value): &(usize, &Value)| *index < earlier || value.kind.sigil != Sigil::Local;
            let fixed: FxHashSet<&str> =
                self.values.iter().enumerate().filter(is_settled).map(|(_, it)| it.variable.as_str()).collect();
            let renames = renamer
                .renames(|name| fixed.contains(name) || self.visible.iter().any(|it| it.variables.contains(name)));
            for value in &mut self.values {
                renames.get(&value.variable).into_iter().for_each(|renamed| value.variable.clone_from(renamed));
            }
        }

        let written = lines.iter().map(AsRef::as_ref).zip(ranges()).map(|(line, range)| {
            let (mut text, mut at) = (Pattern::new(String::with_capacity(line.len() + 12 * range.len())), 0);
            for (occurrence, &value) in found[range.clone()].iter().zip(&value_of[range]) {
                let [before, after] = self.values[value].inside;
                text.push(Piece::Text(&line[at..occurrence.name.start - before.len()]));
                self.write(value, &mut text);
                at = occurrence.name.end + after.len();
            }
            text.push(Piece::Text(&line[at..]));
            text
        });
        written.collect()
    }

    fn meet(&mut self, line: &str, occurrence: &Occurrence) -> usize {
        let (name, sigil) = (&line[occurrence.name.clone()], occurrence.kind.sigil);
        let inside = surroundings(line, occurrence);
        if let Some(&index) = self.index[sigil as usize].get(name) {
            let common = self.values[index].inside.iter_mut().zip(inside);
            common.filter(|(known, here)| *known != here).for_each(|(known, _)| *known = "");
            return index;
        }
        let known = self.visible.iter().rev().find_map(|scope| scope.kinds[sigil as usize].get(name).copied());
        let kind = known.unwrap_or(occurrence.kind);
        let variable = self.variable_for(kind, name);
        let is_remembered = || self.visible.iter().any(|scope| scope.since_label.contains(&variable));
        let is_defined =
            known.is_some() && !self.naming.redefines && (!self.naming.forgets_at_labels || is_remembered());
        self.index[sigil as usize].insert(name.into(), self.values.len());
        self.values.push(Value { kind, name: name.into(), variable, inside, is_defined });
        self.values.len() - 1
    }

    fn variable_for(&mut self, kind: &ValueKind, name: &str) -> String {
        let is_number = |text: &str| consists_of(text, |byte| byte.is_ascii_digit());
        if matches!(kind.sigil, Sigil::Opcode | Sigil::Register | Sigil::Address) {
            let numbers = &mut self.numbering.0[kind.sigil as usize];
            let next = numbers.len() + 1;
            return format!("{}{}", kind.stem, numbers.entry(name.into()).or_insert(next));
        }
        let name = name.trim_start_matches(['!', '%']);
        let spells_dot = self.naming.keeps_leading_dots && name.starts_with('.');
        let clashes = name
            .split_at_checked(kind.stem.len())
            .is_some_and(|(stem, rest)| stem.eq_ignore_ascii_case(kind.stem) && is_number(rest));
        let start = match self.naming.clash_prefix {
            _ if is_number(name) => kind.stem,
            _ if spells_dot => "DOT",
            Some(prefix) if clashes => prefix,
            _ => "",
        };
        let letters = start.chars().chain(name.chars().skip(spells_dot.into()));
        let variable: String =
            letters.map(|c| if matches!(c, '.' | '-') { '_' } else { c.to_ascii_uppercase() }).collect();
        if self.naming.repairs.has(Repair::DistinctVariables) && kind.sigil == Sigil::Local {
            self.made_distinct(&variable)
        } else {
            variable
        }
    }

    fn made_distinct(&mut self, variable: &str) -> String {
        let mut stem: String = variable.bytes().map(|byte| if is_word(byte) { byte as char } else { '_' }).collect();
        if stem.starts_with(|c: char| c.is_ascii_digit()) {
            stem.insert(0, '_');
        }
        let mut variable = stem.clone();
        // Numbering by how many there are, and not from 1, keeps a run of like names linear.
        let mut number = self.taken.len();
        while (self.naming.is_reserved)(&variable) || !self.taken.insert(variable.clone()) {
            variable = format!("{stem}_{number}");
            number += 1;
        }
        variable
    }

    fn write(&mut self, value: usize, pattern: &mut Pattern) {
        let is_new = !std::mem::replace(&mut self.values[value].is_defined, true);
        let Value { kind, name, variable, inside, .. } = &self.values[value];
        let type_name = self.naming.type_names.filter(|_| kind.stem == "TBAA").and_then(|names| names.get(&**name));
        let typed = type_name.map(|type_name| format!("{type_name}_{variable}"));
        let name = typed.as_ref().unwrap_or(variable);
        if matches!(kind.sigil, Sigil::Opcode | Sigil::Register) {
            let (defines, expression) = if is_new { (Some(&**name), "") } else { (None, &**name) };
            pattern.push(Piece::Numeric(Numeric { format: None, defines, expression }));
        } else if is_new {
            let is_tight = kind.sigil == Sigil::Local && self.naming.repairs.has(Repair::TightPatterns);
            let regex = [inside[0], if is_tight { "[-a-zA-Z$._0-9]+" } else { kind.regex }, inside[1]].concat();
            pattern.push(Piece::Definition { name, regex: &regex });
        } else {
            pattern.push(Piece::Use(name));
        }
    }
}
