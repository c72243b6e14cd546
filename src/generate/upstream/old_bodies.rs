//! The old checks whose variables' names the new ones keep.

use rustc_hash::FxHashMap;

use crate::filecheck::{Directive, Pattern, without_line_ends};
use crate::syntax::TestFile;
use crate::text::{is_ir_name, split_run};

/// The patterns of the old checks on each function's body, by function and prefix.
#[derive(Default)]
pub struct OldBodies<'a>(FxHashMap<(&'a str, &'a str), Vec<Pattern<'a>>>);

impl<'a> OldBodies<'a> {
    pub fn of(file: &TestFile<'a>) -> Self {
        let mut bodies = FxHashMap::default();
        for block in file.lines.chunk_by(|a, b| a.prefix() == b.prefix()) {
            let mut body = None;
            for (prefix, line) in block.iter().filter_map(|line| Some((line.prefix()?, line))) {
                match line.directive() {
                    Some(Directive::Label) => {
                        let name = Self::labelled(without_line_ends(line.pattern()));
                        body = name.map(|name| bodies.entry((name, prefix)).insert_entry(Vec::new()).into_mut());
                    }
                    Some(Directive::Same) => {}
                    _ => body.iter_mut().for_each(|body| body.push(Pattern::new(without_line_ends(line.pattern())))),
                }
            }
        }
        Self(bodies)
    }

    /// Upstream knows a label only by its parenthesis, which versions 1 and 2 may put on the next line.
    fn labelled(pattern: &str) -> Option<&str> {
        let (before, rest) =
            pattern.split_once('@').filter(|(before, _)| before.is_empty() || before.starts_with("define "))?;
        let rest = if before.ends_with("{{[^") { rest.strip_prefix("]*}}@")? } else { rest };
        let (name, rest) = split_run(rest.strip_prefix('"').unwrap_or(rest), is_ir_name);
        rest.trim_start_matches('"').trim_start().starts_with('(').then_some(name)
    }

    pub fn get(&self, function: &'a str, prefix: &'a str) -> &[Pattern<'a>] {
        self.0.get(&(function, prefix)).map_or(&[], Vec::as_slice)
    }
}
