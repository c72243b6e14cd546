//! A test's bytes into its lines.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::file::{BYTE_ORDER_MARK, TestFile};
use super::language::Language;
use super::line::{self, Line};
use super::{c_tokens, ir};

/// A test's bytes beside their reading as text. Only the bytes are ever written back.
pub struct Source<'a> {
    has_byte_order_mark: bool,
    bytes: &'a [u8],
    text: Cow<'a, str>,
}

impl<'a> Source<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        let bytes = file.strip_prefix(BYTE_ORDER_MARK).unwrap_or(file);
        Self { has_byte_order_mark: bytes.len() < file.len(), bytes, text: bytes.to_str_lossy() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn parse(&self, language: Language) -> TestFile<'_> {
        let mut rest = self.bytes;
        let mut lines = Vec::with_capacity(memchr::memchr_iter(b'\n', rest).count() + 1);
        for (_, text) in crate::text::lines_with_offsets(&self.text) {
            let whole;
            (whole, rest) = rest.split_at(memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1));
            lines.push(Line::new(whole, text));
        }
        match language {
            Language::Ir | Language::Mir => ir::find_contexts(&mut lines, language),
            Language::C => c_tokens::find_contexts(&mut lines),
            Language::Assembly | Language::Encodings | Language::Mlir | Language::Other => {}
        }
        line::find_checks(&mut lines);
        let newline: &[u8] = if lines.first().is_some_and(|line| line.ending() == b"\r\n") { b"\r\n" } else { b"\n" };
        TestFile { language, has_byte_order_mark: self.has_byte_order_mark, newline, lines, text: &self.text }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_kept() {
        let bytes = b"\xef\xbb\xbf; na\xefve \r\nmixed\n\nlast";
        let source = Source::new(bytes);
        let file = source.parse(Language::Ir);
        assert_eq!(
            file.lines.iter().map(|line| line.text).collect::<Vec<_>>(),
            ["; na\u{fffd}ve", "mixed", "", "last"]
        );
        assert_eq!((file.newline, file.lines[0].trimmed_bytes()), (&b"\r\n"[..], &b"; na\xefve"[..]));
        assert_eq!(file.edited(|_, line| Some(line.bytes.into())), bytes);
    }
}
