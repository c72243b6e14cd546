//! Whether lit runs a test, and expects it to pass: `REQUIRES`, `UNSUPPORTED`, `XFAIL` and the suite's own word.

use super::condition::{Features, Truth, evaluate};
use crate::error::{Error, Result};
use crate::syntax::{Keyword, ScriptLine};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expectation {
    Pass,
    /// `XFAIL` applies.
    Fail,
    /// Ruled out, for this reason.
    Unsupported(String),
}

/// Each condition of the lines with this keyword, and its truth.
pub fn conditions<'s>(
    script: &'s [ScriptLine],
    keyword: Keyword,
    has: &dyn Fn(&str) -> Truth,
) -> Result<Vec<(&'s str, Truth)>> {
    let mut found = Vec::new();
    for line in script.iter().filter(|line| line.keyword == keyword) {
        for condition in line.text.split(',').map(str::trim).filter(|condition| !condition.is_empty()) {
            let truth = if condition == "*" { Ok(Some(true)) } else { evaluate(condition, has) };
            found.push((condition, truth.map_err(|message| Error::Malformed { line: line.number(), message })?));
        }
    }
    Ok(found)
}

impl Expectation {
    pub(super) fn of(script: &[ScriptLine], features: &Features) -> Result<Self> {
        let Features { settings, targets } = *features;
        let first = |keyword, truth, has: &dyn Fn(&str) -> Truth| -> Result<Option<&str>> {
            Ok(conditions(script, keyword, has)?.into_iter().find(|it| it.1 == Some(truth)).map(|it| it.0))
        };
        let has = |name: &str| features.has(name);
        let limits = settings.suite.as_ref().map(|suite| &suite.limit_to_features).filter(|it| !it.is_empty());
        let reason = if settings.suite.as_ref().is_some_and(|suite| suite.is_unsupported) {
            "the lit configuration rules out its folder".into()
        } else if let Some(backend) =
            settings.required_backends.iter().find(|it| targets.has_backend(it) == Some(false))
        {
            format!("lit.local.cfg needs the {backend} target")
        } else if let Some(condition) = first(Keyword::Requires, false, &has)? {
            format!("REQUIRES: {condition}")
        } else if let Some(condition) = first(Keyword::Unsupported, true, &has)? {
            format!("UNSUPPORTED: {condition}")
        } else if let Some(limits) = limits
            && first(Keyword::Requires, false, &|name| has(name).map(|it| it && !limits.contains(name)))?.is_none()
        {
            "it requires none of the suite's limit_to_features".into()
        } else {
            return Ok(if first(Keyword::Xfail, true, &has)?.is_some() { Self::Fail } else { Self::Pass });
        };
        Ok(Self::Unsupported(reason))
    }
}
