//! lit and FileCheck see their keywords anywhere in a line, so a check must not spell one by chance.

use rustc_hash::FxHashSet;

use crate::text::is_word;

const LIT_KEYWORDS: [&str; 6] = ["RUN", "DEFINE", "REQUIRES", "UNSUPPORTED", "XFAIL", "ALLOW_RETRIES"];
const SUFFIXES: [&str; 7] = ["", "-NEXT", "-SAME", "-NOT", "-DAG", "-LABEL", "-EMPTY"];

pub fn ends_in_lit_keyword(word: &str) -> bool {
    LIT_KEYWORDS.iter().any(|keyword| word.ends_with(keyword))
}

/// Renames each variable that is called as a keyword or a prefix is, and breaks up any such text. Tells whether
/// there was any.
pub fn defuse_keywords(checks: &mut [&mut String], prefixes: &[&str]) -> bool {
    let is_keyword = |word: &str| {
        let is_directive =
            SUFFIXES.iter().filter_map(|suffix| word.strip_suffix(suffix)).any(|prefix| prefixes.contains(&prefix));
        is_directive || ends_in_lit_keyword(word)
    };
    let mut variables = FxHashSet::default();
    let mut changed = false;
    for line in checks.iter_mut() {
        let colons: Vec<usize> = line.match_indices(':').skip(1).map(|(at, _)| at).collect();
        for at in colons.into_iter().rev() {
            let before = line[..at].trim_end_matches(|c: char| c.is_ascii() && (is_word(c as u8) || c == '-'));
            let word = &line[before.len()..at];
            if !is_keyword(word) {
                continue;
            } else if before.ends_with("[[") {
                variables.insert(word.to_owned());
            } else {
                line.replace_range(at..=at, "{{:}}");
            }
            changed = true;
        }
    }
    for variable in variables {
        for end in [":", "]]"] {
            let (old, new) = (format!("[[{variable}{end}"), format!("[[{variable}_VALUE{end}"));
            checks.iter_mut().filter(|line| line.contains(&old)).for_each(|line| **line = line.replace(&old, &new));
        }
    }
    changed
}

#[cfg(test)]
mod tests {
    #[test]
    fn variables_are_renamed_and_text_is_broken_up() {
        let mut lines = ["; A: [[DRY_RUN:%.*]] = c\"B-NOT: AB: RUN:\"", "; B: use [[DRY_RUN]]"].map(String::from);
        super::defuse_keywords(&mut lines.each_mut(), &["A", "B"]);
        assert_eq!(lines, ["; A: [[DRY_RUN_VALUE:%.*]] = c\"B-NOT{{:}} AB: RUN{{:}}\"", "; B: use [[DRY_RUN_VALUE]]"]);
    }
}
