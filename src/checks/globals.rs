//! The sections of checks on IR's global variables, attribute groups and metadata.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::FunctionChecks;
use super::block::{ir_dialect, prepared};
use super::prefixes::{Choice, Strategy};
use super::values::Dialect;
use super::variables::Variables;
use crate::error::Result;
use crate::kind::Kind;
use crate::options::{Globals, Options, UserRegex};
use crate::output::{Global, GlobalKind};
use crate::release::Release;
use crate::text::{regex, split_digits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// Variables, above the first function.
    Leading,
    /// Attribute groups and metadata, at the end.
    Trailing,
}

/// Checks with the offsets of their lines in the output.
type Pending = Vec<(usize, String)>;

impl<'a> FunctionChecks<'a> {
    pub fn globals(&mut self, section: Section, options: &Options, lines: &mut Vec<String>) -> Result<()> {
        let kinds: &[GlobalKind] = match (options.globals(), section) {
            // Nothing has been referred to yet, and attributes are better checked by `--check-attributes`.
            (Globals::None, _) | (Globals::Smart, Section::Leading) => return Ok(()),
            (Globals::Smart, Section::Trailing) => &[GlobalKind::Metadata],
            (Globals::All, Section::Leading) => &[GlobalKind::NumberedVariable, GlobalKind::NamedVariable],
            (Globals::All, Section::Trailing) => &[GlobalKind::Attributes, GlobalKind::Metadata],
        };
        let separator = format!("{}.", self.style.marker);
        let mut flush = |pending: &mut Pending| {
            pending.sort();
            lines.extend((!pending.is_empty()).then(|| separator.clone()));
            lines.extend(pending.drain(..).map(|(_, line)| line));
        };
        let of_run = self.sharing.prefixes.of_run.clone();
        let mut pending: FxHashMap<usize, Pending> = FxHashMap::default();
        // Both kinds of variable must have the same prefix, for their checks to be interleaved.
        let groups: Vec<&[GlobalKind]> = if self.style.care.one_block_per_run && section == Section::Leading {
            vec![kinds]
        } else {
            kinds.chunks(1).collect()
        };
        for kinds in groups {
            for (prefix, checks) in self.choose_globals(kinds, options)? {
                let pending = pending.entry(prefix).or_default();
                if section == Section::Trailing {
                    flush(pending);
                }
                pending.extend(checks);
            }
            if self.style.care.one_block_per_run {
                (0..self.scopes.len()).for_each(|prefix| pending.get_mut(&prefix).into_iter().for_each(&mut flush));
            }
        }
        for own in of_run {
            let first = own.into_iter().find(|prefix| pending.contains_key(prefix));
            first.and_then(|prefix| pending.get_mut(&prefix)).into_iter().for_each(&mut flush);
        }
        lines.extend((!pending.is_empty()).then_some(separator));
        Ok(())
    }

    fn choose_globals(&mut self, kinds: &[GlobalKind], options: &Options) -> Result<Vec<(usize, Pending)>> {
        let prefixes = self.sharing.prefixes.clone();
        let mut chosen = Vec::new();
        if self.style.care.one_block_per_run {
            let lines_of = |run: usize| Vec::from_iter(self.globals_of(run, kinds).into_iter().map(|it| &it.line));
            for Choice { prefix, visible } in
                prefixes.choose(Strategy::ExactCover, |it, _| prefixes.agree(it, lines_of))
            {
                let run = prefixes.runs_of[prefix][0];
                let checks =
                    self.global_checks(self.globals_of(run, kinds), &prefixes.of_run[run], &visible, options)?;
                chosen.extend((!checks.is_empty()).then_some(Ok((prefix, checks))));
            }
        } else {
            // Only writing a prefix's checks shows whether it has any.
            prefixes.choose(Strategy::FirstFit { prefers_common: false, is_hollow: &|_| false }, |prefix, visible| {
                let checks = self.global_checks(self.shared_globals(prefix, kinds), visible, visible, options);
                let is_usable = !checks.as_ref().is_ok_and(Vec::is_empty);
                chosen.extend(is_usable.then(|| Ok((prefix, checks?))));
                is_usable
            });
        }
        chosen.into_iter().collect()
    }

    fn globals_of(&self, run: usize, kinds: &[GlobalKind]) -> Vec<&'a Global> {
        self.sharing.outputs[run].listing.globals.iter().filter(|global| kinds.contains(&global.kind)).collect()
    }

    /// For upstream, runs agree only if the lines are at the same offsets too; and where they disagree, the later
    /// run has its way with its own last prefix.
    fn shared_globals(&self, prefix: usize, kinds: &[GlobalKind]) -> Vec<&'a Global> {
        let placed = |run: usize| {
            // Upstream gives opt the test on stdin, however the RUN line does.
            let start = if self.style.kind == Kind::Cc { 0 } else { self.sharing.outputs[run].listing.preamble_length };
            self.globals_of(run, kinds).into_iter().map(move |global| (global.offset.wrapping_sub(start), &global.line))
        };
        let runs = &self.sharing.prefixes.runs_of[prefix];
        let mut source = Some(runs[0]);
        for &run in &runs[1..] {
            let agrees = source.is_some_and(|source| placed(source).eq(placed(run)));
            source = (agrees || self.sharing.prefixes.of_run[run].last() == Some(&prefix)).then_some(run);
        }
        source.map(|run| self.globals_of(run, kinds)).unwrap_or_default()
    }

    /// The checks go under the last of `visible`. `referring` are the prefixes whose functions say what matters.
    fn global_checks(
        &mut self,
        mut globals: Vec<&Global>,
        referring: &[usize],
        visible: &[usize],
        options: &Options,
    ) -> Result<Pending> {
        if options.globals() == Globals::Smart {
            let reached = reachable(&globals, referring.iter().flat_map(|&prefix| self.scopes[prefix].metadata()));
            globals.retain(|global| reached.contains(name_of(global)));
        }
        let (wanted, in_hexadecimal) =
            (definitions_named(&options.global_value_regex)?, definitions_named(&options.global_hex_value_regex)?);
        let (mut offsets, mut lines) = (Vec::new(), Vec::new());
        for global in globals {
            if wanted.as_ref().map_or(Ok(true), |wanted| wanted.is_match(&global.line))? {
                let mut line = prepared(&global.line, self.style.release, self.style.care);
                if line.starts_with('@')
                    && in_hexadecimal.as_ref().map_or(Ok(false), |pattern| pattern.is_match(&line))?
                {
                    line = with_hexadecimal(&line).into();
                }
                offsets.push(global.offset);
                lines.push(line.into_owned());
            }
        }
        let prefix = visible[visible.len() - 1];
        if !options.preserve_names && !self.style.care.literal_names {
            let mut naming = self.naming(prefix);
            naming.forgets_at_labels |= std::mem::take(&mut naming.care.redefines_variables);
            if self.style.care.redefines_variables {
                visible.iter().for_each(|&prefix| self.scopes[prefix].since_label.clear());
            }
            let mut variables =
                Variables::new(naming, visible.iter().map(|&it| &self.scopes[it]).collect(), &mut self.numbering);
            lines = variables.generalize(
                &lines,
                Dialect::IrGlobals(ir_dialect(self.style.initial, self.style.release, self.style.care)),
                &[],
            );
            let values = variables.into_values();
            self.scopes[prefix].remember(values);
        }
        let check = |line: &String| {
            format!(
                "{} {}: {}",
                self.style.marker,
                self.sharing.prefixes.names[prefix],
                without_unstable(line, self.style.release, self.style.kind == Kind::Cc)
            )
        };
        Ok(offsets.into_iter().zip(lines.iter().map(check)).collect())
    }
}

fn name_of(global: &Global) -> &str {
    global.line.split(' ').next().unwrap_or_default()
}

/// The metadata nodes that `roots` lead to.
fn reachable<'a>(nodes: &[&'a Global], roots: impl Iterator<Item = &'a str>) -> FxHashSet<String> {
    let lines: FxHashMap<&str, &str> = nodes.iter().map(|node| (name_of(node), node.line.as_str())).collect();
    let mut reached = FxHashSet::default();
    let mut pending: Vec<&str> = roots.collect();
    while let Some(name) = pending.pop() {
        if let Some(line) = lines.get(name).filter(|_| reached.insert(name.to_owned())) {
            pending
                .extend(line.match_indices('!').map(|(at, _)| &line[at..=at + split_digits(&line[at + 1..]).0.len()]));
        }
    }
    reached
}

/// Matches the definition of a global with one of these names. As for upstream, a `|` in one is not confined to it.
fn definitions_named(regexes: &[String]) -> Result<Option<UserRegex>> {
    let alternatives: Vec<String> = regexes.iter().map(|regex| format!("[@!]{regex} = ")).collect();
    (!regexes.is_empty()).then(|| UserRegex::new(&format!("^(?:{})", alternatives.join("|")))).transpose()
}

fn with_hexadecimal(line: &str) -> String {
    let numeric = |found: &regex::Captures| match found[2].parse::<u128>() {
        Ok(number) => format!("{} [[#{number:#x}]]", &found[1]),
        Err(_) => found[0].to_owned(),
    };
    regex!(r"(?-u:\b)(i[0-9]+) ([0-9]+)").replace_all(line, numeric).into_owned()
}

/// Hides the compiler's version, and where a source file is.
fn without_unstable(line: &str, release: Release, is_from_clang: bool) -> Cow<'_, str> {
    let mut line = Cow::Borrowed(line);
    if line.contains(" version ") {
        let version = regex!(r#""(?:.+ )?([0-9A-Za-z_]+ version )[0-9.]+[^" ]*(?: \([^)]+\))?"#);
        line = version.replace_all(&line, r#""{{.*}}${1}{{.*}}"#).into_owned().into();
    }
    if line.contains("!DIFile(") {
        let file = match release.directory_wildcard_is_exact() {
            true => regex!(r#"(!DIFile\(filename: ")(?:.+/)?([^/]+", directory: )"[^"]*""#),
            // Clang leaves the directory empty only if it shares no folder with the test, as ours may not.
            false if is_from_clang && line.contains("filename: \"/") => {
                regex!(r#"(!DIFile\(filename: ")(?:.+/)?([^/]+", directory: )".*""#)
            }
            false => regex!(r#"(!DIFile\(filename: ")(?:.+/)?([^/]+", directory: )".+""#),
        };
        line = file.replace_all(&line, "${1}{{.*}}${2}{{.*}}").into_owned().into();
    }
    line
}
