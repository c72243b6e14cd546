//! Hides what varies in assembly without meaning anything.

use std::borrow::Cow;

use crate::generate::scrub::push_squeezed;
use crate::generate::{Body, Reading};
use crate::text::{BLANKS, after_digits, is_word, split_run};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scrubber {
    Plain,
    /// Drops a `kill:` comment that starts the body.
    Arm,
    /// Drops loop comments and bare comment markers.
    Power,
    /// As `Arm`, and hides shuffles' operands, stack offsets and constant-pool labels.
    X86,
}

impl Scrubber {
    pub fn apply(self, body: Body, reading: Reading) -> Body {
        let mut line = String::new();
        let body = body.map_lines(|raw, result| {
            line.clear();
            // The first blank stays, a tab being two columns wide, and the rest of the indentation is one space.
            let indentation = usize::from(raw.starts_with(BLANKS) && !raw.trim().is_empty());
            line.push_str(if raw.starts_with('\t') { &"  "[..2 * indentation] } else { &raw[..indentation] });
            push_squeezed(&raw[indentation..], &mut line);
            match self {
                Self::Plain | Self::Arm => result.push_str(&line),
                Self::Power => result.push_str(without_loop_comment(&line)),
                Self::X86 => result.push_str(&scrub_x86(&line, reading)),
            }
        });
        let after_marker = body.trim_start_matches(' ').strip_prefix('#').map(|rest| rest.trim_start_matches('#'));
        let starts_with_kill =
            matches!(self, Self::Arm | Self::X86) && after_marker.is_some_and(|it| it.starts_with(" kill:"));
        if starts_with_kill { body.without_first_line() } else { body }
    }

    /// A looser form, in which 32-bit and 64-bit x86 can share a prefix.
    pub fn shared(self, body: &Body) -> Option<Body> {
        (self == Self::X86).then(|| {
            let loosen = |before: &str, after: &str| {
                after.starts_with(['l', 'q', '|']).then(|| (before.len(), "ret{{[l|q]}}".to_owned(), 1))
            };
            body.rewritten(rewrite(Cow::Borrowed(body), "ret", loosen).into_owned())
        })
    }
}

fn without_loop_comment(line: &str) -> &str {
    let comment = ["# =>This Inner Loop Header:", "# in Loop:"].iter().filter_map(|comment| line.find(comment)).min();
    let line = comment.map_or(line, |at| &line[..=at]);
    line.strip_suffix('#').map(|code| code.trim_end_matches(BLANKS)).filter(|code| !code.is_empty()).unwrap_or(line)
}

/// For each `needle`, `edit` sees the text on either side. It may return how much of the text before to keep, a
/// replacement, and how much of the text after to drop.
fn rewrite<'a>(
    line: Cow<'a, str>,
    needle: &str,
    edit: impl Fn(&str, &str) -> Option<(usize, String, usize)>,
) -> Cow<'a, str> {
    if !line.contains(needle) {
        return line;
    }
    let mut result = String::new();
    let mut rest = &*line;
    while let Some((before, after)) = rest.split_once(needle) {
        let (kept, replacement, dropped) = edit(before, after).unwrap_or_else(|| (before.len(), needle.to_owned(), 0));
        result.extend([&before[..kept], &replacement]);
        rest = &after[dropped..];
    }
    (result + rest).into()
}

fn scrub_x86<'a>(line: &'a str, reading: Reading) -> Cow<'a, str> {
    let options = reading.options;
    let mut line = hide_shuffle_operands(line, options.no_x86_scrub_mem_shuffle).map_or(line.into(), Cow::Owned);
    let hides_spills = !(options.no_x86_scrub_sp && reading.release.spill_scrub_is_optional());
    let is_spill = std::cell::Cell::new(hides_spills && (line.ends_with("Spill") || line.ends_with("Reload")));
    line = rewrite(line, "(%", |before, after| {
        let (register, _) = after.split_once(')')?;
        let without_offset = crate::text::without_trailing_digits(before);
        let has_offset = without_offset.len() < before.len();
        match register {
            "esp" | "ebp" | "rsp" | "rbp" if has_offset && is_spill.replace(false) => {
                let kept = without_offset.strip_suffix('-').unwrap_or(without_offset);
                Some((kept.len(), format!("{{{{[-0-9]+}}}}(%{}{{{{[sb]}}}}", &register[..1]), 2))
            }
            "esp" | "rsp" if has_offset && !options.no_x86_scrub_sp => {
                Some((without_offset.len(), "{{[0-9]+}}(%".into(), 0))
            }
            "rip" if options.x86_scrub_rip => {
                let kept = before.trim_end_matches(|c: char| c == '.' || c == '_' || c.is_alphanumeric());
                (kept.len() < before.len()).then(|| (kept.len(), "{{.*}}(%".into(), 0))
            }
            _ => None,
        }
    });
    // Where the constants are checked, it matters which one an instruction uses.
    if options.check_data.is_some() {
        return line;
    }
    rewrite(line, "LCPI", |before, after| {
        let rest = after_digits(after_digits(after)?.strip_prefix('_')?)?;
        Some((
            before.strip_suffix('.').unwrap_or(before).len(),
            r"{{\.?LCPI[0-9]+_[0-9]+}}".into(),
            after.len() - rest.len(),
        ))
    })
}

/// `op operands # xmm0 = …` is checked by its comment.
fn hide_shuffle_operands(line: &str, spares_memory: bool) -> Option<String> {
    let (code, comment) = line.split_once('#')?;
    let (mnemonic, operands) = split_run(code.trim_start(), is_word);
    let comment = comment.trim_start_matches('#').strip_prefix(' ')?;
    let (destination, sources) = comment.split_once(" = ")?;
    let masked = match destination.strip_prefix("mem") {
        Some(rest) => rest,
        None => after_digits(destination.strip_prefix(['x', 'y', 'z'])?.strip_prefix("mm")?)?,
    };
    let is_mask =
        || masked.strip_prefix(" {%k").and_then(after_digits).is_some_and(|rest| matches!(rest, "}" | "} {z}"));
    let is_shuffle =
        !mnemonic.is_empty() && operands.starts_with(' ') && operands.len() > 1 && (masked.is_empty() || is_mask());
    (is_shuffle && !(spares_memory && sources.contains("mem")))
        .then(|| format!("{} {{{{.*#+}}}} {comment}", &code[..code.len() - operands.len()]))
}
