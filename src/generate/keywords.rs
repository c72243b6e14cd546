//! lit and FileCheck see their keywords anywhere in a line, and the tools read the test too. A check must not spell by
//! chance what one of them acts on.

use rustc_hash::FxHashSet;

use crate::filecheck::{Directive, Pattern, Piece};
use crate::text::{is_word, regex};

const LIT_KEYWORDS: [&str; 6] = ["RUN", "DEFINE", "REQUIRES", "UNSUPPORTED", "XFAIL", "ALLOW_RETRIES"];

pub fn ends_in_lit_keyword(word: &str) -> bool {
    LIT_KEYWORDS.iter().any(|keyword| word.ends_with(keyword))
}

/// lit reads no further than a line that ends so.
const END: &str = "END.";
const END_OF_BLOCK_COMMENT: &str = "*/";
/// Each text that a tool takes for a comment of its own, for the end of one, or for one that goes on in the next line.
/// The group is the mark that is put in a regex.
const HAZARD: &str = r"(//) ---|expected(-)|UTC(_)ARGS|NOTE(:) |\*(/)|(?:END(\.)|\?\?(/)|(\{?\\))[ \t]*$";

fn hazards(text: &str) -> impl Iterator<Item = regex::Captures<'_>> {
    // Few patterns have any, and compiling the regex would show in the time of a small test.
    let may_have_any = ["\\", "??/", END].iter().any(|it| text.trim_end().ends_with(it))
        || ["// ---", "expected-", "UTC_ARGS", "NOTE: ", END_OF_BLOCK_COMMENT].iter().any(|it| text.contains(it));
    may_have_any.then(|| regex!(HAZARD).captures_iter(text)).into_iter().flatten()
}

/// The pattern with a mark of each such text in a regex, if it has any that `is_harmful`.
fn broken_up(pattern: &Pattern, is_harmful: impl Fn(&str) -> bool) -> Option<Pattern<'static>> {
    let harmful = |found: &regex::Captures| is_harmful(found[0].trim_end());
    hazards(pattern.spelling()).find(harmful)?;
    Some(pattern.rewritten(|piece, pattern| {
        let Piece::Text(text) = piece else { return pattern.push(piece) };
        let mut at = 0;
        for mark in hazards(text).filter(harmful).filter_map(|found| found.iter().skip(1).flatten().next()) {
            pattern.push(Piece::Text(&text[at..mark.start()]));
            pattern.push(Piece::Regex(&mark.as_str().replace('\\', r"\\").replace('.', r"\.").replace('{', "[{]")));
            at = mark.end();
        }
        pattern.push(Piece::Text(&text[at..]));
    }))
}

/// For a new check in a comment that ends with its line. lit's keywords are left to [`defuse_keywords`].
pub fn harmless(pattern: Pattern<'static>) -> Pattern<'static> {
    broken_up(&pattern, |text| ![END, END_OF_BLOCK_COMMENT].contains(&text)).unwrap_or(pattern)
}

/// For an edit of `old`. What the author spelled there has done no harm, and stays.
pub fn harmless_after(old: &Pattern, new: Pattern<'static>, is_in_block_comment: bool) -> Pattern<'static> {
    let is_new = |text: &str| !hazards(old.spelling()).any(|found| found[0].trim_end() == text);
    broken_up(&new, |text| is_new(text) && (is_in_block_comment || text != END_OF_BLOCK_COMMENT)).unwrap_or(new)
}

/// Renames each variable that is called as a keyword or a prefix is, and breaks up any such text. Tells whether
/// there was any.
pub fn defuse_keywords(patterns: &mut [&mut Pattern], prefixes: &[&str]) -> bool {
    let mut ends_script = false;
    for pattern in patterns.iter_mut().filter(|it| it.spelling().trim_end().ends_with(END)) {
        if let Some(broken) = broken_up(pattern, |text| text == END) {
            (**pattern, ends_script) = (broken, true);
        }
    }
    let ends_in_keyword = |text: &str| {
        let word = &text[text.trim_end_matches(|c: char| c.is_ascii() && (is_word(c as u8) || c == '-')).len()..];
        ends_in_lit_keyword(word) || prefixes.contains(&word) || prefixes.contains(&Directive::split(word).0)
    };
    let is_misread = |text: &str| memchr::memchr_iter(b':', text.as_bytes()).any(|at| ends_in_keyword(&text[..at]));
    let misread: Vec<&Pattern> = patterns.iter().map(|it| &**it).filter(|it| is_misread(it.spelling())).collect();
    if misread.is_empty() {
        return ends_script;
    }
    let variables = misread.iter().flat_map(|pattern| pattern.pieces()).filter_map(|piece| match piece {
        Piece::Definition { name, .. } if ends_in_keyword(name) => Some(name.to_owned()),
        _ => None,
    });
    let variables: FxHashSet<String> = variables.collect();
    for pattern in patterns {
        **pattern = pattern.rewritten(|piece, pattern| match piece {
            Piece::Use(name) if variables.contains(name) => pattern.push(Piece::Use(&format!("{name}_VALUE"))),
            Piece::Definition { name, regex } if variables.contains(name) => {
                pattern.push(Piece::Definition { name: &format!("{name}_VALUE"), regex })
            }
            Piece::Text(text) => {
                for part in text.split_inclusive(':') {
                    let keyword = part.strip_suffix(':').filter(|before| ends_in_keyword(before));
                    pattern.push(Piece::Text(keyword.unwrap_or(part)));
                    keyword.into_iter().for_each(|_| pattern.push(Piece::Regex(":")));
                }
            }
            _ => pattern.push(piece),
        });
    }
    true
}

#[cfg(test)]
mod tests {
    #[test]
    fn variables_are_renamed_and_text_is_broken_up() {
        let mut patterns = ["[[DRY_RUN:%.*]] = c\"B-NOT: AB: RUN:\"", "use [[DRY_RUN]]"].map(super::Pattern::new);
        super::defuse_keywords(&mut patterns.each_mut(), &["A", "B"]);
        let expected = ["[[DRY_RUN_VALUE:%.*]] = c\"B-NOT{{:}} AB: RUN{{:}}\"", "use [[DRY_RUN_VALUE]]"];
        assert_eq!(patterns, expected.map(super::Pattern::new));
    }

    #[test]
    fn only_the_end_of_a_line_ends_the_script_or_joins_the_next() {
        let mut patterns = ["the END.", "END. of it"].map(super::Pattern::new);
        assert!(super::defuse_keywords(&mut patterns.each_mut(), &[]));
        assert_eq!(patterns, [r"the END{{\.}}", "END. of it"].map(super::Pattern::new));
        assert_eq!(super::harmless(super::Pattern::new(r"a\b {\")).spelling(), r"a\b {{[{]\\}}");
    }
}
