//! The substitutions that work on a RUN line's text, in lit's order: `%if`, the test's own, then the configuration's.
//!
//! Those that stand for a path are left in place, for `workspace` to expand inside each word.

use std::cell::RefCell;

use super::condition::{Features, evaluate};
use super::substitution::Substitution;
use super::{branches, built_in_names};
use crate::error::{Error, Result};
use crate::syntax::{Keyword, ScriptLine};
use crate::text::{consists_of, is_word, regex};

/// Stands for a literal `%` until the words have been expanded.
pub const PERCENT: char = '\u{e025}';

/// How deep the substitutions of `utc.toml` may nest.
const MAX_DEPTH: usize = 100;

pub struct Substituter<'a> {
    features: &'a Features<'a>,
    /// The latest first.
    defined: Vec<Substitution>,
    /// They take the place of others in the suite's list.
    redefined: Vec<Substitution>,
    /// The conditions that cannot be known, as they have been met with.
    pub unknown_conditions: RefCell<Vec<String>>,
}

impl<'a> Substituter<'a> {
    pub fn new(features: &'a Features<'a>) -> Self {
        Self { features, defined: Vec::new(), redefined: Vec::new(), unknown_conditions: RefCell::default() }
    }

    pub fn define(&mut self, line: &ScriptLine) -> Result<()> {
        let malformed = |message| Err(Error::Malformed { line: line.number(), message });
        let text = with_line_numbers(line);
        let Some((name, value)) = text.split_once('=') else { return malformed("the definition has no `=`".into()) };
        let name = name.trim();
        let inner = name.strip_prefix("%{").and_then(|rest| rest.strip_suffix('}')).unwrap_or_default();
        if !consists_of(inner, |byte| is_word(byte) || b"-:".contains(&byte)) {
            return malformed(format!("`{name}` is not of the form %{{name}}"));
        }
        let (new, suite) = (Substitution::of_name(name, value.trim()), self.features.settings.suite.as_ref());
        let is_in_suite = suite.is_some_and(|suite| suite.substitutions.iter().any(|it| it.key.contains(name)));
        let is_configured = self.features.settings.substitutions.iter().any(|it| it.key == name);
        match (line.keyword, self.defined.iter_mut().find(|it| it.key == name)) {
            (Keyword::Define, old) if old.is_some() || is_in_suite => {
                return malformed(format!("`{name}` is already defined"));
            }
            (_, Some(old)) => *old = new,
            (_, None) if is_in_suite && !is_configured => self.redefined.insert(0, new),
            (Keyword::Redefine, None) if suite.is_some() && !is_configured => {
                return malformed(format!("`{name}` is not defined yet"));
            }
            (_, None) => self.defined.insert(0, new),
        }
        Ok(())
    }

    pub fn defines(&self, name: &str) -> bool {
        self.defined.iter().any(|it| it.key == name)
    }

    /// The line with only the test's own `%if` and `DEFINE` resolved. Unknown features are taken as `guess`.
    pub fn expand_own(&self, line: &ScriptLine, guess: bool) -> Result<String> {
        self.expand_with(line, guess, |text| apply_all(&self.redefined, text, line))
    }

    pub fn expand(&self, line: &ScriptLine, guess: bool) -> Result<String> {
        let settings = self.features.settings;
        self.expand_with(line, guess, |written| {
            let configured = |text| match settings.substitutions.is_empty() {
                true => Ok(text),
                false => settle(text, MAX_DEPTH, line, |text| apply_all(&settings.substitutions, text, line)),
            };
            let built_in = |text: String| {
                apply_all(&built_in_names::substitutions_for(&text, self.features.targets), text.clone(), line)
            };
            let text = configured(written.clone())?;
            let Some(suite) = &settings.suite else { return built_in(text) };
            let is_configured = text != written;
            let current = |own: &'a Substitution| self.redefined.iter().find(|it| it.key == own.key).unwrap_or(own);
            let text = configured(apply_all(suite.substitutions.iter().map(current), text, line)?)?;
            if is_configured { built_in(text) } else { Ok(text) }
        })
    }

    fn expand_with(&self, line: &ScriptLine, guess: bool, rest: impl Fn(String) -> Result<String>) -> Result<String> {
        let is_met = |condition: &str| match evaluate(condition, &|name| self.features.has(name))? {
            Some(truth) => Ok(truth),
            None => {
                self.unknown_conditions.borrow_mut().push(condition.trim().to_owned());
                Ok(evaluate(condition, &|name| self.features.has(name).or(Some(guess)))? == Some(true))
            }
        };
        let once = |text: String| {
            // lit's own text starts with a mark and a space, so a key that starts with a space matches the first word.
            let chosen = branches::choose(&escaped(format!(" {text}")), &is_met);
            let chosen = chosen.map_err(|message| Error::Malformed { line: line.number(), message })?;
            Ok(rest(apply_all(&self.defined, chosen, line)?)?.trim().to_owned())
        };
        match self.features.settings.recursion_limit {
            Some(limit) => settle(once(with_line_numbers(line))?, limit, line, once),
            None => once(with_line_numbers(line)),
        }
    }
}

fn escaped(text: String) -> String {
    if text.contains("%%") { text.replace("%%", PERCENT.encode_utf8(&mut [0; 4])) } else { text }
}

fn apply_all<'s>(all: impl IntoIterator<Item = &'s Substitution>, text: String, line: &ScriptLine) -> Result<String> {
    all.into_iter().try_fold(text, |text, substitution| substitution.apply(text, line.number()).map(escaped))
}

/// Repeats `step`, at most `limit` times, until it changes nothing.
fn settle(
    mut text: String,
    limit: usize,
    line: &ScriptLine,
    step: impl Fn(String) -> Result<String>,
) -> Result<String> {
    for _ in 0..limit.max(1) {
        let next = step(text.clone())?;
        if next == text {
            return Ok(text);
        }
        text = next;
    }
    let message = format!("the substitutions nest deeper than the limit of {limit} levels");
    Err(Error::Malformed { line: line.number(), message })
}

fn with_line_numbers(line: &ScriptLine) -> String {
    if !line.text.contains("%(line") {
        return line.text.clone();
    }
    let number = |found: &regex::Captures| {
        let offset: i64 = found[1].replace(' ', "").parse().unwrap_or(0);
        let own = line.lines[line.continuations.partition_point(|&start| start <= found.get_match().start())] + 1;
        (own as i64).saturating_add(offset).to_string()
    };
    regex!(r"%\(line((?: *[-+] *[0-9]+)?)\)").replace_all(&line.text, number).into_owned()
}

/// What each RUN line may stand for, going by the test alone: with its own `DEFINE`s, and each `%if` taken both ways.
pub fn readings(script: &[ScriptLine]) -> Vec<String> {
    let (mut defined, mut readings) = (Vec::<Substitution>::new(), Vec::new());
    for line in script {
        match (line.keyword, line.text.split_once('=')) {
            (Keyword::Define | Keyword::Redefine, Some((name, value))) => {
                defined.retain(|it| it.key != name.trim());
                defined.insert(0, Substitution::of_name(name.trim(), value.trim()));
            }
            (Keyword::Run, _) => {
                let text = settle(line.text.clone(), MAX_DEPTH, line, |text| apply_all(&defined, text, line));
                let text = text.unwrap_or_else(|_| line.text.clone());
                let [one, other] = [true, false].map(|it| branches::choose(&text, &|_| Ok(it)).unwrap_or(text.clone()));
                readings.extend((other != one).then_some(other));
                readings.push(one);
            }
            _ => {}
        }
    }
    readings
}
