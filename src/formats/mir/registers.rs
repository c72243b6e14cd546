//! Gives each virtual register of a machine function a variable, named after the opcode that defines it.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::filecheck::Piece;
use crate::generate::{Body, Reading};
use crate::release::Release;
use crate::text::{is_word, split_digits, split_run, without_trailing_digits};

const FLAGS: &str =
    "frame-setup frame-destroy nnan ninf nsz arcp contract afn reassoc nuw nsw exact nofpexcept nomerge disjoint";
const NEWER_FLAGS: &str = "unpredictable noconvergent nneg nusw samesign inbounds";
const NEWEST_FLAGS: &str = "lr-split nonnull";

pub fn named(body: Body, reading: Reading) -> Body {
    let mut names: FxHashMap<String, String> = FxHashMap::default();
    let mut uses_of_stem: FxHashMap<String, usize> = FxHashMap::default();
    body.map_lines(|line, result| {
        let (mut definitions, opcode) = definitions(line, reading.release).unwrap_or_default();
        let mut rest = line;
        while let Some(at) = rest.find('%') {
            result.push_str(&rest[..at]);
            let (number, after) = split_digits(&rest[at + 1..]);
            if definitions > 0 {
                definitions -= 1;
                let name = names.entry(number.to_owned()).or_insert_with(|| {
                    let stem = stem(opcode);
                    let uses = uses_of_stem.entry(stem.clone()).or_default();
                    *uses += 1;
                    if *uses == 1 { stem } else { format!("{stem}{}", *uses - 1) }
                });
                _ = write!(result, "{}", Piece::Definition { name, regex: "%[0-9]+" });
            } else if let Some(name) = names.get(number).filter(|_| !after.bytes().next().is_some_and(is_word)) {
                _ = write!(result, "{}", Piece::Use(name));
            } else {
                result.extend(["%", number]);
            }
            rest = after;
        }
        result.push_str(rest);
    })
}

/// How many virtual registers the line defines, and its opcode. A line that defines any other kind counts as none.
fn definitions(line: &str, release: Release) -> Option<(usize, &str)> {
    let mut rest = line.trim_start_matches(' ');
    let mut count = 0;
    loop {
        while let Some(after) = rest.strip_prefix("dead ").or_else(|| rest.strip_prefix("undef ")) {
            rest = after;
        }
        rest = after_register(rest)?;
        count += 1;
        match rest.strip_prefix(", ") {
            Some(after) => rest = after,
            None => break,
        }
    }
    let flags = [
        (FLAGS, true),
        (NEWER_FLAGS, release.knows_newer_mir_flags()),
        (NEWEST_FLAGS, release.knows_newest_mir_flags()),
    ];
    let could_be_flag = |word: &str| word.starts_with(|c: char| c.is_ascii_lowercase());
    let is_flag = |word: &&str| {
        could_be_flag(word) && flags.iter().any(|(list, is_known)| *is_known && list.split(' ').any(|it| it == *word))
    };
    let opcode = split_run(rest.strip_prefix(" = ")?.split(' ').find(|word| !is_flag(word))?, is_word).0;
    (opcode.len() > 1 && opcode.starts_with(|c: char| c.is_ascii_uppercase() || c == 't')).then_some((count, opcode))
}

/// Skips `%7.subregister:class(type)`.
fn after_register(text: &str) -> Option<&str> {
    let is_lower = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let mut rest = crate::text::after_digits(text.strip_prefix('%')?)?;
    for separator in ['.', ':'] {
        rest =
            rest.strip_prefix(separator).map_or(rest, |part| split_run(part, |byte| is_lower(byte) || byte == b'_').1);
    }
    match rest.strip_prefix('(') {
        Some(inside) => split_run(inside, |byte| is_lower(byte) || b"<> ".contains(&byte)).1.strip_prefix(')'),
        None => Some(rest),
    }
}

fn stem(opcode: &str) -> String {
    const PSEUDO: &str = "_PSEUDO";
    let stem = opcode.strip_prefix("G_").unwrap_or(opcode);
    // Upstream means to drop the suffix, but keeps that many characters instead, and tests depend on the names.
    let stem = if opcode.ends_with(PSEUDO) { &stem[..stem.len().min(PSEUDO.len())] } else { stem };
    let stem = match stem {
        "CONSTANT" | "FCONSTANT" => "C",
        "EXTRACT_VECTOR_ELT" => "EVEC",
        "GLOBAL_VALUE" => "GV",
        "IMPLICIT_DEF" => "DEF",
        "INSERT_VECTOR_ELT" => "IVEC",
        "INTRINSIC" | "INTRINSIC_W_SIDE_EFFECTS" => "INT",
        "MERGE_VALUES" => "MV",
        "SHUFFLE_VECTOR" => "SHUF",
        "UNMERGE_VALUES" => "UV",
        other => other,
    };
    if without_trailing_digits(stem) == stem { stem.to_owned() } else { format!("{stem}_") }
}
