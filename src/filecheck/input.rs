//! The output of a tool, as FileCheck reads it.

use std::cell::OnceCell;
use std::ops::Range;

use super::settings::Settings;

const BUCKET_BITS: u32 = 16;

pub struct Input {
    text: String,
    /// Under `--ignore-case`.
    lower_case: Option<String>,
    /// Ends with one more than the length of the text.
    line_starts: Vec<usize>,
    /// For each hash of three bytes, the lines that hold them.
    index: OnceCell<Vec<Vec<u32>>>,
}

fn bucket(three: &[u8]) -> usize {
    (u32::from_le_bytes([three[0], three[1], three[2], 0]).wrapping_mul(0x9e37_79b1) >> (32 - BUCKET_BITS)) as usize
}

impl Input {
    pub fn new(output: &str, settings: &Settings) -> Self {
        let text = settings.canonical(output);
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
        let line_starts = [0].into_iter().chain(ends.map(|end| end + 1)).collect();
        let lower_case = settings.ignores_case.then(|| text.to_ascii_lowercase());
        Self { text, lower_case, line_starts, index: OnceCell::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// What patterns are compared with. It has the length of the text.
    pub fn compared(&self) -> &[u8] {
        self.lower_case.as_ref().unwrap_or(&self.text).as_bytes()
    }

    /// What follows the last newline counts as a line.
    pub fn line_count(&self) -> usize {
        self.line_starts.len() - 1
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    /// Without its newline.
    pub fn span(&self, line: usize) -> Range<usize> {
        self.line_starts[line]..self.line_starts[line + 1] - 1
    }

    pub fn line(&self, line: usize) -> &str {
        &self.text[self.span(line)]
    }

    /// Some lines, in order, among which are all that hold every one of `texts`. Nothing if the texts are too short.
    pub fn lines_that_may_hold<'a>(&self, texts: impl Iterator<Item = &'a [u8]>) -> Option<&[u32]> {
        let index = self.index.get_or_init(|| {
            let mut index = vec![Vec::new(); 1 << BUCKET_BITS];
            for line in 0..self.line_count() {
                for three in self.compared()[self.span(line)].windows(3) {
                    let lines = &mut index[bucket(three)];
                    if lines.last() != Some(&(line as u32)) {
                        lines.push(line as u32);
                    }
                }
            }
            index
        });
        texts.flat_map(|text| text.windows(3)).map(|three| &index[bucket(three)][..]).min_by_key(|lines| lines.len())
    }
}
