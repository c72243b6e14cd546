//! `%if condition %{ … %} %else %{ … %}`.

const MAX_DEPTH: usize = 100;

/// `text` with each `%if` replaced by the branch that its condition chooses.
pub fn choose(text: &str, is_met: &dyn Fn(&str) -> Result<bool, String>) -> Result<String, String> {
    Branches { rest: text, is_met }.text(0)
}

struct Branches<'a> {
    rest: &'a str,
    is_met: &'a dyn Fn(&str) -> Result<bool, String>,
}

impl Branches<'_> {
    /// Reads to the end, or when nested to the closing `%}`.
    fn text(&mut self, depth: usize) -> Result<String, String> {
        if depth > MAX_DEPTH {
            return Err("`%if` is nested over 100 levels deep".into());
        }
        let mut text = String::new();
        loop {
            let opening = self.rest.find("%if ");
            let closing = self.rest.find("%}").filter(|&at| depth > 0 && opening.is_none_or(|opening| at < opening));
            let (before, rest) = self.rest.split_at(closing.or(opening).unwrap_or(self.rest.len()));
            text += before;
            match (closing, opening) {
                (Some(_), _) => {
                    self.rest = &rest["%}".len()..];
                    return Ok(text);
                }
                (None, Some(_)) => text += &self.chosen(&rest["%if ".len()..], depth)?,
                (None, None) if depth > 0 => return Err("`%if` has no closing `%}`".into()),
                (None, None) => return Ok(text),
            }
        }
    }

    fn chosen(&mut self, construct: &str, depth: usize) -> Result<String, String> {
        let (condition, branches) = construct.split_once("%{").ok_or("`%if` has no `%{`")?;
        self.rest = &self.rest[self.rest.len() - branches.len()..];
        let then = self.text(depth + 1)?;
        let mut otherwise = String::new();
        if let Some(rest) = self.rest.trim_start().strip_prefix("%else") {
            self.rest = rest.trim_start().strip_prefix("%{").ok_or("`%else` has no `%{`")?;
            otherwise = self.text(depth + 1)?;
        }
        Ok(if (self.is_met)(condition)? { then } else { otherwise })
    }
}
