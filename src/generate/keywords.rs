//! lit and FileCheck see their keywords anywhere in a line, so a check must not spell one by chance.

use rustc_hash::FxHashSet;

use crate::filecheck::{Directive, Pattern, Piece};
use crate::text::is_word;

const LIT_KEYWORDS: [&str; 6] = ["RUN", "DEFINE", "REQUIRES", "UNSUPPORTED", "XFAIL", "ALLOW_RETRIES"];

pub fn ends_in_lit_keyword(word: &str) -> bool {
    LIT_KEYWORDS.iter().any(|keyword| word.ends_with(keyword))
}

/// Renames each variable that is called as a keyword or a prefix is, and breaks up any such text. Tells whether
/// there was any.
pub fn defuse_keywords(patterns: &mut [&mut Pattern], prefixes: &[&str]) -> bool {
    let ends_in_keyword = |text: &str| {
        let word = &text[text.trim_end_matches(|c: char| c.is_ascii() && (is_word(c as u8) || c == '-')).len()..];
        ends_in_lit_keyword(word) || prefixes.contains(&word) || prefixes.contains(&Directive::split(word).0)
    };
    let is_misread = |text: &str| memchr::memchr_iter(b':', text.as_bytes()).any(|at| ends_in_keyword(&text[..at]));
    let misread: Vec<&Pattern> = patterns.iter().map(|it| &**it).filter(|it| is_misread(it.spelling())).collect();
    if misread.is_empty() {
        return false;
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
}
