//! The type that each TBAA tag accesses, after which its variable is named from version 6.

use rustc_hash::FxHashMap;

use crate::generate::{Global, GlobalKind};
use crate::text::{is_word, split_digits};

/// From a tag such as `!7` to a name such as `INTPTR`. Nothing if any tag is of another shape, such as the newer
/// struct-path format.
pub fn type_names(output: &str, globals: &[Global]) -> Option<FxHashMap<String, String>> {
    let metadata = globals.iter().filter(|global| global.kind == GlobalKind::Metadata);
    let nodes: FxHashMap<&str, &str> =
        metadata.filter_map(|it| it.line.strip_suffix('}')?.split_once(" = !{")).collect();
    let mut names = FxHashMap::default();
    for at in memchr::memmem::find_iter(output.as_bytes(), "!tbaa !") {
        let rest = &output[at + "!tbaa ".len()..];
        let tag = &rest[..=split_digits(&rest[1..]).0.len()];
        if !names.contains_key(tag) {
            names.insert(tag.to_owned(), stem(accessed_type(tag, &nodes)?));
        }
    }
    Some(names)
}

fn accessed_type<'a>(tag: &str, nodes: &FxHashMap<&str, &'a str>) -> Option<&'a str> {
    let access = nodes.get(tag)?.split(',').nth(1)?.trim();
    nodes.get(access)?.split(',').next()?.strip_prefix("!\"")?.strip_suffix('"')
}

fn stem(type_name: &str) -> String {
    let plain = |name: &str| if name.starts_with("omnipotent") { "char".to_owned() } else { name.to_owned() };
    let stem = match type_name.split_once(' ') {
        Some((first, pointee)) if first.starts_with('p') => plain(pointee.trim_start()) + "ptr",
        _ if type_name.starts_with("any") => "anyptr".into(),
        _ => plain(type_name),
    };
    // Upstream cleans up only spaces, and FileCheck rejects whatever else is left.
    let stem: String =
        stem.bytes().map(|byte| if is_word(byte) { byte.to_ascii_uppercase() as char } else { '_' }).collect();
    if stem.starts_with(|c: char| c.is_ascii_digit()) { format!("_{stem}") } else { stem }
}

#[cfg(test)]
mod tests {
    use super::stem;

    #[test]
    fn types_give_stems() {
        let types = ["long long", "p2 int", "p1 omnipotent char", "any pointer", "omnipotent char", "pair", "a::b"];
        assert_eq!(types.map(stem), ["LONG_LONG", "INTPTR", "CHARPTR", "ANYPTR", "CHAR", "PAIR", "A__B"]);
    }
}
