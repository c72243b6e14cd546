//! FileCheck lets a line use a variable that it also defines only for its first nine.

use crate::filecheck::{Pattern, Piece};

const MAX_DEFINITIONS: usize = 9;

/// In a line with more definitions, each use of one of them matches what the definition may.
pub fn loosen_back_references(pattern: &mut Pattern) {
    let definitions = pattern.pieces().filter_map(|piece| match piece {
        Piece::Definition { name, regex } => Some((Piece::Use(name), Piece::Regex(regex))),
        _ => None,
    });
    let wildcards: Vec<_> = definitions.collect();
    if wildcards.len() > MAX_DEFINITIONS {
        let loosened = |piece| wildcards.iter().find(|(used, _)| *used == piece).map_or(piece, |(_, regex)| *regex);
        *pattern = pattern.pieces().map(loosened).collect();
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_crowded_line_changes() {
        let loosened = |count: usize| {
            let definitions: String = (0..count).map(|index| format!("[[V{index}:%[0-9]+]] ")).collect();
            let mut pattern = super::Pattern::new(definitions + "= [[V8]] [[OLD]]");
            super::loosen_back_references(&mut pattern);
            pattern.spelling().split_once('=').unwrap().1.to_owned()
        };
        assert_eq!([loosened(9), loosened(10)], [" [[V8]] [[OLD]]", " {{%[0-9]+}} [[OLD]]"]);
    }
}
