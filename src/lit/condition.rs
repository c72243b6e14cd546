//! lit's features, and the boolean expressions over them.

use super::settings::{Settings, Targets};
use crate::options::UserRegex;

const MAX_NESTING: usize = 100;

/// `None` is "cannot be known".
pub type Truth = Option<bool>;

pub struct Features<'a> {
    pub settings: &'a Settings,
    pub targets: &'a dyn Targets,
}

impl Features<'_> {
    pub fn has(&self, name: &str) -> Truth {
        let regex = name_as_regex(name);
        let matches =
            |feature: &str| name == feature || regex.as_ref().is_some_and(|it| it.is_match(feature).unwrap_or(false));
        let mut configured =
            self.settings.features.iter().filter(|(feature, _)| matches(feature)).map(|(_, &is_met)| is_met).peekable();
        if let Some(suite) = &self.settings.suite {
            let is_listed = |feature: &String| matches(feature) && !self.settings.features.contains_key(feature);
            return Some(name == "true" || configured.any(|is_met| is_met) || suite.features.iter().any(is_listed));
        } else if configured.peek().is_some() {
            return Some(configured.any(|is_met| is_met));
        } else if name == "asserts" {
            return self.targets.has_assertions();
        }
        if let Some(backend) = name.strip_suffix("-registered-target") {
            return self.targets.has_backend(backend);
        }
        match name.split_once(['=', '-']) {
            Some((key @ ("target" | "host"), _)) if name.contains('=') => {
                Some(matches(&format!("{key}={}", self.targets.default_triple()?)))
            }
            Some(("system", _)) => {
                Some(matches(&format!("system-{}", std::env::consts::OS.replace("macos", "darwin"))))
            }
            _ => matches!(name, "true" | "shell" | "default_triple").then_some(true),
        }
    }
}

/// A feature's name may hold `{{regex}}` parts.
fn name_as_regex(name: &str) -> Option<UserRegex> {
    let mut parts = name.contains("{{").then(|| name.split("{{"))?;
    let mut regex = format!("^{}", regex::escape(parts.next()?));
    for part in parts {
        let (pattern, literal) = part.split_once("}}")?;
        regex += &format!("(?:{pattern}){}", regex::escape(literal));
    }
    UserRegex::new(&(regex + "$")).ok()
}

pub fn evaluate(expression: &str, has: &dyn Fn(&str) -> Truth) -> Result<Truth, String> {
    let mut parser = Parser { rest: expression, has };
    parser
        .any(0)
        .filter(|_| parser.rest.trim().is_empty())
        .ok_or_else(|| format!("cannot read the condition `{}`", expression.trim()))
}

/// Each method gives nothing for a syntax error.
struct Parser<'a> {
    rest: &'a str,
    has: &'a dyn Fn(&str) -> Truth,
}

fn either(left: Truth, right: Truth) -> Truth {
    if left == Some(true) || right == Some(true) { Some(true) } else { left.and(right) }
}

fn not(truth: Truth) -> Truth {
    truth.map(|truth| !truth)
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn any(&mut self, depth: usize) -> Option<Truth> {
        let mut truth = self.all(depth)?;
        while self.eat("||") {
            truth = either(truth, self.all(depth)?);
        }
        Some(truth)
    }

    fn all(&mut self, depth: usize) -> Option<Truth> {
        let mut truth = self.operand(depth)?;
        while self.eat("&&") {
            truth = not(either(not(truth), not(self.operand(depth)?)));
        }
        Some(truth)
    }

    fn operand(&mut self, depth: usize) -> Option<Truth> {
        if depth > MAX_NESTING {
            return None;
        } else if self.eat("!") {
            return self.operand(depth + 1).map(not);
        } else if self.eat("(") {
            return self.any(depth + 1).filter(|_| self.eat(")"));
        }
        let start = self.rest.trim_start();
        self.rest = start;
        loop {
            self.rest = crate::text::split_run(self.rest, |b| b.is_ascii_alphanumeric() || b"-+=._".contains(&b)).1;
            let Some(regex) = self.rest.strip_prefix("{{") else { break };
            self.rest = regex.split_once("}}")?.1;
        }
        let name = &start[..start.len() - self.rest.len()];
        (!name.is_empty()).then(|| (self.has)(name))
    }
}

#[cfg(test)]
mod tests {
    use super::evaluate;

    #[test]
    fn unknown_features_decide_nothing() {
        let truth = |text| evaluate(text, &|name| (name != "maybe").then_some(name.starts_with("yes")));
        assert_eq!(truth("yes && !(no || no) && yes={{(a|b)}}"), Ok(Some(true)));
        assert_eq!(
            [truth("maybe || yes"), truth("maybe && no"), truth("!maybe")],
            [Ok(Some(true)), Ok(Some(false)), Ok(None)]
        );
        assert!(truth("yes no").is_err() && truth("(yes").is_err());
    }
}
