//! What a FileCheck command asks for.

use super::command::{Command, Expect, Redirect, Shell, Word};
use super::shell::parse;

const OPTIONS: &str = "FILECHECK_OPTS";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileCheck {
    /// Made to read its standard input, whatever the RUN line says, and with `FILECHECK_OPTS` among its words.
    pub command: Command,
    /// In the order written.
    pub prefixes: Vec<String>,
    /// The file that the RUN line has it read, if not the pipe.
    pub input: Option<Word>,
    /// Why FileCheck would reject its arguments.
    pub(super) misuse: Option<String>,
}

/// Changes the value of `FILECHECK_OPTS` as the words of `env` or `export` do. A bare name may mean to remove it.
pub(super) fn change_options(options: &mut String, changes: &[Word], name_removes: bool) {
    for change in changes {
        match change.text.split_once('=') {
            Some((OPTIONS, value)) if !change.needs_bash => *options = value.into(),
            None if change.text == "-i" || (name_removes && change.text == OPTIONS) => options.clear(),
            _ => {}
        }
    }
}

/// The words of `FILECHECK_OPTS` that bear on the verdict, and not only on how it is shown.
fn telling_options(options: &str) -> Vec<Word> {
    let command = parse(&format!("FileCheck {options}"), Shell::Lit).ok().and_then(|it| it.into_iter().next());
    let mut words = command.into_iter().flat_map(|it| it.commands).flat_map(|it| it.words).skip(1);
    let mut telling = Vec::new();
    while let Some(word) = words.next() {
        match word.text.trim_start_matches('-').split_once('=').unwrap_or((word.text.trim_start_matches('-'), "")) {
            ("v" | "vv" | "color", _) => {}
            (name, "") if name.starts_with("dump-input") => _ = words.next(),
            (name, _) if name.starts_with("dump-input") => {}
            _ => telling.push(Word::new(word.text)),
        }
    }
    telling
}

/// The prefixes that a line of a script gives FileCheck, read with nothing expanded.
pub fn named_prefixes(text: &str) -> Vec<String> {
    let words: Vec<Word> = match parse(text, Shell::Lit) {
        Ok(pipelines) => pipelines.into_iter().flat_map(|it| it.commands).flat_map(|command| command.words).collect(),
        Err(_) => text.split([';', '|', '&', '(', ')', '"', '\'']).map(Word::new).collect(),
    };
    // A quoted word may be a command of its own.
    let command = Command::new(["FileCheck"].into_iter().chain(words.iter().flat_map(|it| it.text.split_whitespace())));
    FileCheck::of(&command, "").map(|it| it.prefixes).unwrap_or_default()
}

impl FileCheck {
    /// `options` is the shell's `FILECHECK_OPTS`. One whose own output is kept in a file is a command like any other.
    pub(super) fn of(command: &Command, options: &str) -> Option<Self> {
        let keeps_output = |it: &Redirect| matches!(it, Redirect::Write { file, .. } if file.text != "/dev/null");
        if command.tool() != "FileCheck" || command.redirects.iter().any(keeps_output) {
            return None;
        }
        let (mut options, mut environment, mut misuse) = (options.to_owned(), command.environment.clone(), None);
        change_options(&mut options, &environment, true);
        environment.extend((!options.is_empty()).then(|| Word::new(OPTIONS)));
        let words = [&command.words[..1], &telling_options(&options), &command.words[1..]].concat();
        let mut input = command.redirects.iter().find_map(|redirect| match redirect {
            Redirect::Read(file) => Some(file.clone()),
            _ => None,
        });
        let mut prefixes = Vec::new();
        let mut kept = Vec::new();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let option = word.text.strip_prefix('-').unwrap_or_default().trim_start_matches('-');
            let (name, attached) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
            let attached = attached.map(|text| Word { text: text.into(), ..word.clone() });
            let value = || attached.or_else(|| words.next().cloned()).unwrap_or_default();
            match name {
                "input-file" => input = Some(value()).filter(|file| file.text != "-"),
                "check-prefix" | "check-prefixes" => {
                    let value = value();
                    let list = format!("--check-prefixes={}", value.text);
                    if name == "check-prefix" && list.contains(',') && command.expect == Expect::Success {
                        misuse = Some(format!("FileCheck takes one prefix in --check-prefix; write `{list}`"));
                    }
                    prefixes.extend(value.text.split(',').map(str::to_owned));
                    kept.push(Word { text: format!("--{name}={}", value.text), ..value });
                }
                _ => kept.push(word.clone()),
            }
        }
        if prefixes.is_empty() {
            prefixes.push("CHECK".into());
        }
        let command = Command { words: kept, redirects: Vec::new(), environment, ..command.clone() };
        Some(Self { command, prefixes, input, misuse })
    }

    /// Whether its checks are in the test itself, and must match.
    pub fn checks_the_test(&self) -> bool {
        self.command.expect == Expect::Success && self.command.arguments().any(|it| matches!(it, "%s" | "%/s"))
    }

    /// Whether it reads its checks from a file that a RUN line may write, and later overwrite.
    pub fn has_checks_elsewhere(&self) -> bool {
        !self.command.arguments().any(|it| matches!(it, "%s" | "%/s"))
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
        let call = FileCheck::of(&Command::new(words), "").unwrap();
        assert_eq!(call.prefixes, ["A", "B", "C", "D"]);
        assert_eq!(call.input, Some(Word::new("%t")));
        assert_eq!(FileCheck::of(&Command::new(["FileCheck", "%s"]), "").unwrap().prefixes, ["CHECK"]);
    }

    #[test]
    fn options_come_from_the_environment_too() {
        let words = |text: &str, options| {
            let call = FileCheck::of(&parse(text, Shell::Lit).unwrap()[0].commands[0], options).unwrap();
            call.command.arguments().collect::<Vec<_>>().join(" ")
        };
        assert_eq!(words("FileCheck %s", "-vv --dump-input always -enable-var-scope"), "-enable-var-scope %s");
        assert_eq!(words("env FILECHECK_OPTS=-ignore-case FileCheck %s", "-enable-var-scope"), "-ignore-case %s");
        assert_eq!(words("env -u FILECHECK_OPTS FileCheck %s", "-enable-var-scope"), "%s");
    }
}
