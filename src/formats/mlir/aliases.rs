//! The variables of aliases. They start with `$`, so that `--enable-var-scope` keeps them past a label.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::Namer;
use super::placeholder::{Identity, Placeholder, hash_of_definition, stem_of};
use super::read::alias_definition;
use crate::filecheck::{Pattern, Piece, without_line_ends};
use crate::generate::Job;

/// One name for each alias of the whole test: that of its old check, or the source's, or else the printed one.
pub fn alias_variables(job: &Job, keeps_names: bool, mut namer: Namer) -> FxHashMap<Identity, String> {
    let mut aliases: Vec<(Identity, &str)> = Vec::new();
    let mut seen = FxHashSet::default();
    let bodies =
        Vec::from_iter(job.units().map(|unit| &*unit.body).filter(|body| body.contains(" = ")).map(Pattern::new));
    // Their definitions come first, so that the names count up from the top.
    for is_definition in [true, false] {
        for (body, (range, piece)) in bodies.iter().flat_map(|body| body.spans().map(move |span| (body, span))) {
            if let Some(Placeholder::Alias { stem, identity, .. }) = Placeholder::of(piece)
                && body.spelling()[range.end..].starts_with(" = ") == is_definition
                && seen.insert(identity)
            {
                aliases.push((identity, stem));
            }
        }
    }
    if aliases.is_empty() {
        return FxHashMap::default();
    }

    let mut old: FxHashMap<u64, Vec<&str>> = FxHashMap::default();
    for (name, value) in job.file.lines.iter().filter(|_| keeps_names).filter_map(|line| old_definition(line.pattern()))
    {
        let names = old.entry(hash_of_definition(value)).or_default();
        names.extend((!names.contains(&name)).then_some(name));
    }
    let mut variables = FxHashMap::default();
    for (identity, _) in &aliases {
        let name = old.get(&identity.definition).and_then(|names| names.get(identity.repeat));
        variables.extend(name.filter(|name| namer.take(name)).map(|name| (*identity, format!("${name}"))));
    }
    let in_source = job.file.code_lines().filter_map(|(_, line)| alias_definition(line.code()));
    let in_source: FxHashMap<u64, &str> =
        in_source.map(|(name, value)| (hash_of_definition(value), &name[1..])).collect();
    for (identity, stem) in aliases {
        let stem = || in_source.get(&identity.definition).map_or(stem.into(), |name| stem_of(name));
        variables.entry(identity).or_insert_with(|| format!("${}", namer.fresh(&stem())));
    }
    variables
}

/// The variable, without its `$`, and the value in a check such as `#[[$MAP:.*]] = value`.
fn old_definition(pattern: &str) -> Option<(&str, &str)> {
    let (head, value) = without_line_ends(pattern).split_once("]] = ")?;
    let (sigil, variable) = head.split_once("[[$")?;
    let is_alias = matches!(sigil.trim().trim_start_matches("attributes "), "#" | "!" | "@");
    let name = variable.split(':').next()?;
    (is_alias && !matches!(Pattern::new(value).pieces().next(), None | Some(Piece::Line(_)))).then_some((name, value))
}
