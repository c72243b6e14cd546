//! What a FileCheck command asks for.

use super::shell::{Command, Expect, Redirect, Word};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileCheck {
    /// Made to read its standard input, whatever the RUN line says.
    pub command: Command,
    /// In the order written.
    pub prefixes: Vec<String>,
    /// The file that the RUN line has it read, if not the pipe.
    pub input: Option<Word>,
}

pub fn feeds_filecheck(commands: &[Command]) -> bool {
    commands.last().is_some_and(|last| last.tool() == "FileCheck")
}

/// The prefixes that a line of a script gives FileCheck, read with nothing expanded.
pub fn named_prefixes(text: &str) -> Vec<String> {
    let commands = super::shell::parse(text).unwrap_or_default().into_iter().flat_map(|pipeline| pipeline.commands);
    let words: Vec<Word> = commands.flat_map(|command| command.words).collect();
    // A quoted word may be a command of its own.
    let command = Command::new(["FileCheck"].into_iter().chain(words.iter().flat_map(|it| it.text.split_whitespace())));
    FileCheck::of(&command).map(|it| it.prefixes).unwrap_or_default()
}

impl FileCheck {
    pub fn of(command: &Command) -> Option<Self> {
        if command.tool() != "FileCheck" {
            return None;
        }
        let mut input = command.redirects.iter().find_map(|redirect| match redirect {
            Redirect::Read(file) => Some(file.clone()),
            _ => None,
        });
        let mut prefixes = Vec::new();
        let mut kept = Vec::new();
        let mut words = command.words.iter();
        while let Some(word) = words.next() {
            let option = word.text.strip_prefix('-').unwrap_or_default().trim_start_matches('-');
            let (name, attached) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
            let mut value = || attached.map(Word::new).or_else(|| words.next().cloned()).unwrap_or_default();
            match name {
                "input-file" => input = Some(value()).filter(|file| file.text != "-"),
                "check-prefix" | "check-prefixes" => {
                    let value = value().text;
                    prefixes.extend(value.split(',').map(str::to_owned));
                    kept.push(Word::new(format!("--check-prefixes={value}")));
                }
                _ => kept.push(word.clone()),
            }
        }
        if prefixes.is_empty() {
            prefixes.push("CHECK".into());
        }
        Some(Self { command: Command { words: kept, redirects: Vec::new(), ..command.clone() }, prefixes, input })
    }

    /// Whether its checks are in the test itself, and must match.
    pub fn checks_the_test(&self) -> bool {
        self.command.expect == Expect::Success && self.command.arguments().any(|it| matches!(it, "%s" | "%/s"))
    }

    pub fn forgets_variables_at_labels(&self) -> bool {
        self.command.has_flag("enable-var-scope")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_the_prefixes_is_read() {
        let words = "FileCheck -check-prefix A --check-prefixes=B,C %s --check-prefix=D -input-file %t".split(' ');
        let call = FileCheck::of(&Command::new(words)).unwrap();
        assert_eq!(call.prefixes, ["A", "B", "C", "D"]);
        assert_eq!(call.input, Some(Word::new("%t")));
        assert_eq!(FileCheck::of(&Command::new(["FileCheck", "%s"])).unwrap().prefixes, ["CHECK"]);
    }
}
