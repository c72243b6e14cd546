//! Where each check matched, as `FileCheck -v` tells it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::text::regex;

/// All lines are indices. FileCheck stops at the first failure between two labels, so a check may be in neither set.
#[derive(Clone, Default)]
pub struct Matches {
    /// From a line of the test to the lines of the output that it matched: several for a `-COUNT`.
    pub found: FxHashMap<usize, Vec<usize>>,
    pub failed: FxHashSet<usize>,
}

impl Matches {
    /// Each message is a line that starts with a place, the line at that place, and a caret.
    pub fn read(messages: &str) -> Self {
        let (mut matches, mut check) = (Self::default(), None);
        let mut lines = messages.lines();
        while let Some(line) = lines.next() {
            let Some(message) = regex!(r":([0-9]+):[0-9]+: (remark|note|error): (.*)").captures(line) else { continue };
            let [number, severity, text] = message.extract().1;
            let index = number.parse::<usize>().unwrap_or(1).saturating_sub(1);
            match severity {
                "remark" => check = text.contains("expected string found").then_some(index),
                "error" => _ = matches.failed.insert(index),
                _ if text == "found here" => {
                    check.take().into_iter().for_each(|it| matches.found.entry(it).or_default().push(index))
                }
                _ => {}
            }
            lines.next();
        }
        matches.found.retain(|check, _| !matches.failed.contains(check));
        matches.found.values_mut().for_each(Vec::dedup);
        matches
    }

    /// Takes from a later run of FileCheck what it says of the checks that this one did not get to.
    pub fn add_unreached(&mut self, later: &Self) {
        self.failed.extend(later.failed.iter().filter(|check| !self.found.contains_key(check)));
        for (&check, lines) in later.found.iter().filter(|(check, _)| !self.failed.contains(check)) {
            self.found.entry(check).or_insert_with(|| lines.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_next_check_on_the_wrong_line_has_no_match() {
        let found = |check, line| {
            format!(
                "t:{check}:1: remark: A: expected string found in input\nA: x\n^\n<stdin>:{line}:1: note: found here\nu:9:1: error: x\n^\n"
            )
        };
        let matches =
            super::Matches::read(&(found(1, 4) + &found(2, 7) + "t:2:1: error: A-NEXT: is not on the line after\n"));
        assert_eq!((Vec::from_iter(matches.found), Vec::from_iter(matches.failed)), (vec![(0, vec![3])], vec![1]));
    }
}
