//! The lines of one function's checks under one prefix. Each format lays them out in its own way.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::Care;
use super::sharing::Shared;
use super::values::{Dialect, IrDialect};
use super::variables::Variables;
use crate::options::{Globals, Options};
use crate::output::GAP;
use crate::release::Release;
use crate::syntax::{Suffix, TestFile};
use crate::text::{indentation, is_ir_name, regex, split_run};

/// The patterns of the old checks on each function's body, by function and prefix.
#[derive(Default)]
pub struct OldBodies<'a>(FxHashMap<(&'a str, &'a str), Vec<&'a str>>);

impl<'a> OldBodies<'a> {
    pub fn of(file: &TestFile<'a>) -> Self {
        let mut bodies = FxHashMap::default();
        for block in file.lines.chunk_by(|a, b| a.directive().map(|it| it.prefix) == b.directive().map(|it| it.prefix))
        {
            let mut body = None;
            for directive in block.iter().filter_map(|line| line.directive()) {
                match directive.suffix {
                    Suffix::Label => {
                        let name = Self::labelled(directive.pattern);
                        body =
                            name.map(|name| bodies.entry((name, directive.prefix)).insert_entry(Vec::new()).into_mut());
                    }
                    Suffix::Same => {}
                    _ => body.iter_mut().for_each(|body| body.push(directive.pattern)),
                }
            }
        }
        Self(bodies)
    }

    /// Upstream knows a label only by its parenthesis, which versions 1 and 2 may put on the next line.
    fn labelled(pattern: &str) -> Option<&str> {
        let (before, rest) =
            pattern.split_once('@').filter(|(before, _)| before.is_empty() || before.starts_with("define "))?;
        let rest = if before.ends_with("{{[^") { rest.strip_prefix("]*}}@")? } else { rest };
        let (name, rest) = split_run(rest.strip_prefix('"').unwrap_or(rest), is_ir_name);
        rest.trim_start_matches('"').trim_start().starts_with('(').then_some(name)
    }

    pub(super) fn get(&self, function: &'a str, prefix: &'a str) -> &[&'a str] {
        self.0.get(&(function, prefix)).map_or(&[], Vec::as_slice)
    }
}

pub struct Block<'a> {
    pub lines: &'a mut Vec<String>,
    pub marker: &'a str,
    pub prefix: &'a str,
    /// Those of the header decide what is read from the output; those at the function, how it is written.
    pub initial: &'a Options,
    pub options: &'a Options,
    pub release: Release,
    pub care: Care,
}

/// A line of IR as it is matched: without its comment, and with `%.` spelled as older releases do.
pub fn prepared(line: &str, release: Release, care: Care) -> Cow<'_, str> {
    let mut in_string = false;
    let starts_comment = |byte: u8| {
        in_string ^= byte == b'"';
        byte == b';' && !in_string
    };
    let comment = line
        .find(';')
        .and_then(|first| if care.is_verbatim { line.bytes().position(starts_comment) } else { Some(first) });
    with_dots_spelled(comment.map_or(line, |at| line[..at].trim_end()), release, care)
}

fn with_dots_spelled(line: &str, release: Release, care: Care) -> Cow<'_, str> {
    let is_respelled = !release.keeps_leading_dots() && !care.is_verbatim && line.contains("%.");
    if is_respelled { line.replace("%.", "%dot").into() } else { line.into() }
}

pub fn ir_dialect(options: &Options, release: Release, care: Care) -> IrDialect {
    IrDialect {
        names_blocks: options.names_blocks(),
        bracket_ends_value: release.bracket_ends_value(),
        is_careful: care.is_verbatim,
    }
}

impl Block<'_> {
    fn push(&mut self, directive: &str, pattern: &str) {
        self.lines.push([self.marker, " ", self.prefix, directive, pattern].concat());
    }

    fn next(&self) -> &'static str {
        if self.initial.filters_lines() { ":  " } else { "-NEXT:  " }
    }

    fn label(&mut self, shared: Shared) {
        let strict = shared.function.strict_label.as_ref().filter(|_| self.care.strict_labels);
        self.push("-LABEL: ", strict.unwrap_or(&shared.function.label));
    }

    pub fn ir(&mut self, shared: Shared, variables: &mut Variables, old: &[&str]) {
        let (release, care) = (self.release, self.care);
        let dialect = Dialect::Ir(ir_dialect(self.initial, release, care));
        let keeps_names = care.literal_names || (self.options.preserve_names && !self.initial.include_generated_funcs);
        let mut generalize = |lines: &[Cow<str>], old| match keeps_names {
            true => lines.iter().map(|line| line.to_string()).collect(),
            false => variables.generalize(lines, dialect, old),
        };
        let mut arguments = prepared(shared.arguments, release, care);
        if self.initial.globals() == Globals::None && arguments.contains('!') {
            arguments = without_attachments(&arguments).into();
        }
        self.ir_label(shared, &generalize(&[arguments], &[]).remove(0));
        if shared.body.is_empty() {
            return;
        }

        let lines = shared.body.lines().map(|line| match self.options.check_inst_comments {
            true => with_dots_spelled(
                line.split_once("; preds = ").map_or(line, |(code, _)| code.trim_end()),
                release,
                care,
            ),
            false => prepared(line, release, care),
        });
        let mut follows_gap = false;
        for (raw, line) in shared.body.lines().zip(generalize(&lines.collect::<Vec<_>>(), old)) {
            if raw.is_empty() && self.initial.follows_ir_layout(release) {
                self.push("-EMPTY:", "");
            } else if line.is_empty() {
                follows_gap = true;
            } else {
                let line = if care.whole_lines && raw.contains(';') { line + "{{.*}}" } else { line };
                self.push(if std::mem::take(&mut follows_gap) { ":       " } else { self.next() }, &line);
            }
        }
        self.lines.push(self.marker.to_owned());
    }

    fn ir_label(&mut self, shared: Shared, arguments: &str) {
        let function = shared.function;
        if !function.signature.attributes.is_empty() {
            self.push(": Function Attrs: ", &function.signature.attributes);
        }
        let start = if self.initial.checks_return_type() {
            format!("define {}", function.signature.return_type)
        } else if self.care.strict_labels {
            "define {{[^@]*}}".into()
        } else {
            if self.options.checks_signature() { "define {{[^@]+}}" } else { "" }.into()
        };
        // A label cannot hold variables.
        let in_label = match arguments.contains("[[") {
            true => usize::from(self.initial.label_has_parenthesis() || self.care.strict_labels),
            false => arguments.len(),
        };
        self.push("-LABEL: ", &format!("{start}@{}{}", function.label, &arguments[..in_label]));
        if in_label < arguments.len() {
            self.push("-SAME: ", &arguments[in_label..]);
        }
    }

    pub fn assembly(&mut self, shared: Shared, variables: &mut Variables) {
        self.label(shared);
        let strict_label = shared.function.strict_label.as_ref().filter(|_| self.care.strict_labels);
        let is_label = |line: &str| strict_label.and_then(|it| it.strip_suffix("{{$}}")) == Some(line.trim());
        let lines: Vec<&str> = shared
            .body
            .lines()
            .skip_while(|line| (self.care.is_verbatim && line.is_empty()) || is_label(line))
            .collect();
        let (first, rest) = lines.split_at(usize::from(!self.initial.filters_lines()).min(lines.len()));
        first.iter().for_each(|line| self.push(":       ", line));
        if shared.body.contains("<MC") {
            variables.generalize(rest, Dialect::Assembly, &[]).iter().for_each(|line| self.next_or_empty(line));
        } else {
            rest.iter().for_each(|line| self.next_or_empty(line));
        }
    }

    fn next_or_empty(&mut self, line: &str) {
        if !line.trim().is_empty() {
            self.push(self.next(), line);
        } else if !(self.care.is_verbatim && self.initial.filters_lines()) {
            self.push("-EMPTY:", "");
        }
    }

    pub fn analysis(&mut self, shared: Shared, variables: &mut Variables) {
        self.label(shared);
        let release = self.release;
        let dialect = Dialect::Analysis {
            keeps_addresses: release.keeps_analysis_addresses(),
            knows_vplans: release.knows_vplans(),
        };
        let is_escaped = self.care.is_verbatim || release.escapes_filecheck_syntax();
        let mut follows_gap = false;
        for mut line in variables.generalize(&shared.body.lines().collect::<Vec<_>>(), dialect, &[]) {
            if !is_escaped && (line.contains("{{") || line.contains("}}")) {
                let escape = |found: &regex::Captures| format!("{{{{{}}}}}", regex::escape(&found[0]));
                line = regex!(r"\{\{+|\}\}+").replace_all(&line, escape).into_owned();
            }
            if line == GAP || (follows_gap && line.is_empty()) {
                follows_gap = true;
            } else if std::mem::take(&mut follows_gap) || (release.knows_vplans() && line.contains("VPlan")) {
                self.push(":  ", &line);
            } else {
                self.next_or_empty(&line);
            }
        }
        if !shared.body.is_empty() {
            self.lines.push(self.marker.to_owned());
        }
    }

    /// The checks of a machine function are indented as its body is, unless `marker` says where they start.
    pub fn machine_ir(&mut self, shared: Shared, drops_block_label: bool, follows_label: bool, is_indented: bool) {
        let body = shared.body.lines().skip(usize::from(drops_block_label));
        let body: Vec<&str> = body.skip_while(|line| self.care.is_verbatim && line.is_empty()).collect();
        let Some(width) = body.iter().find(|line| **line != GAP).map(|first| indentation(first)) else { return };
        let marker = if is_indented { format!("{:width$};", "") } else { self.marker.to_owned() };
        let mut block = Block { marker: &marker, lines: self.lines, ..*self };
        block.label(shared);
        if self.initial.print_fixed_stack {
            block.push(": fixedStack:", "");
            shared.function.signature.attributes.lines().for_each(|line| block.push("-NEXT: ", line));
        }
        let mut follows = follows_label;
        for line in body {
            if line == GAP {
                follows = false;
            } else if line.trim().is_empty() {
                // The printer indents even an empty line, which `-EMPTY` would not match.
                block.push("-NEXT: ", &format!("{{{{{line}$}}}}"));
            } else {
                let directive = if std::mem::replace(&mut follows, true) { "-NEXT: " } else { ": " };
                block.push(directive, line.get(width..).unwrap_or_default().trim_end());
            }
        }
    }
}

/// A signature's metadata, debug information aside, is matched by a wildcard where no globals are checked.
fn without_attachments(arguments: &str) -> String {
    let mut previous_end = None;
    let replace = |found: &regex::Captures| {
        let whole = found.get(0).expect("a match has a group 0");
        match &found[1] {
            "dbg" => whole.as_str().to_owned(),
            _ if previous_end.replace(whole.end()) == Some(whole.start()) => String::new(),
            _ => "{{.*}}".to_owned(),
        }
    };
    regex!("!([a-zA-Z_][a-zA-Z_0-9]*)(?: +![0-9]+)? *").replace_all(arguments, replace).into_owned()
}
