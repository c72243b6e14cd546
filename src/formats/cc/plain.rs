//! Which function starts on which line, without asking clang, for sources so plain that the answer is certain.
//!
//! Most clang tests are a list of top-level functions, and dumping the AST of the headers that they include costs
//! many times more than compiling them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::has_global_prefix;
use crate::generate::Member;
use crate::syntax::{SourceFunction, TestFile, declarations};
use crate::text::split_digits;

/// What clang's AST would give, if the source's definitions and the outputs' functions pair off exactly.
///
/// `every_declaration_counts` is set when checks on globals go above the first function that clang knows.
pub fn plain_definitions(
    file: &TestFile,
    members: &[Member],
    every_declaration_counts: bool,
) -> Option<Vec<SourceFunction>> {
    let mut symbols: FxHashMap<&[u8], Vec<&str>> = FxHashMap::default();
    for member in members {
        let mut in_this_output = FxHashSet::default();
        // What clang outlines for OpenMP is no function of the source.
        for function in member
            .listing
            .units
            .iter()
            .filter(|function| !function.label.is_empty() && !function.name.contains(".omp_"))
        {
            // Two functions of one name are overloads, or one is made from the other.
            let name = source_name(&function.name).filter(|name| in_this_output.insert(*name))?;
            let known = symbols.entry(name.as_bytes()).or_default();
            known.extend((!known.contains(&function.name.as_str())).then_some(function.name.as_str()));
        }
    }
    let has_several_symbols = symbols.values().any(|known| known.len() > 1);
    let is_prefixed = members.iter().any(|member| has_global_prefix(member.output));

    let mut functions = Vec::new();
    let mut unclaimed = symbols.clone();
    for declaration in declarations(file) {
        let mut names = declaration.called.iter().filter(|(word, _)| symbols.contains_key(word));
        let name = names.next();
        if declaration.is_intricate || names.next().is_some() {
            return None;
        } else if declaration.has_body {
            let &(word, line) = name.filter(|_| !(declaration.is_static && is_prefixed))?;
            let spelling = String::from_utf8_lossy(word).into_owned();
            let at_line = |symbol: &str| SourceFunction {
                line,
                spelling: spelling.clone(),
                symbol: symbol.into(),
                is_passed_over: false,
            };
            functions.extend(unclaimed.remove(word)?.into_iter().map(at_line));
        } else if !declaration.called.is_empty() {
            // A prototype with an attribute counts as a definition for upstream, which then tidies the `//` above it.
            let above = file.lines[..declaration.first_line].iter().rev().find(|line| line.directive().is_none());
            if name.is_some()
                || has_several_symbols
                || (every_declaration_counts && functions.is_empty())
                || above.is_some_and(|line| line.code() == "//")
            {
                return None;
            }
        }
    }
    unclaimed.is_empty().then_some(functions)
}

/// The name of a function outside any class or namespace, from its symbol.
fn source_name(symbol: &str) -> Option<&str> {
    let Some(mangled) = symbol.strip_prefix("_Z") else { return Some(symbol) };
    let (length, rest) = split_digits(mangled.strip_prefix('L').unwrap_or(mangled));
    rest.get(..length.parse().ok()?)
}
