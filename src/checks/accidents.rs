//! Keeps the accidents of one checkout out of the checks: its paths, and what is derived from them or from an inode.

use std::path::Path;

use crate::output::{Listing, with_addresses_as};
use crate::text::regex;

/// What clang derives from the file's identity: a sure sign of it, and a regex for `--replace-value-regex`.
const DERIVED: [(&str, &str); 3] = [
    ("__omp_offloading_", "__omp_offloading_[0-9a-z]+_[0-9a-z]+"),
    ("?A0x", "A0x[0-9A-F]+"),
    (".__uniq.", "__uniq[.][0-9]+"),
];

pub struct Accidents {
    /// Longest first.
    folders: Vec<String>,
    derived: Vec<(&'static str, regex::Regex)>,
    is_from_clang: bool,
    has_addresses: bool,
}

impl Accidents {
    /// What the test's own code spells out, `is_in_source`, is no accident.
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
        Self { folders, derived: derived.collect(), is_from_clang, has_addresses: occurs("<0x") }
    }

    /// Regexes for the header, with which upstream's scripts too would hide the accidents in these functions.
    pub fn regexes_for(&self, listings: &[Listing]) -> Vec<&str> {
        let functions = || listings.iter().flat_map(|listing| &listing.functions);
        let found = self.derived.iter().filter(|(sign, regex)| {
            functions().any(|function| function.body.contains(sign) && regex.is_match(&function.body))
        });
        found.map(|(_, regex)| regex.as_str()).collect()
    }

    /// Replaces each accident in a check with a wildcard, and tells whether there was one.
    pub fn hide(&self, line: &mut String) -> bool {
        let mut changed = false;
        let mut edit = |line: &mut String, edited: String| changed |= std::mem::replace(line, edited) != *line;
        for folder in &self.folders {
            if line.contains(folder.as_str()) {
                // The length of a string goes with its text.
                let edited = regex!(r"\[[0-9]+ x i8\]")
                    .replace_all(line, "[{{[0-9]+}} x i8]")
                    .replace(folder.as_str(), "{{.*}}");
                edit(line, edited);
            }
        }
        for (_, regex) in self.derived.iter().filter(|(sign, _)| line.contains(sign)).collect::<Vec<_>>() {
            let edited = regex.replace_all(line, regex::NoExpand(&format!("{{{{{regex}}}}}"))).into_owned();
            edit(line, edited);
        }
        if self.has_addresses
            && let Some(edited) = with_addresses_as(line, "<{{0x[0-9a-f]+}}>")
        {
            edit(line, edited);
        }
        // The checksum is of the test itself, checks included.
        if self.is_from_clang && line.contains("checksum: \"") {
            let edited = regex!(r#"checksum: "[0-9a-f]+""#).replace_all(line, r#"checksum: "{{.*}}""#).into_owned();
            edit(line, edited);
        }
        changed
    }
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
        let mut line = r#"@s = constant [9 x i8] c"/caf\C3\A9/t.c\00""#.to_owned();
        assert!(Accidents::new(&[Path::new("/café")], true, &[&line.clone()], |_| false).hide(&mut line));
        assert_eq!(line, r#"@s = constant [{{[0-9]+}} x i8] c"{{.*}}/t.c\00""#);
    }
}
