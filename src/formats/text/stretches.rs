//! Finds where an output falls into functions: at the lines of one form that each name a function of the source.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::text::is_ir_name;

pub struct Heading<'a> {
    /// The first line of the function's stretch.
    pub start: usize,
    /// The line that names it.
    pub line: usize,
    pub name: &'a str,
}

/// The first function that the line names, with the words before it as the line's form.
fn mention<'a>(line: &'a str, names: &FxHashSet<&str>) -> Option<(String, &'a str)> {
    let words = line.split(|c: char| !c.is_ascii() || !is_ir_name(c as u8));
    let name = words.clone().find(|word| names.contains(word))?;
    let before = words.take_while(|word| word.as_ptr() < name.as_ptr());
    // Numbers, a tree's branches and the flags of a declaration differ between headings of one form.
    let before = before.map(|word| word.trim_start_matches('-')).filter(|word| {
        word.len() > 1
            && !word.contains(|c: char| c.is_ascii_digit())
            && !["used", "referenced", "prev", "col", "line"].contains(word)
    });
    Some((before.collect::<Vec<_>>().join(" "), name))
}

pub fn headings<'a>(lines: &[&'a str], names: &FxHashSet<&str>) -> Vec<Heading<'a>> {
    let mut forms: FxHashMap<String, Vec<(usize, &str)>> = FxHashMap::default();
    for (index, line) in lines.iter().enumerate() {
        if let Some((form, name)) = mention(line, names) {
            forms.entry(form).or_default().push((index, name));
        }
    }
    let forms = forms.into_iter().filter_map(|(form, mut mentions)| {
        mentions.dedup_by_key(|(_, name)| *name);
        let distinct = mentions.iter().map(|(_, name)| name).collect::<FxHashSet<_>>().len();
        let form = form.to_lowercase();
        let says_so =
            !form.contains("declref") && ["func", "define", "printing", "method"].iter().any(|it| form.contains(it));
        // A list of symbols names each function too, but has nothing more to say of it.
        let has_bodies =
            distinct > 1 && distinct == mentions.len() && mentions.windows(2).all(|it| it[1].0 > it[0].0 + 2);
        let is_on_own_line =
            form.is_empty() && mentions.iter().all(|(line, _)| lines[*line].trim_end().ends_with([':', '{']));
        (says_so || (has_bodies && is_on_own_line)).then_some((distinct, mentions))
    });
    let best = forms.max_by_key(|(distinct, mentions)| (*distinct, std::cmp::Reverse(mentions[0].0)));
    let mut previous = None;
    let headings = best.into_iter().flat_map(|(_, mentions)| mentions).map(|(line, name)| {
        // In YAML, the name stands inside the document.
        let floor = previous.replace(line).map_or(0, |previous| previous + 1);
        let start = (floor..line).rev().take(4).find(|&above| lines[above].starts_with("--- !"));
        Heading { start: start.unwrap_or(line), line, name }
    });
    headings.collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_heading_is_told_from_a_mention() {
        let starts = |text: &str| {
            let found = super::headings(&Vec::from_iter(text.lines()), &["f", "g"].into_iter().collect());
            Vec::from_iter(found.iter().map(|heading| heading.start))
        };
        assert_eq!(starts("Info for function 'f':\n call @g\nInfo for function 'g':\n call @f"), [0, 2]);
        assert_eq!(
            starts("--- !Passed\nFunction: f\n...\n--- !Missed\nFunction: f\n...\n--- !Passed\nFunction: g"),
            [0, 6]
        );
        assert_eq!(starts("0 T f\n8 T g"), [0; 0]);
    }
}
