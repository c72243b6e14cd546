//! `--check-data`: which lines outside the functions' bodies are checked, and with which function.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::formats::asm::{CLOSING_COMMENT, OPENING_COMMENT};
use crate::generate::Unit;
use crate::options::Data;
use crate::text::{BLANKS, after_digits, is_word, split_run};

/// What the unit below the last function is called.
pub const AT_THE_END: &str = "\nend";

/// The lines that are checked with a function, or in a unit of this name.
pub struct Share {
    pub name: &'static str,
    pub function: Option<usize>,
    pub lines: Vec<usize>,
}

fn is_symbol(byte: u8) -> bool {
    is_word(byte) || matches!(byte, b'.' | b'$' | b'@')
}

/// The label of a constant pool's entry, of a jump table or of a TOC entry, in any object format.
fn is_private_data(symbol: &str) -> bool {
    let name = symbol.trim_start_matches(['.', '$', 'L', 'l']);
    let is_numbered = ["CPI", "JTI", "C"].iter().any(|it| name.strip_prefix(it).and_then(after_digits).is_some());
    (is_numbered && name.len() < symbol.len())
        || ["__real@", "__xmm@", "__ymm@", "__zmm@"].iter().any(|it| symbol.starts_with(it))
}

fn emits_data(line: &str) -> bool {
    const DIRECTIVES: [&str; 16] = [
        "byte", "short", "long", "quad", "word", "half", "octa", "zero", "space", "fill", "ascii", "asciz", "float",
        "double", "tc", "set",
    ];
    let name = line.trim_start().strip_prefix('.').map_or("", |rest| split_run(rest, is_word).0);
    line.starts_with(BLANKS) && DIRECTIVES.iter().any(|it| name.ends_with(it) && name.len() <= it.len() + 2)
}

/// The lines of each constant pool entry and jump table, by its label.
fn private_data<'a>(lines: &[&'a str]) -> FxHashMap<&'a str, Range<usize>> {
    let labels = lines.iter().enumerate().filter_map(|(index, line)| {
        let (symbol, rest) = split_run(line, is_symbol);
        let length = || lines[index + 1..].iter().take_while(|line| emits_data(line)).count();
        (rest.starts_with(':') && is_private_data(symbol)).then(|| (symbol, index..index + 1 + length()))
    });
    labels.collect()
}

/// The lines of the data that these lines refer to, directly or through other data.
fn referred_to(mut pending: Vec<usize>, lines: &[&str], data: &FxHashMap<&str, Range<usize>>) -> Vec<usize> {
    let (mut found, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    while let Some(line) = pending.pop().filter(|_| !data.is_empty()) {
        for word in lines[line].split(|c: char| !c.is_ascii() || !is_symbol(c as u8)) {
            // It may be an immediate, and have a relocation after it.
            let spellings = [word, word.trim_start_matches('$')]
                .into_iter()
                .flat_map(|it| [it, it.split('@').next().unwrap_or(it)]);
            if let Some(range) = spellings.filter_map(|it| data.get(it)).next().filter(|range| seen.insert(range.start))
            {
                found.extend(range.clone());
                pending.extend(range.clone());
            }
        }
    }
    found
}

/// Whether each line says something of the program: comments, debug information and the compiler's name do not.
fn telling_lines(lines: &[&str]) -> Vec<bool> {
    let mut is_debug = false;
    let verdicts = lines.iter().map(|line| {
        let (code, word) = (line.trim_start(), line.split_whitespace().next().unwrap_or_default());
        if matches!(word, ".section" | ".text" | ".data" | ".bss" | ".csect" | ".toc" | ".dwsect") {
            let name = code[word.len()..].trim_start().trim_start_matches('"');
            is_debug = word == ".dwsect" || [".debug_", ".debug$", "__DWARF,"].iter().any(|it| name.starts_with(it));
        }
        let is_comment = code.is_empty() || code.starts_with(['#', ';', '@', '!']) || code.starts_with("//");
        !is_debug && !is_comment && !matches!(word, ".file" | ".ident" | ".loc" | ".text")
    });
    verdicts.collect()
}

/// A share for what stands above the first function, for each function, and for what follows the last.
pub fn data_rows(lines: &[&str], functions: &[Unit], wanted: Option<Data>) -> Vec<Share> {
    let share = |name, function| Share { name, function, lines: Vec::new() };
    let mut shares = vec![share("", None)];
    shares.extend((0..functions.len()).map(|index| share("", Some(index))).chain([share(AT_THE_END, None)]));
    let Some(wanted) = wanted else { return shares };

    let data = private_data(lines);
    let code = |it: &Unit| it.anchor..it.body.rows().last().map_or(it.anchor, |(_, line)| line) + 1;
    let used: Vec<Vec<usize>> = functions.iter().map(|it| referred_to(code(it).collect(), lines, &data)).collect();
    let mut is_checked = if wanted == Data::All { telling_lines(lines) } else { vec![false; lines.len()] };
    used.iter().flatten().for_each(|&line| is_checked[line] = true);
    for function in functions {
        let first = function.body.origin(0).filter(|_| !function.body.is_empty()).unwrap_or(function.anchor);
        is_checked[function.anchor] = false;
        is_checked[first.min(code(function).end - 1)..code(function).end].fill(false);
    }

    // Between two functions, the jump tables of the first come before the constants of the second.
    let mut start = 0;
    for (index, share) in shares.iter_mut().enumerate() {
        let (own, next) = (index.checked_sub(1).filter(|&own| own < functions.len()), functions.get(index));
        let gap =
            own.map_or(start, |own| code(&functions[own]).end).max(start)..next.map_or(lines.len(), |next| next.anchor);
        let marked = |mark: &str| gap.clone().find(|&line| lines[line].contains(mark));
        let last_used = own.and_then(|own| used[own].iter().copied().filter(|line| gap.contains(line)).max());
        let past_own = || last_used.max(marked(CLOSING_COMMENT)).map_or(gap.start, |last| last + 1);
        let end = match (own, next) {
            (None, None) if index > 0 => lines.len(),
            (_, Some(_)) => marked(OPENING_COMMENT).unwrap_or_else(past_own),
            _ => past_own(),
        };
        share.lines.extend((start..end).filter(|&line| is_checked[line]));
        start = start.max(end);
    }
    shares
}
