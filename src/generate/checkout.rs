//! Keeps the traces of one checkout out of the checks: its paths, what is derived from them or from an inode,
//! and the time of day.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use super::unit::Unit;
use crate::filecheck::{Pattern, Piece};
use crate::text::{regex, split_run};

/// What clang derives from the file's identity: a sure sign of it, and a regex for `--replace-value-regex`.
const DERIVED: [(&str, &str); 3] = [
    ("__omp_offloading_", "__omp_offloading_[0-9a-z]+_[0-9a-z]+"),
    ("?A0x", "A0x[0-9A-F]+"),
    (".__uniq.", "__uniq[.][0-9]+"),
];

const CHECKSUM: &str = "checksum: \"";

pub struct CheckoutTraces {
    /// Longest first.
    folders: Vec<String>,
    derived: Vec<(&'static str, regex::Regex)>,
    has_checksums: bool,
    has_addresses: bool,
    /// Each is the time of the run, as an output spells it.
    times: Vec<(String, &'static str)>,
}

impl CheckoutTraces {
    /// What the test's own code spells out, `is_in_source`, is no trace.
    pub fn new(folders: &[&Path], is_from_clang: bool, outputs: &[&str], is_in_source: impl Fn(&str) -> bool) -> Self {
        let occurs = |text: &str| {
            outputs.iter().any(|output| memchr::memmem::find(output.as_bytes(), text.as_bytes()).is_some())
        };
        let spellings = folders.iter().filter(|folder| folder.parent().is_some()).flat_map(|folder| {
            let plain = folder.to_string_lossy();
            [in_ir_string(&plain), plain.into_owned()]
        });
        let mut folders: Vec<String> = spellings.filter(|folder| occurs(folder) && !is_in_source(folder)).collect();
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.len()));
        let derived = DERIVED.iter().filter(|(sign, _)| is_from_clang && occurs(sign) && !is_in_source(sign));
        let derived =
            derived.map(|&(sign, pattern)| (sign, regex::Regex::new(pattern).expect("a valid built-in pattern")));
        let has_checksums = is_from_clang && occurs(CHECKSUM);
        Self { folders, derived: derived.collect(), has_checksums, has_addresses: occurs("<0x"), times: Vec::new() }
    }

    /// `now` is in seconds since 1970, as z/OS has it in every module.
    pub fn with_times(mut self, now: u64, outputs: &[&str], is_in_source: impl Fn(&str) -> bool) -> Self {
        const SLACK: u64 = 3600;
        let leads = BTreeSet::from([now.saturating_sub(SLACK), now].map(|time| (time / 10_000).to_string()));
        let uses_macros = ["__DATE__", "__TIME"].into_iter().any(&is_in_source);
        for output in outputs {
            let starts = leads.iter().flat_map(|lead| memchr::memmem::find_iter(output.as_bytes(), lead));
            let numbers = starts.map(|start| split_run(&output[start..], |byte| byte.is_ascii_digit()).0);
            let is_now = |number: &&str| number.parse().is_ok_and(|time: u64| time.abs_diff(now) <= SLACK);
            self.times.extend(numbers.filter(is_now).map(|number| (number.to_owned(), "{{[0-9]+}}")));
            if uses_macros {
                let spelled = regex!(r"(?:[A-Z][a-z]{2} +)+[0-9]+ (?:[0-9:]{8} )?[0-9]{4}|[0-9]{2}:[0-9]{2}:[0-9]{2}");
                self.times.extend(spelled.find_iter(output).map(|it| (it.as_str().to_owned(), "{{[A-Za-z0-9: ]+}}")));
            }
        }
        self.times.retain(|(time, _)| !is_in_source(time));
        self
    }

    /// Regexes for the header, with which upstream's scripts too would hide the traces in these functions.
    pub fn regexes_for<'u>(&self, units: impl Iterator<Item = &'u Unit> + Clone) -> Vec<&str> {
        let found = self
            .derived
            .iter()
            .filter(|(sign, regex)| units.clone().any(|unit| unit.body.contains(sign) && regex.is_match(&unit.body)));
        found.map(|(_, regex)| regex.as_str()).collect()
    }

    /// Replaces each trace in a check with a wildcard, and tells whether there was one.
    pub fn hide(&self, pattern: &mut Pattern) -> bool {
        let mut line = Cow::Borrowed(pattern.spelling());
        for folder in self.folders.iter().filter(|folder| pattern.spelling().contains(folder.as_str())) {
            // The length of a string goes with its text.
            line = regex!(r"\[[0-9]+ x i8\]").replace_all(&line, "[{{[0-9]+}} x i8]").replace(folder, "{{.*}}").into();
        }
        for (_, regex) in self.derived.iter().filter(|(sign, _)| pattern.spelling().contains(sign)) {
            let wildcard = Piece::Regex(regex.as_str()).to_string();
            line = regex.replace_all(&line, regex::NoExpand(&wildcard)).into_owned().into();
        }
        for (time, wildcard) in &self.times {
            // Generated checks have single blanks, where a date may have two.
            for time in [time, &time.replace("  ", " ")].into_iter().filter(|time| pattern.spelling().contains(*time)) {
                line = line.replace(time, wildcard).into();
            }
        }
        if self.has_addresses {
            line = with_addresses_as(&line, "<{{0x[0-9a-f]+}}>").map_or(line, Cow::Owned);
        }
        // The checksum is of the test itself, checks included.
        if self.has_checksums && line.contains(CHECKSUM) {
            line = regex!(r#"checksum: "[0-9a-f]+""#).replace_all(&line, r#"checksum: "{{.*}}""#).into_owned().into();
        }
        let Cow::Owned(edited) = line else { return false };
        std::mem::replace(pattern, Pattern::new(edited)) != *pattern
    }
}

/// Metadata that has no number is printed as its address, on which no two runs agree.
pub fn with_addresses_as(text: &str, replacement: &str) -> Option<String> {
    text.contains("<0x").then(|| regex!("<0x[0-9a-f]{6,}>").replace_all(text, replacement).into_owned())
}

/// As IR writes it between quotes.
fn in_ir_string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'\\' => r"\\".to_owned(),
        b' '..=b'~' if byte != b'"' => (byte as char).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    text.bytes().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_and_its_length_become_wildcards() {
        let line = r#"@s = constant [9 x i8] c"/caf\C3\A9/t.c\00""#;
        let mut pattern = Pattern::new(line);
        assert!(CheckoutTraces::new(&[Path::new("/café")], true, &[line], |_| false).hide(&mut pattern));
        assert_eq!(pattern.spelling(), r#"@s = constant [{{[0-9]+}} x i8] c"{{.*}}/t.c\00""#);
    }
}
