//! An output as text, and what decides how it is read.

use std::borrow::Cow;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::filecheck::Piece;
use crate::options::Options;
use crate::release::Release;

const BITCODE: &[u8] = b"BC\xc0\xde";

#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub options: &'a Options,
    pub release: Release,
    /// Keep what upstream would mangle or drop, and escape what FileCheck would misread.
    pub is_verbatim: bool,
    pub triple: Option<&'a str>,
    /// The functions that the test defines, by which they are found in assembly of no known shape.
    pub source_functions: &'a FxHashSet<&'a str>,
}

/// An output as text, with Unix line endings, and without any bitcode that follows what a pass has printed.
pub fn decoded(output: &[u8]) -> Cow<'_, str> {
    let output = &output[..memchr::memmem::find(output, BITCODE).unwrap_or(output.len())];
    let text = output.to_str_lossy();
    if memchr::memchr(b'\r', output).is_some() { text.replace("\r\n", "\n").into() } else { text }
}

pub fn is_bitcode(output: &[u8]) -> bool {
    output.starts_with(BITCODE) || output.starts_with(b"\xde\xc0\x17\x0b")
}

/// Makes each run of `{{` or `[[` a regex that matches it, and so each byte that was not UTF-8.
pub fn escaped(text: &str) -> Cow<'_, str> {
    if !["{{", "[[", "\u{fffd}"].iter().any(|it| memchr::memmem::find(text.as_bytes(), it.as_bytes()).is_some()) {
        return text.into();
    }
    crate::text::regex!("\\{\\{+|\\[\\[+|\u{fffd}+").replace_all(text, |found: &regex::Captures| match &found[0] {
        undecoded if undecoded.starts_with('\u{fffd}') => Piece::Regex(".+").to_string(),
        run => Piece::Regex(&regex::escape(run)).to_string(),
    })
}
