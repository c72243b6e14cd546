//! One RUN line's checks and its output, with what the search asks about each check.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::heading::Heading;
use super::lookalikes::{Lookalikes, Sketches};
use crate::commands::mend::reword::{Resemblance, Rewrite, Rewriter, atoms};
use crate::filecheck::{Accepts, Compiled, Directive, Matcher, Pattern, Value, Variables};
use crate::mending::Evidence;

pub struct Subject<'a> {
    pub matcher: &'a Matcher<'a>,
    pub checks: &'a [Compiled],
    /// The checks that must stay as they are.
    pub locked: Vec<bool>,
    pub evidence: &'a Evidence,
    pub code: &'a Code<'a>,
    /// The patterns of `--implicit-check-not`.
    excluded: Vec<Compiled>,
    pub(super) output: &'a Output,
    /// The checks for which a place was no proof.
    pub(super) out_of_place: RefCell<FxHashSet<usize>>,
    pub(super) mentions: Vec<Vec<Mention>>,
}

/// What is known of a RUN line's output, whatever its checks are by now.
pub struct Output {
    pub(super) sketches: Sketches,
    pub(super) rewrites: RefCell<FxHashMap<Fitting, Option<Fitted>>>,
}

/// A check with the values of its variables, and the place in the output that it is fitted to.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Fitting {
    pub line: usize,
    pub pattern: Pattern<'static>,
    pub values: Vec<Option<Value>>,
    pub start: usize,
}

/// A rewrite, and whether it is keyed.
pub(super) type Fitted = (Rc<Rewrite>, bool);

impl Output {
    pub fn new(matcher: &Matcher) -> Self {
        Self { sketches: Sketches::new(matcher), rewrites: RefCell::default() }
    }
}

/// The names in the lines of a test that are not checks.
pub struct Code<'a> {
    pub names: FxHashSet<&'a str>,
    /// Those that a parenthesis follows, or that MIR gives as a name.
    pub functions: FxHashSet<&'a str>,
    lines: Vec<&'a str>,
}

/// A variable in a check, and whether its value matters to what comes, before the check and after it.
pub(super) struct Mention {
    pub name: Rc<str>,
    pub is_live_before: bool,
    pub is_live_after: bool,
}

impl<'a> Code<'a> {
    pub fn new(lines: impl Iterator<Item = &'a str> + Clone) -> Self {
        let called = lines.clone().flat_map(|line| line.split_inclusive('(').filter_map(|it| it.strip_suffix('(')));
        let named = lines.clone().filter(|line| line.starts_with("name:"));
        let last_word = |text: &'a str| text.rsplit([' ', '\t', '@', '*', ':']).next();
        let functions = super::heading::names_in(called.chain(named).filter_map(last_word));
        Self { names: super::heading::names_in(lines.clone()), functions, lines: lines.collect() }
    }

    /// Whether the line with this number stands between the braces of a function of this name.
    pub fn is_within(&self, line: usize, function: &str) -> bool {
        let mut depth = 0;
        self.lines[..line.min(self.lines.len())].iter().rev().any(|line| {
            depth += line.matches('}').count() as i32 - line.matches('{').count() as i32;
            let is_around = depth < 0;
            depth = depth.max(0);
            is_around && super::heading::names_in([*line].into_iter()).contains(function)
        })
    }
}

pub fn is_chained(directive: Directive) -> bool {
    matches!(directive, Directive::Next | Directive::Empty)
}

impl<'a> Subject<'a> {
    pub fn new(
        (matcher, output): (&'a Matcher<'a>, &'a Output),
        checks: &'a [Compiled],
        locked: Vec<bool>,
        (code, evidence): (&'a Code<'a>, &'a Evidence),
    ) -> Self {
        let compile = |pattern: &String| matcher.compile_pattern(Directive::Not, Pattern::new(pattern.clone()), 0);
        Self {
            excluded: matcher.settings.excluded.iter().map(compile).collect(),
            matcher,
            checks,
            locked,
            evidence,
            code,
            output,
            out_of_place: RefCell::default(),
            mentions: mentions(checks),
        }
    }

    pub(super) fn lookalikes(&self) -> Lookalikes<'_> {
        Lookalikes { matcher: self.matcher, known: &self.output.sketches }
    }

    pub fn is_out_of_place(&self, check: usize) -> bool {
        self.out_of_place.borrow().contains(&check)
    }

    pub fn heading(&self, check: usize) -> Option<Heading> {
        let functions = &self.code.functions;
        Heading::of(&self.checks[check], |name| {
            functions.contains(name) || functions.contains(name.trim_start_matches('_'))
        })
    }

    /// The `-NOT`s beside a check, with their indices, and those of `--implicit-check-not`, which have none.
    pub fn exclusions(&self, check: usize) -> impl Iterator<Item = (Option<usize>, &Compiled)> {
        let is_not = |check: &usize| self.checks[*check].directive == Directive::Not;
        let beside = (0..check).rev().take_while(is_not).chain((check + 1..self.checks.len()).take_while(is_not));
        beside.map(|not| (Some(not), &self.checks[not])).chain(self.excluded.iter().map(|it| (None, it)))
    }

    /// The directive of the next check that is not a `-NOT`.
    pub fn follower(&self, check: usize) -> Option<Directive> {
        self.checks[check + 1..].iter().map(|it| it.directive).find(|&it| it != Directive::Not)
    }

    /// Whether a `-NEXT` hangs on the line of this check.
    pub fn chain_goes_on(&self, check: usize) -> bool {
        let mut later = self.checks[check + 1..].iter().map(|it| it.directive);
        later.find(|it| !matches!(it, Directive::Not | Directive::Same)).is_some_and(is_chained)
    }

    pub fn rewriter<'v>(&'v self, check: usize, variables: &'v Variables) -> Rewriter<'v> {
        let (matcher, shares_line) = (self.matcher, self.follower(check) == Some(Directive::Same));
        let check = &self.checks[check];
        Rewriter { matcher, check, atoms: atoms(matcher, check, variables), shares_line, captures_one_word: false }
    }
}

fn mentions(checks: &[Compiled]) -> Vec<Vec<Mention>> {
    let mut live: FxHashSet<Rc<str>> = FxHashSet::default();
    let of_check = |check: &Compiled| {
        let mut names: Vec<(Rc<str>, bool)> = Vec::new();
        for part in check.parts.iter().filter(|_| check.directive != Directive::Not) {
            match &part.accepts {
                Accepts::Variable(name) => names.push((name.clone(), true)),
                Accepts::Expression(expression) => {
                    let words = expression.split(|c: char| !c.is_alphanumeric() && !"_$@".contains(c));
                    let is_name = |word: &&str| word.starts_with(|c: char| !c.is_ascii_digit() && c != '@');
                    names.extend(words.filter(is_name).map(|name| (name.into(), true)));
                }
                _ => {}
            }
            names.extend(part.defines.iter().map(|name| (name.clone(), false)));
        }
        names.sort_by(|one, other| (&one.0, !one.1).cmp(&(&other.0, !other.1)));
        names.dedup_by(|later, earlier| later.0 == earlier.0);
        let mention = |(name, is_used): (Rc<str>, bool)| {
            let is_live_after = if is_used { !live.insert(name.clone()) } else { live.remove(&name) };
            Mention { name, is_live_before: is_used, is_live_after }
        };
        names.into_iter().map(mention).collect()
    };
    let mut mentions: Vec<Vec<Mention>> = checks.iter().rev().map(of_check).collect();
    mentions.reverse();
    mentions
}

impl Subject<'_> {
    /// The line that is most like the check, and the share of the check that it holds, in percent.
    pub fn nearest(
        &self,
        check: usize,
        lines: Range<usize>,
        variables: &Variables,
        is_free: impl Fn(usize) -> bool,
    ) -> Option<(usize, i32)> {
        let rewriter = self.rewriter(check, variables);
        let rated =
            self.lookalikes().among(&self.lookalikes().query(&rewriter.atoms, None), lines, 5, is_free).into_iter();
        let share = |it: Resemblance| if it.loses_first_word { it.intact * 3 / 4 } else { it.intact };
        rated
            .map(|line| (line, share(rewriter.resemblance(self.matcher.input.span(line)))))
            .min_by_key(|&(line, kept)| (-kept, line))
    }
}
