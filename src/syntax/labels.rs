//! Which function a check names.

use crate::filecheck::without_line_ends;
use crate::text::{plain_name, split_ir_name, unquoted};

/// The function that a `-LABEL` pattern names, in any format. Whether it is a function is certain only for IR.
pub fn labelled_function(pattern: &str) -> Option<(&str, bool)> {
    let pattern = pattern.split_once("Begin function ").map_or(pattern, |(_, name)| name);
    let pattern = without_line_ends(pattern).trim_start();
    if let Some(symbol) = pattern.strip_prefix(".csect .").and_then(|rest| rest.strip_suffix("[PR]")) {
        return Some((symbol.strip_prefix("L..").unwrap_or(symbol), false));
    }
    if let Some(name) = pattern.strip_prefix("name:") {
        return Some((name.trim().trim_start_matches('@').trim_matches(['\'', '"']), true));
    }
    if let Some((_, quoted)) = pattern.strip_suffix('\'').and_then(|rest| rest.split_once('\'')) {
        return Some((quoted, true));
    }
    let after_type =
        pattern.split_once("{{[^@]").and_then(|(_, rest)| rest.split_once("}}")).map_or(pattern, |it| it.1);
    if let Some((before, rest)) = after_type.split_once('@').filter(|_| !pattern.ends_with(':')) {
        let (name, rest) = if rest.starts_with('"') { split_ir_name(rest) } else { split_pattern_name(rest) };
        let is_use = ["declare", "call ", "="].iter().any(|word| before.contains(word)) && !before.contains("define");
        let is_variable = rest.trim_start().starts_with('=');
        return (!is_use && !is_variable && !name.is_empty()).then(|| (plain_name(name), true));
    }
    let bare = ["{{.+}}", "{{.*}}"].iter().fold(pattern.trim_end_matches([':', '(']), |text, wildcard| {
        text.trim_start_matches(wildcard).trim_end_matches(wildcard)
    });
    Some((unquoted(bare), false)).filter(|(name, _)| !name.is_empty())
}

/// A name may hold `{{regex}}` parts from `--replace-value-regex`; a trailing `{{.*}}` is not one of them.
fn split_pattern_name(text: &str) -> (&str, &str) {
    let mut rest = split_ir_name(text).1;
    while let Some((_, after)) =
        rest.strip_prefix("{{").filter(|it| !it.starts_with(".*")).and_then(|it| it.split_once("}}"))
    {
        rest = crate::text::split_run(after, crate::text::is_ir_name).1;
    }
    text.split_at(text.len() - rest.len())
}

/// What a label of one of our own formats is about, or else all of it.
pub fn name_in_label(pattern: &str) -> &str {
    let pattern = without_line_ends(pattern).trim();
    let between = |start: &str, end: char| Some(pattern.split_once(start)?.1.split_once(end)?.0);
    let symbol = || Some(plain_name(split_ir_name(pattern.split_once('@')?.1).0)).filter(|name| !name.is_empty());
    let quoted = || between("'", '\'').or_else(|| between("<", '>').filter(|_| pattern.ends_with(">:")));
    between("sym_name = \"", '"').or_else(symbol).or_else(quoted).unwrap_or(pattern.trim_end_matches(':'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_of_every_format_name_their_function() {
        for label in ["@f(", "define {{[^@]+}}@f", "define i8 @\"f\"(", "name: f", "name: @f", "'f'", "f:", "f("] {
            assert_eq!(labelled_function(label).map(|(name, _)| name), Some("f"), "{label}");
        }
        assert_eq!(labelled_function("define void @{{a[0-9]}}_l3("), Some(("{{a[0-9]}}_l3", true)));
        assert_eq!(labelled_function("declare void @f("), None);
        assert_eq!(labelled_function("@v = global"), None);
    }
}
