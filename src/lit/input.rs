//! Which lines of the test a RUN line gives its tool.

use std::ops::Range;

use super::command::Command;
use super::plan::Run;
use crate::syntax::TestFile;

pub struct Input<'a> {
    /// As the RUN line names it.
    pub file: &'a str,
    pub lines: Range<usize>,
}

impl<'a> Input<'a> {
    /// The whole test, which is called `name`, or a part of it for `split-file`.
    pub fn of(run: &'a Run, test: &TestFile, name: &str) -> Option<Self> {
        let is_test = |word: &&str| {
            matches!(*word, "%s" | "%/s") || matches!(word.strip_suffix(name), Some("" | "%S/" | "%/S/" | "%p/"))
        };
        let whole = words_of(run).find(is_test).map(|file| Self { file, lines: 0..test.lines.len() });
        let part = |(name, lines)| {
            let is_part = |word: &&str| word.strip_suffix(name).is_some_and(|it| it.is_empty() || it.ends_with('/'));
            Some(Self { file: words_of(run).find(is_part)?, lines })
        };
        whole.or_else(|| test.parts().into_iter().find_map(part))
    }

    /// A file that another command has made from the test, most likely line for line.
    pub fn copy(run: &'a Run, test: &TestFile, commands: &[&Command]) -> Option<Self> {
        let names = |command: &Command, file: &str| command.all_words().any(|word| word.text == file);
        let is_copy = |word: &&str| word.contains("%t") && commands.iter().any(|it| names(it, "%s") && names(it, word));
        words_of(run).find(is_copy).map(|file| Self { file, lines: 0..test.lines.len() })
    }
}

fn words_of(run: &Run) -> impl Iterator<Item = &str> {
    run.producers.first().into_iter().flat_map(Command::all_words).map(|word| word.text.as_str())
}
