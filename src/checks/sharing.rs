//! Which RUN lines agree on a function, and so which of their prefixes its checks may be written under.

use rustc_hash::{FxHashMap, FxHashSet};

use super::prefixes::{Choice, Prefixes, Strategy};
use super::values::{Dialect, IrDialect, Occurrence, Sigil};
use crate::output::{Format, Function, Listing};

/// One RUN line's output, and what its FileCheck is told.
#[derive(Clone, Copy)]
pub struct CheckedOutput<'a> {
    pub prefixes: &'a [String],
    pub listing: &'a Listing,
    pub forgets_variables: bool,
}

/// A function as the RUN lines of one prefix have it.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub function: &'a Function,
    pub arguments: &'a str,
    pub body: &'a str,
}

pub struct Sharing<'a> {
    pub format: Format,
    pub outputs: Vec<CheckedOutput<'a>>,
    pub prefixes: Prefixes<'a>,
    /// For each prefix. A function that its runs disagree on has no value.
    shared: Vec<FxHashMap<&'a str, Option<Shared<'a>>>>,
    /// For each run, the functions that may get checks.
    pub functions: Vec<Vec<&'a Function>>,
    by_name: Vec<FxHashMap<&'a str, &'a Function>>,
}

impl<'a> Sharing<'a> {
    /// Unless `is_exact`, a function that upstream finds in some outputs is shared among those alone.
    pub fn new(
        format: Format,
        outputs: Vec<CheckedOutput<'a>>,
        is_exact: bool,
        is_wanted: impl Fn(&Function) -> bool,
    ) -> Self {
        let prefixes = Prefixes::new(outputs.iter().map(|output| output.prefixes));
        let functions: Vec<Vec<&Function>> =
            outputs.iter().map(|it| it.listing.functions.iter().filter(|it| is_wanted(it)).collect()).collect();
        let found = functions.iter().flatten().filter(|it| !is_exact && !it.is_passed_over);
        let found: FxHashSet<&str> = found.map(|function| function.name.as_str()).collect();
        let shared = prefixes.runs_of.iter().map(|runs| {
            let mut shared = FxHashMap::default();
            for (position, &run) in runs.iter().enumerate() {
                // A function that an earlier run lacks cannot be shared, though upstream lets that pass for MIR.
                let may_be_new = position == 0 || format == Format::Mir;
                for &function in
                    functions[run].iter().filter(|it| !it.is_passed_over || !found.contains(it.name.as_str()))
                {
                    let own = Shared { function, arguments: &function.signature.arguments, body: &function.body };
                    let merge = |known: &mut Option<Shared<'a>>| {
                        *known = known.and_then(|known| merged(format, known, function))
                    };
                    shared.entry(function.name.as_str()).and_modify(merge).or_insert(may_be_new.then_some(own));
                }
            }
            shared
        });
        let shared = shared.collect();
        let by_name =
            functions.iter().map(|functions| functions.iter().map(|&it| (it.name.as_str(), it)).collect()).collect();
        Self { format, outputs, prefixes, shared, functions, by_name }
    }

    pub fn shared(&self, prefix: usize, name: &str) -> Option<Shared<'a>> {
        *self.shared[prefix].get(name)?
    }

    pub fn function_of(&self, run: usize, name: &str) -> Option<&'a Function> {
        self.by_name[run].get(name).copied()
    }

    pub fn choose_as_upstream(&self, name: &str, prefers_common: bool) -> Vec<Choice> {
        let is_machine_ir = matches!(self.format, Format::Mir | Format::ValueTracking);
        let mut is_excluded = vec![false; self.shared.len()];
        for own in self.prefixes.of_run.iter().filter(|_| !is_machine_ir) {
            if own.iter().any(|&prefix| !self.shared[prefix].contains_key(name)) {
                own.iter().for_each(|&prefix| is_excluded[prefix] = true);
            }
        }
        // After a body that the filters have emptied, upstream goes on to the run's next prefix.
        let is_hollow = |prefix| !is_machine_ir && self.shared(prefix, name).is_some_and(|it| it.body.is_empty());
        let is_usable = |prefix: usize, _: &[usize]| !is_excluded[prefix] && self.shared(prefix, name).is_some();
        self.prefixes.choose(Strategy::FirstFit { prefers_common, is_hollow: &is_hollow }, is_usable)
    }

    pub fn choose_exactly(&self, name: &str) -> Vec<Choice> {
        let all_have_it =
            |prefix: usize| self.prefixes.runs_of[prefix].iter().all(|&run| self.by_name[run].contains_key(name));
        self.prefixes
            .choose(Strategy::ExactCover, |prefix, _| self.shared(prefix, name).is_some() && all_have_it(prefix))
    }

    /// What each run prints for the function, with one text for all that could share their checks.
    pub fn texts(&self, name: &str) -> Vec<Option<String>> {
        let functions: Vec<Option<&Function>> =
            (0..self.outputs.len()).map(|run| self.function_of(run, name)).collect();
        let text = |function: &Function| {
            let agrees = |other: &&Function| can_share(self.format, other, &other.signature.arguments, function);
            let function = functions.iter().flatten().copied().find(agrees).unwrap_or(function);
            let crate::output::Signature { attributes, return_type, arguments } = &function.signature;
            format!("{attributes}\n{return_type}{}{arguments}\n{}", function.label, function.body)
        };
        functions.iter().map(|function| function.map(text)).collect()
    }
}

fn loose_body(function: &Function) -> &str {
    function.shared_body.as_deref().unwrap_or(&function.body)
}

fn merged<'a>(format: Format, known: Shared<'a>, other: &'a Function) -> Option<Shared<'a>> {
    let (first, arguments) = (&known.function.signature, &other.signature.arguments);
    let is_same = known.body == other.body
        && known.arguments == arguments
        && (&first.attributes, &first.return_type) == (&other.signature.attributes, &other.signature.return_type);
    if is_same {
        return Some(known);
    }
    can_share(format, known.function, known.arguments, other).then_some(Shared {
        arguments,
        body: loose_body(other),
        ..known
    })
}

/// Whether two functions differ in no more than their loose forms hide, their comments and their arguments' names.
fn can_share(format: Format, first: &Function, first_arguments: &str, second: &Function) -> bool {
    let (left, right) = (&first.signature, &second.signature);
    if (&left.attributes, &left.return_type) != (&right.attributes, &right.return_type) {
        return false;
    } else if matches!(format, Format::Assembly(_) | Format::Selection | Format::Mir) {
        return loose_body(first) == loose_body(second);
    }
    let signatures = [first_arguments, &right.arguments];
    let names: FxHashSet<&str> =
        signatures.iter().flat_map(|line| locals(line).map(|local| &line[local.name])).collect();
    let [left, right] = signatures.map(|line| without_locals(line, &names));
    let bare_lines = |function| {
        let lines = loose_body(function).lines().filter(|line| !line.trim_start().starts_with(';'));
        lines.map(|line| without_locals(line.split(';').next().unwrap_or(line).trim_end(), &names))
    };
    left == right && bare_lines(first).eq(bare_lines(second))
}

fn locals(line: &str) -> impl Iterator<Item = Occurrence> {
    let mut found = Vec::new();
    Dialect::Ir(IrDialect::default()).find_all(line, &mut found);
    found.into_iter().filter(|value| value.kind.sigil == Sigil::Local)
}

fn without_locals(line: &str, names: &FxHashSet<&str>) -> String {
    let (mut result, mut at) = (String::new(), 0);
    for value in locals(line).filter(|local| names.contains(&line[local.name.clone()])) {
        result.push_str(&line[at..value.whole.start]);
        at = value.whole.end;
    }
    result + &line[at..]
}
