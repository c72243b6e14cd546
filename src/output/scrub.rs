//! What is done to a function's body before it is checked: filters, whitespace and `--replace-value-regex`.

use std::borrow::Cow;

use super::{Function, Reading};
use crate::error::Result;
use crate::options::{FilterAction, Options, UserRegex};
use crate::text::{BLANKS, is_blank, regex, without_trailing_digits};

pub enum Verdict {
    Keep,
    Drop,
}

/// What the filters say of each line, up to the last that `--filter-out-after` allows.
pub fn verdicts<'a>(body: &'a str, options: &Options) -> Result<Vec<(&'a str, Verdict)>> {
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
        verdicts.push((line, if keeps.unwrap_or(keeps_by_default) { Verdict::Keep } else { Verdict::Drop }));
        if is_last {
            break;
        }
    }
    Ok(verdicts)
}

pub fn filtered<'a>(body: &'a str, options: &Options) -> Result<Cow<'a, str>> {
    if options.filters.is_empty() {
        return Ok(body.into());
    }
    let kept = verdicts(body, options)?.into_iter().filter(|(_, verdict)| matches!(verdict, Verdict::Keep));
    Ok(kept.map(|(line, _)| line).collect::<Vec<_>>().join("\n").into())
}

/// Rewrites each line, keeping the line endings as they are.
pub fn map_lines(text: &str, mut write: impl FnMut(&str, &mut String)) -> String {
    let mut result = String::with_capacity(text.len());
    for (offset, line) in crate::text::lines_with_offsets(text) {
        write(line, &mut result);
        if offset + line.len() < text.len() {
            result.push('\n');
        }
    }
    result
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

/// The whitespace of IR and analyses: indentation stays, with a tab stop at every second column.
pub fn keeping_indentation(text: &str, drops_attribute_groups: bool) -> String {
    let mut is_first = true;
    map_lines(text, |line, result| {
        let starts_text = std::mem::take(&mut is_first);
        let code = line.trim_start_matches(BLANKS);
        let mut indentation = &line[..line.len() - code.len()];
        // Upstream's pattern takes the indentation with it where the first word is one character long.
        if code.chars().nth(1).is_some_and(|second| BLANKS.contains(&second)) {
            indentation = &indentation[..indentation.len().min(usize::from(starts_text))];
        }
        let start = result.len();
        for blank in indentation.bytes().filter(|_| !code.is_empty()) {
            result.push_str(if blank == b'\t' && (result.len() - start) % 2 == 0 { "  " } else { " " });
        }
        push_squeezed(if drops_attribute_groups { without_attribute_groups(code) } else { code }, result);
    })
}

fn without_attribute_groups(mut line: &str) -> &str {
    loop {
        line = line.trim_end_matches(BLANKS);
        match without_trailing_digits(line).strip_suffix('#').filter(|rest| rest.len() + 1 < line.len()) {
            Some(rest) => line = rest,
            None => return line,
        }
    }
}

/// Upstream checks only the last line of a function whose name starts with `stress`.
pub fn shorten_stress_test(function: &mut Function, reading: Reading) {
    if function.name.starts_with("stress") && !reading.is_verbatim {
        let last = function.body.lines().last().unwrap_or_default().to_owned();
        let whole = std::mem::replace(&mut function.body, last);
        function.shared_body.get_or_insert(whole);
    }
}

/// `--replace-value-regex`: text that a regex matches is checked by that regex, with its groups made literal.
pub fn replace_values(function: &mut Function, options: &Options) -> Result<()> {
    for pattern in &options.replace_value_regex {
        let name_match = pattern.find_all(&function.name)?.into_iter().next().filter(|found| found.start == 0);
        if name_match.is_some() && !options.include_generated_funcs {
            // Renamed, it would not be found in the source, and that is how upstream misses it.
            function.is_passed_over = true;
        } else if let Some(found) = name_match {
            let specific = with_literal_groups(pattern, &found.groups)?;
            function.name = replaced(&specific, &function.name)?;
            function.label = replaced(&specific, &function.label)?;
        }
        let mut done = Vec::new();
        for found in pattern.find_all(&function.body)? {
            if !done.contains(&found.groups) {
                let body = replaced(&with_literal_groups(pattern, &found.groups)?, &function.body)?;
                let original = std::mem::replace(&mut function.body, body);
                function.shared_body.get_or_insert(original);
                done.push(found.groups);
            }
        }
    }
    Ok(())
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
    pattern.replace_all(text, &format!("{{{{{posix}}}}}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::parse_settings;

    fn options(text: &str) -> Options {
        Options::default().with(&parse_settings(text).unwrap()).unwrap()
    }

    #[test]
    fn the_first_filter_that_matches_decides() {
        let body = "ab\na\nb\nc\nab stop\na\n";
        assert_eq!(filtered(body, &options("--filter-out b --filter a --filter-out-after stop")).unwrap(), "a");
        assert_eq!(filtered(body, &options("--filter-out a")).unwrap(), "b\nc");
    }

    #[test]
    fn whitespace_is_squeezed_but_indentation_stays() {
        assert_eq!(keeping_indentation("\tab  cd\t \n   \n  ; x\n", false), "  ab cd\n\n; x\n");
        assert_eq!(keeping_indentation("  call @f() #1 #22 ", true), "  call @f()");
    }

    #[test]
    fn groups_become_literal() {
        let mut function =
            Function { name: "id_7_f".into(), body: "call id_8_g id_9_g\n".into(), ..Function::default() };
        replace_values(&mut function, &options("--include-generated-funcs --replace-value-regex 'id_[0-9]_(.)'"))
            .unwrap();
        assert_eq!(
            (function.name.as_str(), function.body.as_str()),
            ("{{id_[0-9]_f}}", "call {{id_[0-9]_g}} {{id_[0-9]_g}}\n")
        );
    }
}
