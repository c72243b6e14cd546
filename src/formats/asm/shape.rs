//! The parts from which a target's row says where its functions start and end.

use crate::generate::Lines;
use crate::release::Release;
use crate::text::{BLANKS, after_digits, consists_of, is_word, plain_name, unquoted};

/// A function as it stands in the output.
pub struct Found<'a> {
    /// The index of its label's line.
    pub line: usize,
    pub name: &'a str,
    pub label: String,
    pub body: &'a str,
    pub is_passed_over: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    /// What starts a comment.
    pub comment: char,
    pub label: Label,
    /// What is skipped between the label and the body, in order.
    pub prologue: &'static [Skip],
    /// Any of these ends the body.
    pub ends: &'static [End],
    /// Directives just above the end that are not part of the body.
    pub epilogue: &'static [&'static str],
    pub tail: Tail,
}

/// How a function's label is told from others. The *name comment* is the `# @name` after it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Label {
    /// It has the name comment, and may have a `_` that the name lacks.
    Commented,
    /// `_name`, whose comment later releases do without.
    ArmMachO,
    Arm,
    AArch64,
    Wasm,
    /// It follows `.type name,@function`.
    Typed,
    /// It is the next to be called as a `Begin function name` comment says.
    Announced,
    /// As `Announced`, where the comment is on a `.globl` line.
    AnnouncedGlobal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Skip {
    /// A line that starts with one of these, if there is one.
    One(&'static [&'static str]),
    All(&'static [&'static str]),
    /// A line that must be there.
    Required(&'static str),
    /// The `.Lname$local` alias and its `.type`.
    LocalAlias,
    /// Nothing, but the body must start here with a block's comment.
    AtBlockComment,
    /// Lines that hold no label, up to one that starts with one of these, which must come.
    UpTo(&'static [&'static str]),
    /// Anything up to a line with a comment.
    UpToComment,
    /// As `One`, and then the next line's indentation.
    OneAndIndentation(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    /// `.Lfunc_end0:`, in any object format's spelling.
    NumberedLabel,
    /// The `-- End function` comment.
    Comment,
    Directive(&'static str),
    /// Any label with a `.size` after it.
    SizedLabel,
    /// `L..name0:`.
    Aix,
}

/// What becomes of empty lines at the end of the body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tail {
    Kept,
    OneDropped,
    Dropped,
}

/// A line of the form `symbol: comment`.
pub struct LabelLine<'a> {
    pub symbol: &'a str,
    pub comment: &'a str,
}

impl<'a> LabelLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let colon = match line.bytes().next()? {
            b' ' | b'\t' => return None,
            b'"' => line.find("\":")? + 1,
            _ => line.find(':')?,
        };
        Some(Self { symbol: &line[..colon], comment: line[colon + 1..].trim_start_matches(BLANKS) })
    }

    /// The name that the name comment gives.
    pub fn echo(&self, marker: char) -> Option<&'a str> {
        let text = self.comment.strip_prefix(marker)?;
        let text = if marker == '@' { text } else { text.trim_start_matches(marker) }.trim_start_matches(BLANKS);
        text.strip_prefix('@').or_else(|| text.strip_prefix("-- Begin function "))
    }
}

pub fn is_func_end(line: &str) -> bool {
    let number = line.trim_start_matches(['.', '$', 'L']).strip_prefix("func_end");
    number.and_then(after_digits).is_some_and(|rest| rest.starts_with(':'))
}

fn starts_with_any(line: &str, starts: &[&str]) -> bool {
    let code = line.trim_start_matches(BLANKS);
    starts.iter().any(|start| code.starts_with(start))
}

impl Shape {
    pub(super) fn find<'a>(&self, output: &Lines<'a>, release: Release) -> Vec<Found<'a>> {
        let mut found = Vec::new();
        let mut announced = None;
        // Upstream resumes its search here, so it misses a function that the one before has swallowed.
        let mut resume = 0;
        for (index, line) in output.lines.iter().enumerate() {
            if matches!(self.label, Label::Announced | Label::AnnouncedGlobal) {
                announced = self.announcement(line).or(announced);
            }
            let Some(label) = LabelLine::parse(line) else { continue };
            if index < resume && label.echo(self.comment).is_none() {
                continue;
            }
            let Some(name) = self.name(&label, &output.lines[..index], announced, release) else { continue };
            announced = None;
            let Some((start, drops_indentation)) = self.body_start(&output.lines, index + 1, name) else { continue };
            let Some(end) = (start..output.lines.len()).find(|&at| self.ends_at(&output.lines[at..], name)) else {
                break;
            };
            let epilogue =
                output.lines[start..end].iter().rev().take_while(|line| starts_with_any(line, self.epilogue)).count();
            let body = output.between(start, end - epilogue);
            let body = match self.tail {
                Tail::Kept => body,
                Tail::OneDropped => body.strip_suffix('\n').unwrap_or(body),
                Tail::Dropped => body.trim_end(),
            };
            let body = if drops_indentation { body.trim_start() } else { body };
            let is_passed_over = index < resume || name.starts_with('"');
            found.push(Found { line: index, name: plain_name(name), label: format!("{name}:"), body, is_passed_over });
            resume = end + 1;
        }
        found
    }

    fn announcement<'a>(&self, line: &'a str) -> Option<&'a str> {
        let (before, name) = line.split_once("Begin function ")?;
        let is_known =
            if self.label == Label::Announced { !name.contains(['.', ':']) } else { before.contains(".globl") };
        is_known.then_some(name)
    }

    fn name<'a>(
        &self,
        label: &LabelLine<'a>,
        above: &[&str],
        announced: Option<&str>,
        release: Release,
    ) -> Option<&'a str> {
        let symbol = label.symbol;
        let echo = label.echo(self.comment);
        let echo = echo.map(|it| it.strip_suffix(" Function").or_else(|| it.strip_suffix(" Tail Call")).unwrap_or(it));
        let agrees = |name: &&str, may_be_bare: bool| match echo {
            Some(echo) => echo == *name || unquoted(echo) == *name,
            None => may_be_bare && label.comment.is_empty(),
        };
        let after = |prefixes: &[&str], may_be_bare| {
            prefixes.iter().filter_map(|prefix| symbol.strip_prefix(prefix)).find(|name| agrees(name, may_be_bare))
        };
        let is_lenient = release.arm_name_comment_is_optional();
        match self.label {
            Label::ArmMachO => after(&["_"], is_lenient),
            Label::Arm => {
                after(&[""], is_lenient).filter(|name| consists_of(name, |byte| is_word(byte) || byte == b'$'))
            }
            Label::AArch64 if is_lenient => after(&[""], true)
                .filter(|name| name.trim_start_matches('_').starts_with(|c: char| c.is_ascii_alphabetic())),
            Label::Wasm if release.wasm_name_comment_is_optional() => after(&[""], true),
            Label::Commented | Label::AArch64 | Label::Wasm => after(&["_", ""], false),
            Label::Typed => {
                let previous =
                    above.iter().rev().take(2).find(|line| !starts_with_any(line, &[".amdgpu_hsa_kernel"]))?;
                let typed = previous.trim_start().strip_prefix(".type")?.trim_start().strip_suffix(",@function")?;
                let prefixes: &[&str] =
                    if release.finds_private_amdgpu_functions() { &["_", ".L", ""] } else { &["_", ""] };
                after(prefixes, true).filter(|_| typed == symbol)
            }
            Label::AnnouncedGlobal => symbol.strip_prefix('_').filter(|name| is_lenient && Some(*name) == announced),
            Label::Announced => {
                let mut names = ["_", ".", ""].iter().filter_map(|prefix| symbol.strip_prefix(prefix));
                names.find(|name| Some(*name) == announced && agrees(name, true))
            }
        }
    }

    /// The body's first line, and whether it loses its indentation.
    fn body_start(&self, lines: &[&str], mut at: usize, name: &str) -> Option<(usize, bool)> {
        let holds = |at: usize, starts: &[&str]| lines.get(at).is_some_and(|line| starts_with_any(line, starts));
        let mut drops_indentation = false;
        for skip in self.prologue {
            match *skip {
                Skip::One(starts) => at += usize::from(holds(at, starts)),
                Skip::All(starts) => at = (at..).find(|&at| !holds(at, starts))?,
                Skip::Required(start) => at = holds(at, &[start]).then_some(at + 1)?,
                Skip::LocalAlias => {
                    at += usize::from(holds(at, &[&format!(".L{name}$local:")]));
                    at += usize::from(holds(at, &[&format!(".type\t.L{name}$local,@function")]));
                }
                Skip::AtBlockComment => {
                    let text = lines.get(at)?.strip_prefix(self.comment)?;
                    text.strip_prefix(self.comment).unwrap_or(text).strip_prefix(BLANKS)?;
                }
                Skip::UpTo(starts) => {
                    let is_there = |at: usize| {
                        starts.iter().any(|it| lines[at].starts_with(it) || (it.starts_with('.') && holds(at, &[it])))
                    };
                    at = (at..lines.len())
                        .find(|&at| is_there(at) || lines[at].contains(':'))
                        .filter(|&at| is_there(at))?;
                }
                Skip::UpToComment => at = (at..lines.len()).find(|&at| lines[at].contains(self.comment))?,
                Skip::OneAndIndentation(starts) => {
                    drops_indentation = holds(at, starts);
                    at += usize::from(drops_indentation);
                }
            }
        }
        Some((at, drops_indentation))
    }

    fn ends_at(&self, rest: &[&str], name: &str) -> bool {
        let code = rest[0].trim_start_matches(BLANKS);
        self.ends.iter().any(|end| match *end {
            End::NumberedLabel => is_func_end(code),
            End::Comment => {
                code.starts_with(self.comment) && code.trim_start_matches(self.comment).starts_with(" -- End function")
            }
            End::Directive(directive) => code.starts_with(directive),
            End::SizedLabel => code.ends_with(':') && rest.get(1).is_some_and(|next| starts_with_any(next, &[".size"])),
            End::Aix => code.strip_prefix("L..").and_then(|rest| after_digits(rest.strip_prefix(name)?)) == Some(":"),
        })
    }
}
