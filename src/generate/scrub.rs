//! What is done to a function's body before it is checked: filters, whitespace and `--replace-value-regex`.

use std::borrow::Cow;

use super::body::Body;
use super::reading::escaped;
use super::unit::Unit;
use crate::error::Result;
use crate::filecheck::Piece;
use crate::options::{FilterAction, Options, UserRegex};
use crate::text::{BLANKS, is_blank, regex};

/// Whether the filters keep each line, up to the last that `--filter-out-after` allows.
pub fn kept_by_filters(body: &str, options: &Options) -> Result<Vec<bool>> {
    let keeps_by_default = options.filters.iter().all(|filter| filter.action != FilterAction::Keep);
    let mut verdicts = Vec::new();
    for line in body.lines() {
        let (mut keeps, mut is_last) = (None, false);
        for filter in &options.filters {
            if filter.action == FilterAction::DropRest {
                is_last = is_last || filter.pattern.is_match(line)?;
            } else if keeps.is_none() && filter.pattern.is_match(line)? {
                keeps = Some(filter.action == FilterAction::Keep);
            }
        }
        verdicts.push(keeps.unwrap_or(keeps_by_default));
        if is_last {
            break;
        }
    }
    Ok(verdicts)
}

/// Whether the filters keep each of these lines.
pub fn kept_lines(lines: &[&str], options: &Options) -> Result<Vec<bool>> {
    let mut verdicts =
        if options.filters.is_empty() { Vec::new() } else { kept_by_filters(&lines.join("\n"), options)? };
    verdicts.resize(lines.len(), options.filters.is_empty());
    Ok(verdicts)
}

pub fn filtered(body: Body, options: &Options) -> Result<Body> {
    if options.filters.is_empty() {
        return Ok(body);
    }
    Ok(body.rows().zip(kept_by_filters(&body, options)?).filter_map(|(row, is_kept)| is_kept.then_some(row)).collect())
}

/// Appends `text` with one space for each run of blanks, and none at the end.
pub fn push_squeezed(text: &str, result: &mut String) {
    let text = text.trim_end_matches(BLANKS);
    let mut start = 0;
    let bytes = text.as_bytes();
    for at in 0..bytes.len() {
        if at >= start
            && (bytes[at] == b'\t' || (bytes[at] == b' ' && bytes.get(at + 1).copied().is_some_and(is_blank)))
        {
            result.push_str(&text[start..at]);
            result.push(' ');
            start = text.len() - text[at..].trim_start_matches(BLANKS).len();
        }
    }
    result.push_str(&text[start..]);
}

/// A line of assembly with single blanks, and two spaces for any indentation.
pub fn with_plain_indentation(line: &str) -> String {
    let mut result = String::from(if line.starts_with(BLANKS) { "  " } else { "" });
    push_squeezed(line.trim_start_matches(BLANKS), &mut result);
    result
}

/// A line that ends in a number is tied to its end, or else `size 1` would do for `size 12`. `printed` is its output.
pub fn with_whole_number(mut pattern: String, printed: &str) -> String {
    let ends_in_number = |text: &str| {
        text.ends_with(|c: char| c.is_ascii_digit())
            || text.trim_end_matches(|c: char| c.is_ascii_hexdigit()).ends_with("0x")
    };
    if ends_in_number(printed) && ends_in_number(&pattern) {
        pattern += &Piece::Regex("$").to_string();
    }
    pattern
}

/// `--replace-value-regex`: text that a regex matches is checked by that regex, with its groups made literal.
pub fn replace_values(unit: &mut Unit, options: &Options) -> Result<()> {
    for pattern in &options.replace_value_regex {
        let name_match = pattern.find_all(&unit.name)?.into_iter().next().filter(|found| found.start == 0);
        let is_renamed = name_match.is_some() && options.include_generated_funcs;
        if name_match.is_some() && !options.include_generated_funcs {
            // Renamed, it would not be found in the source, and that is how upstream misses it.
            unit.is_passed_over = true;
        } else if let Some(found) = name_match {
            let specific = with_literal_groups(pattern, &found.groups)?;
            unit.name = replaced(&specific, &unit.name)?;
            unit.label = replaced(&specific, &unit.label)?;
        }
        if unit.label.starts_with('"') && !is_renamed {
            (unit.name, unit.label) = (replaced(pattern, &unit.name)?, replaced(pattern, &unit.label)?);
        }
        let mut done = Vec::new();
        for found in pattern.find_all(&unit.body)? {
            if !done.contains(&found.groups) {
                let body = unit.body.rewritten(replaced(&with_literal_groups(pattern, &found.groups)?, &unit.body)?);
                let original = std::mem::replace(&mut unit.body, body);
                unit.shared_body.get_or_insert(original);
                done.push(found.groups);
            }
        }
    }
    Ok(())
}

/// The name of a function whose `symbol` needs quotes. Upstream sees no such function, so it has no say in this.
pub fn quoted_function_name(symbol: &str, options: &Options) -> Result<String> {
    options.replace_value_regex.iter().try_fold(symbol.to_owned(), |name, pattern| replaced(pattern, &name))
}

/// An output with FileCheck's syntax escaped, and with `--replace-value-regex` applied. It keeps its lines.
pub fn as_patterns<'t>(output: &'t str, options: &Options) -> Result<Cow<'t, str>> {
    let mut text = escaped(output);
    // A regex cannot follow a brace, as FileCheck would take the first two of the three for its start.
    if text.contains("{{{") {
        text = text.replace("{{{", r"{{\{").into();
    }
    for pattern in &options.replace_value_regex {
        let mut groups: Vec<Vec<String>> = pattern.find_all(&text)?.into_iter().map(|found| found.groups).collect();
        groups.sort();
        groups.dedup();
        for groups in groups {
            let specific = with_literal_groups(pattern, &groups)?;
            text = text.lines().map(|line| replaced(&specific, line)).collect::<Result<Vec<_>>>()?.join("\n").into();
        }
    }
    Ok(text)
}

fn with_literal_groups(pattern: &UserRegex, groups: &[String]) -> Result<UserRegex> {
    let mut source = pattern.as_str().to_owned();
    for group in groups {
        source = regex!(r"\(.*?\)").replace(&source, regex::NoExpand(&regex::escape(group))).into_owned();
    }
    if groups.is_empty() { Ok(pattern.clone()) } else { UserRegex::new(&source) }
}

fn replaced(pattern: &UserRegex, text: &str) -> Result<String> {
    // FileCheck's regexes are POSIX ones, without these two classes.
    let posix = pattern.as_str().replace(r"\d", "[0-9]").replace(r"\w", "[0-9A-Za-z_]");
    pattern.replace_all(text, &Piece::Regex(&posix).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::parse_settings;

    fn options(text: &str) -> Options {
        Options::default().with(&parse_settings(text).unwrap()).unwrap()
    }

    fn body(text: &str) -> Body {
        crate::generate::Lines::of(text).body(text)
    }

    #[test]
    fn the_first_filter_that_matches_decides() {
        let kept = |filters| filtered(body("ab\na\nb\nc\nab stop\na\n"), &options(filters)).unwrap();
        assert!(kept("--filter-out b --filter a --filter-out-after stop").rows().eq([("a", 1)]));
        assert!(kept("--filter-out a").rows().eq([("b", 2), ("c", 3)]));
    }

    #[test]
    fn groups_become_literal() {
        let mut unit = Unit { name: "id_7_f".into(), body: body("call id_8_g id_9_g\n"), ..Unit::default() };
        replace_values(&mut unit, &options("--include-generated-funcs --replace-value-regex 'id_[0-9]_(.)'")).unwrap();
        assert_eq!((&*unit.name, &*unit.body), ("{{id_[0-9]_f}}", "call {{id_[0-9]_g}} {{id_[0-9]_g}}\n"));
    }
}
