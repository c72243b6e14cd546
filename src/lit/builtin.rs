//! The commands that a shell carries out itself, and the uses of them that lit's own shell rejects.

use super::command::{Command, Expect, Pipeline, Redirect, Shell, Word};

/// They change the shell, in lit's own and in bash.
const STATEFUL: [&str; 6] = ["cd", "export", "popd", "pushd", "ulimit", "umask"];
const STATEFUL_IN_BASH: [&str; 14] = [
    ".", "alias", "declare", "eval", "exec", "exit", "let", "read", "readonly", "set", "shopt", "source", "unset",
    "wait",
];
/// A program of the same name is missing, or behaves otherwise, on some system.
const OTHERS_IN_BASH: [&str; 7] = [":", "command", "echo", "printf", "pwd", "trap", "type"];

impl Command {
    /// The program as it is written. A path never names a built-in command.
    pub fn name(&self) -> &str {
        &self.words[0].text
    }

    /// Whether later commands may find another folder, other variables or other limits.
    pub fn changes_shell(&self) -> bool {
        STATEFUL.contains(&self.name())
            || (self.shell == Shell::Bash && (self.words[0].needs_bash || STATEFUL_IN_BASH.contains(&self.name())))
    }

    pub fn is_built_into_bash(&self) -> bool {
        self.shell == Shell::Bash && (self.changes_shell() || OTHERS_IN_BASH.contains(&self.name()))
    }
}

/// Why lit's own shell fails on the pipeline, where bash would not.
pub fn rejection(pipeline: &Pipeline) -> Option<String> {
    let is_alone = pipeline.commands.len() == 1;
    pipeline.commands.iter().filter(|command| command.shell == Shell::Lit).find_map(|command| {
        let name = command.name();
        let is_in_process =
            command.changes_shell() || matches!(name, ":" | "mkdir" | "rm") || (name == "echo" && is_alone);
        let redirects_only_stdout =
            command.redirects.iter().all(|it| matches!(it, Redirect::Write { descriptor: 1, .. }));
        let problem = match (name, command.words.len() - 1) {
            _ if is_in_process && !is_alone => "in a pipe".into(),
            _ if is_in_process && !command.environment.is_empty() => "after `env`".into(),
            _ if is_in_process && command.expect == Expect::Crash => "after `not --crash`".into(),
            ("cd" | "export" | "pushd" | "umask", 0 | 2..) | ("popd", 1..) | ("ulimit", 0 | 1 | 3..) => {
                "with this number of arguments".into()
            }
            ("echo", _) if is_alone && !redirects_only_stdout => "with stdin or stderr redirected".into(),
            ("cat", _) if command.arguments().any(|it| it == "-") => "with `-` for a file".into(),
            _ => format!("with the option `{}`", unknown_option(command)?),
        };
        Some(format!("lit's own shell does not take `{name}` {problem}"))
    })
}

/// The system's `diff` stands in for lit's own, whose format is that of `-c` unless an option asks for another.
pub fn imitate_diff(command: &mut Command) {
    let is_unified = |argument: &str| {
        let flags = argument.strip_prefix('-').filter(|it| !it.starts_with('-')).unwrap_or_default();
        flags.chars().take_while(|&flag| flag != 'I').any(|flag| matches!(flag, 'u' | 'U'))
    };
    if command.shell == Shell::Lit && command.name() == "diff" && !command.arguments().any(is_unified) {
        command.words.insert(1, Word::new("-c"));
    }
}

fn unknown_option(command: &Command) -> Option<&str> {
    let (letters, with_value, long): (&str, &str, &str) = match command.name() {
        "cat" => ("v", "", "show-nonprinting"),
        "diff" => ("wbur", "IU", "strip-trailing-cr"),
        "mkdir" => ("p", "", ""),
        "rm" => ("frR", "", ""),
        "ulimit" => ("vnsf", "", ""),
        _ => return None,
    };
    let mut options = command.arguments().take_while(|&argument| argument != "--");
    options.find(|argument| match (argument.strip_prefix("--"), argument.strip_prefix('-')) {
        (Some(name), _) => !long.starts_with(name),
        (_, Some(flags)) => flags.chars().take_while(|&c| !with_value.contains(c)).any(|c| !letters.contains(c)),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lit::shell::parse;

    #[test]
    fn lit_is_stricter_than_bash() {
        let is_rejected = |text, shell| rejection(&parse(text, shell).unwrap()[0]).is_some();
        for text in ["diff -q a b", "cat -n a", "rm a | b", "export A=1 B=2", "env A=1 mkdir a", "echo a 2>b"] {
            assert!(is_rejected(text, Shell::Lit) && !is_rejected(text, Shell::Bash), "{text}");
        }
        for text in ["diff -uU1 - b", "/bin/cat -n a", "rm -rf a", "echo -x 2>&1 | b", "not mkdir -p a"] {
            assert!(!is_rejected(text, Shell::Lit), "{text}");
        }
    }
}
