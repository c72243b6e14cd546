//! The sections of checks on IR's global variables, attribute groups and metadata.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::block::{dialect, prepared};
use crate::error::Result;
use crate::filecheck::{Check, Directive, Numeric, Pattern, Piece};
use crate::generate::upstream::prefix_choice::first_fit;
use crate::generate::{Choice, FunctionChecks, Global, GlobalKind, Repair, Variables};
use crate::options::{Globals, Options, UserRegex};
use crate::release::Release;
use crate::syntax::{NewLine, Pin, Section};
use crate::text::{regex, split_digits};

/// Checks with the offsets of their lines in the output.
type Pending = Vec<(usize, NewLine)>;

/// Variables go in the leading section, and attribute groups and metadata in the trailing one.
pub fn write_globals<const IS_FROM_CLANG: bool>(
    checks: &mut FunctionChecks,
    section: Section,
    options: &Options,
    lines: &mut Vec<NewLine>,
) -> Result<()> {
    Writer { checks, is_from_clang: IS_FROM_CLANG }.section(section, options, lines)
}

struct Writer<'w, 'a> {
    checks: &'w mut FunctionChecks<'a>,
    is_from_clang: bool,
}

impl<'a> Writer<'_, 'a> {
    fn section(&mut self, section: Section, options: &Options, lines: &mut Vec<NewLine>) -> Result<()> {
        let kinds: &[GlobalKind] = match (options.globals(), section) {
            // Nothing has been referred to yet, and attributes are better checked by `--check-attributes`.
            (Globals::None, _) | (Globals::Smart, Section::Leading) => return Ok(()),
            (Globals::Smart, Section::Trailing) => &[GlobalKind::Metadata],
            (Globals::All, Section::Leading) => &[GlobalKind::NumberedVariable, GlobalKind::NamedVariable],
            (Globals::All, Section::Trailing) => &[GlobalKind::Attributes, GlobalKind::Metadata],
        };
        let marker = self.checks.style.marker;
        let separator = || NewLine::Text(format!("{marker}."));
        let mut flush = |pending: &mut Pending| {
            pending.sort_by_key(|(offset, _)| *offset);
            lines.extend((!pending.is_empty()).then(separator));
            lines.extend(pending.drain(..).map(|(_, line)| line));
        };
        let of_run = self.checks.sharing.prefixes.of_run.clone();
        let mut pending: FxHashMap<usize, Pending> = FxHashMap::default();
        // Both kinds of variable must have the same prefix, for their checks to be interleaved.
        let groups: Vec<&[GlobalKind]> =
            if self.checks.style.repairs.has(Repair::OneBlockPerRun) && section == Section::Leading {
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
            if self.checks.style.repairs.has(Repair::OneBlockPerRun) {
                (0..self.checks.scopes.len())
                    .for_each(|prefix| pending.get_mut(&prefix).into_iter().for_each(&mut flush));
            }
        }
        for own in of_run {
            let first = own.into_iter().find(|prefix| pending.contains_key(prefix));
            first.and_then(|prefix| pending.get_mut(&prefix)).into_iter().for_each(&mut flush);
        }
        lines.extend((!pending.is_empty()).then(separator));
        Ok(())
    }

    fn choose_globals(&mut self, kinds: &[GlobalKind], options: &Options) -> Result<Vec<(usize, Pending)>> {
        let prefixes = self.checks.sharing.prefixes.clone();
        let mut chosen = Vec::new();
        if self.checks.style.repairs.has(Repair::OneBlockPerRun) {
            let lines_of = |run: usize| Vec::from_iter(self.globals_of(run, kinds).into_iter().map(|it| &it.line));
            for Choice { prefix, visible } in prefixes.choose(|it| prefixes.agree(it, lines_of)) {
                let run = prefixes.runs_of[prefix][0];
                let checks =
                    self.global_checks(self.globals_of(run, kinds), &prefixes.of_run[run], &visible, options)?;
                chosen.extend((!checks.is_empty()).then_some(Ok((prefix, checks))));
            }
        } else {
            // Only writing a prefix's checks shows whether it has any.
            let is_usable = |prefix, visible: &[usize]| {
                let checks = self.global_checks(self.shared_globals(prefix, kinds), visible, visible, options);
                let is_usable = !checks.as_ref().is_ok_and(Vec::is_empty);
                chosen.extend(is_usable.then(|| Ok((prefix, checks?))));
                is_usable
            };
            first_fit(&prefixes, false, is_usable, |_| false);
        }
        chosen.into_iter().collect()
    }

    fn globals_of(&self, run: usize, kinds: &[GlobalKind]) -> Vec<&'a Global> {
        self.checks.sharing.members[run].listing.globals.iter().filter(|global| kinds.contains(&global.kind)).collect()
    }

    /// For upstream, runs agree only if the lines are at the same offsets too; and where they disagree, the later
    /// run has its way with its own last prefix.
    fn shared_globals(&self, prefix: usize, kinds: &[GlobalKind]) -> Vec<&'a Global> {
        let placed = |run: usize| {
            // Upstream gives opt the test on stdin, however the RUN line does.
            let start = if self.is_from_clang { 0 } else { self.checks.sharing.members[run].listing.preamble_length };
            self.globals_of(run, kinds).into_iter().map(move |global| (global.offset.wrapping_sub(start), &global.line))
        };
        let runs = &self.checks.sharing.prefixes.runs_of[prefix];
        let mut source = Some(runs[0]);
        for &run in &runs[1..] {
            let agrees = source.is_some_and(|source| placed(source).eq(placed(run)));
            source = (agrees || self.checks.sharing.prefixes.of_run[run].last() == Some(&prefix)).then_some(run);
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
            let reached =
                reachable(&globals, referring.iter().flat_map(|&prefix| self.checks.scopes[prefix].metadata()));
            globals.retain(|global| reached.contains(name_of(global)));
        }
        let (wanted, in_hexadecimal) =
            (definitions_named(&options.global_value_regex)?, definitions_named(&options.global_hex_value_regex)?);
        let (mut checked, mut lines) = (Vec::new(), Vec::new());
        for global in globals {
            if wanted.as_ref().map_or(Ok(true), |wanted| wanted.is_match(&global.line))? {
                let mut line = prepared(&global.line, self.checks.style);
                if line.starts_with('@')
                    && in_hexadecimal.as_ref().map_or(Ok(false), |pattern| pattern.is_match(&line))?
                {
                    line = with_hexadecimal(&line).into();
                }
                checked.push(global);
                lines.push(line.into_owned());
            }
        }
        let prefix = visible[visible.len() - 1];
        let (style, prefixes) = (self.checks.style, &self.checks.sharing.prefixes);
        let mut patterns = Vec::from_iter(lines.iter().map(Pattern::new));
        if !options.preserve_names && !style.repairs.has(Repair::LiteralNames) {
            let mut naming = self.checks.naming(prefix);
            if std::mem::take(&mut naming.redefines) {
                naming.forgets_at_labels = true;
                visible.iter().for_each(|&prefix| self.checks.scopes[prefix].since_label.clear());
            }
            let scopes = visible.iter().map(|&it| &self.checks.scopes[it]).collect();
            let mut variables = Variables::new(naming, scopes, &mut self.checks.numbering);
            patterns = variables.generalize(&lines, |line, found| dialect(style).find_globals(line, found), &[]);
            let values = variables.into_values();
            self.checks.scopes[prefix].remember(values);
        }
        let members = prefixes.runs_of[prefix].iter().map(|&run| self.checks.sharing.members[run]);
        let origins: Vec<FxHashMap<&str, Pin>> = members
            .filter(|_| !checked.is_empty())
            .map(|it| {
                it.listing.globals.iter().map(|own| (&*own.line, Pin { run: it.run, line: own.origin })).collect()
            })
            .collect();
        let checks = checked.iter().zip(patterns).map(|(global, pattern)| {
            let pattern = without_unstable(pattern.spelling(), style.release, self.is_from_clang).into_owned();
            let check = Check::new(style.marker, prefixes.names[prefix], Directive::Plain, " ", Pattern::new(pattern));
            let pins = origins.iter().filter_map(|origins| origins.get(&*global.line).copied());
            (global.offset, NewLine::Check(check, pins.collect()))
        });
        Ok(checks.collect())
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
        Ok(number) => {
            let expression = &format!("{number:#x}");
            format!("{} {}", &found[1], Piece::Numeric(Numeric { expression, ..Numeric::default() }))
        }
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
