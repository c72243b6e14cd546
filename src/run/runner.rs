//! Turns commands into programs with their arguments, and starts them.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::bash;
use super::job::{Connection, Job, Stage, Start};
use super::process::Running;
use super::state::ShellState;
use super::toolchain::Toolchain;
use super::unix::path_from_bytes;
use super::workspace::Paths;
use crate::error::{Error, Result};
use crate::lit::{Command, Expect, READ_FILE, Redirect, Word};

/// Runs commands for one text of one test.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pub toolchain: &'a Toolchain,
    pub paths: &'a Paths,
    pub timeout: Duration,
    pub start: Start,
    /// Told each command line before it starts.
    pub trace: Option<&'a (dyn Fn(String) + Sync)>,
    /// Added to every compile by clang.
    pub clang_arguments: &'a [String],
}

impl Runner<'_> {
    /// Starts commands on behalf of the RUN line with this number.
    pub fn start(&self, commands: &[Command], line: usize, state: &ShellState) -> Result<Running> {
        let folder = self.folder(state);
        let stages = commands.iter().map(|command| self.stage(command, line, &folder, state)).collect::<Result<_>>()?;
        let job = Job {
            stages,
            folder,
            environment: self.toolchain.environment().clone(),
            timeout: self.timeout,
            start: self.start,
        };
        if let Some(trace) = self.trace {
            trace(job.command_line());
        }
        job.start()
    }

    pub(super) fn folder(&self, state: &ShellState) -> PathBuf {
        self.paths.scratch.join(&state.folder)
    }

    /// A word with its paths, and with the files that it has read.
    pub(super) fn expand(&self, mut text: &str, folder: &Path) -> Result<OsString> {
        let mut expanded = OsString::new();
        while let Some((before, rest)) = text.split_once(READ_FILE)
            && let Some((file, after)) = rest.split_once('}')
        {
            let file = folder.join(self.paths.expand(file, self.toolchain));
            expanded.push(self.paths.expand(before, self.toolchain));
            expanded.push(path_from_bytes(&read_at_most(&file, (1 << 20, "1 MB"))?));
            text = after;
        }
        expanded.push(self.paths.expand(text, self.toolchain));
        Ok(expanded)
    }

    /// The arguments that a word stands for. A pattern that matches no file stands for itself.
    pub(super) fn arguments_of(&self, word: &Word, folder: &Path) -> Result<Vec<OsString>> {
        // These relate the source to its folder, which for a copy is not the test's.
        let expanded = match word.text.contains("-prefix-map=") || word.text.contains("-compilation-dir") {
            true => self.paths.of_source_alone().expand(&word.text, self.toolchain),
            false => self.expand(&word.text, folder)?,
        };
        let matches = if word.is_glob { matching_files(&folder.join(&expanded)) } else { Vec::new() };
        Ok(if matches.is_empty() { vec![expanded] } else { matches })
    }

    /// The one path that a word stands for.
    pub(super) fn path_of(&self, word: &Word, folder: &Path) -> Result<PathBuf> {
        Ok(self.arguments_of(word, folder)?.swap_remove(0).into())
    }

    fn stage(&self, command: &Command, line: usize, folder: &Path, state: &ShellState) -> Result<Stage> {
        let mut stage = if bash::is_needed_for(command, state) {
            self.bash_stage(command, line, folder, state)?
        } else {
            let environment = self.changes(&[&state.environment[..], &command.environment].concat(), folder)?;
            let program = self.program(&command.words[0], line, folder, &environment)?;
            let words = command.words[1..].iter().map(|word| self.arguments_of(word, folder));
            let arguments = [words.collect::<Result<Vec<_>>>()?.concat(), self.added_arguments(command)].concat();
            let connections = command.redirects.iter().map(|it| self.connection(it, folder)).collect::<Result<_>>()?;
            let name = self.bare_name(&command.words[0], &program, folder, &environment);
            Stage { program, name, arguments, environment, connections, expect: command.expect }
        };
        if command.expect == Expect::Crash {
            // As `not --crash` does: looking up the symbols of a stack trace takes seconds.
            stage.environment.insert(0, ("LLVM_DISABLE_SYMBOLIZATION".into(), Some("1".into())));
        }
        if !state.limits.is_empty() {
            let script = format!("{} && exec \"$0\" \"$@\"", state.limits.join(" && "));
            let program = std::mem::replace(&mut stage.program, "/bin/sh".into());
            stage.arguments.splice(..0, ["-c".into(), script.into(), stage.name.take().unwrap_or(program).into()]);
        }
        Ok(stage)
    }

    fn bash_stage(&self, command: &Command, line: usize, folder: &Path, state: &ShellState) -> Result<Stage> {
        let environment = self.changes(&state.environment, folder)?;
        // What is not found may be one of the script's functions.
        let is_program = !command.is_built_into_bash();
        let program = is_program.then(|| self.program(&command.words[0], line, folder, &environment));
        let program = if state.bash.is_some() { program.and_then(Result::ok) } else { program.transpose()? };
        // The script may set another `PATH`.
        let named = program.as_ref().filter(|_| state.bash.is_none() && command.environment.is_empty());
        let program = named.and_then(|it| self.bare_name(&command.words[0], it, folder, &environment)).or(program);
        let script = bash::Script { paths: self.paths, toolchain: self.toolchain, line, state };
        let script = script.of(command, program.as_deref(), &self.added_arguments(command))?;
        // lit looks for it on its own PATH, which need not be the suite's.
        let missing = |_| Error::MissingTool { line, tool: "bash".into(), searched: "on PATH".into() };
        let program = which::which("bash").map_err(missing)?;
        Ok(Stage {
            program,
            name: None,
            arguments: vec!["-c".into(), script],
            environment,
            connections: Vec::new(),
            expect: command.expect,
        })
    }

    fn program(
        &self,
        word: &Word,
        line: usize,
        folder: &Path,
        changes: &[(OsString, Option<OsString>)],
    ) -> Result<PathBuf> {
        let name = self.path_of(word, folder)?;
        let own_path = changes.iter().rfind(|(name, _)| name == "PATH").and_then(|(_, value)| value.as_ref());
        let program = match own_path {
            _ if name.as_os_str().as_encoded_bytes().contains(&b'/') => Ok(folder.join(&name)),
            Some(path) => self.toolchain.find_on(path, &name.to_string_lossy(), folder),
            None => self.toolchain.find(&name.to_string_lossy()),
        };
        let missing = |searched| Error::MissingTool { line, tool: name.display().to_string(), searched };
        let program = program.map_err(missing)?;
        self.toolchain.note_start_of(&program);
        Ok(program)
    }

    /// lit gives a program its name as written, and it shows in messages. A program may also look for itself under
    /// that name, so it must lead to the same file.
    fn bare_name(
        &self,
        word: &Word,
        program: &Path,
        folder: &Path,
        changes: &[(OsString, Option<OsString>)],
    ) -> Option<PathBuf> {
        let name = Some(&word.text).filter(|name| !name.contains(['/', '%']))?;
        let changed = changes.iter().rfind(|(name, _)| name == "PATH").map(|(_, value)| value.as_ref());
        let path = changed.unwrap_or_else(|| self.toolchain.environment().get(OsStr::new("PATH")))?;
        (which::which_in(name, Some(path), folder).ok()? == program).then(|| name.into())
    }

    fn changes(&self, words: &[Word], folder: &Path) -> Result<Vec<(OsString, Option<OsString>)>> {
        let mut changes = Vec::new();
        for word in words {
            match word.text.split_once('=') {
                Some((name, value)) => changes.push((name.into(), Some(self.expand(value, folder)?))),
                None if word.text == "-i" => {
                    changes = self.toolchain.environment().keys().map(|name| (name.clone(), None)).collect()
                }
                None => changes.push((word.text.clone().into(), None)),
            }
        }
        Ok(changes)
    }

    fn added_arguments(&self, command: &Command) -> Vec<OsString> {
        if command.tool() != "clang" || command.has_flag("cc1as") {
            return Vec::new();
        }
        let mut arguments: Vec<OsString> = self.clang_arguments.iter().map(OsString::from).collect();
        let takes_gcc_options = !command.option("driver-mode").is_some_and(|mode| matches!(mode, "cl" | "dxc"));
        // With `-###` nothing is read, and the arguments are the output.
        if self.paths.is_copy() && !command.has_flag("###") && command.all_words().any(|word| word.text.contains("%s"))
        {
            // The copy's `#include "…"` must find the test's neighbours.
            arguments
                .extend([if takes_gcc_options { "-iquote" } else { "-I" }.into(), self.paths.folder.clone().into()]);
        }
        arguments
    }

    fn connection(&self, redirect: &Redirect, folder: &Path) -> Result<Connection> {
        Ok(match *redirect {
            Redirect::Read(ref file) => Connection::Read(folder.join(self.path_of(file, folder)?)),
            Redirect::Write { descriptor, ref file, append } => {
                Connection::Write { descriptor, file: folder.join(self.path_of(file, folder)?), append }
            }
            Redirect::Duplicate { descriptor, of } => Connection::Duplicate { descriptor, of },
        })
    }
}

/// The limit is in bytes, and in words.
pub(super) fn read_at_most(file: &Path, (most, limit): (u64, &'static str)) -> Result<Vec<u8>> {
    let too_large = || Error::Limit { what: format!("the size of {}", file.display()), limit };
    let opened = File::open(file).map_err(Error::io("read", file))?;
    let size = opened.metadata().map_or(0, |metadata| metadata.len());
    if size > most {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    // A device has no size, and may have no end.
    opened.take(most + 1).read_to_end(&mut bytes).map_err(Error::io("read", file))?;
    if bytes.len() as u64 > most { Err(too_large()) } else { Ok(bytes) }
}

fn matching_files(pattern: &Path) -> Vec<OsString> {
    let pattern = pattern.to_string_lossy().replace("**", "*");
    let wants_hidden = pattern.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
    let is_shown =
        |file: &PathBuf| wants_hidden || !file.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
    glob::glob(&pattern).into_iter().flatten().flatten().filter(is_shown).map(OsString::from).collect()
}
