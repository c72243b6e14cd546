//! A pipeline of programs that is ready to run, and how each of them is started.

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::unix::{self, Environment, Group, Launch, Stream};
use super::warm::{Server, WarmStarts};
use crate::error::{Ending, Error, Result};
use crate::lit::Expect;
use crate::text::quoted;

/// A command with everything expanded and found.
pub struct Stage {
    pub program: PathBuf,
    /// What the program is told that it is called, if not its path.
    pub name: Option<PathBuf>,
    pub arguments: Vec<OsString>,
    /// A variable with no value is removed.
    pub environment: Vec<(OsString, Option<OsString>)>,
    pub connections: Vec<Connection>,
    pub expect: Expect,
}

pub enum Connection {
    Read(PathBuf),
    Write { descriptor: usize, file: PathBuf, append: bool },
    Duplicate { descriptor: usize, of: usize },
}

pub struct Job {
    pub stages: Vec<Stage>,
    pub folder: PathBuf,
    pub environment: Arc<Environment>,
    pub timeout: Duration,
    pub start: Start,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// As a fork of a tool that is already loaded, where that is sound and gains time.
    Warm,
    /// Forks share one address layout, so a run that looks for output that varies needs this.
    Cold,
}

impl Job {
    /// As it can be pasted into a shell.
    pub fn command_line(&self) -> String {
        self.stages.iter().map(Stage::command_line).collect::<Vec<_>>().join(" | ")
    }

    /// A failure must be safe to repeat, and a crash that is expected must be the tool's own.
    fn may_start_warm(&self) -> bool {
        let appends = |connection: &Connection| matches!(connection, Connection::Write { append: true, .. });
        let must_be_cold = |stage: &Stage| stage.expect == Expect::Crash || stage.connections.iter().any(appends);
        self.start == Start::Warm && !self.stages.iter().any(must_be_cold)
    }

    /// FileCheck's verdict is an answer, and not a failure of the tool. It can take longer than the compiler did.
    pub(super) fn gives_verdict(&self, ending: &Ending) -> bool {
        matches!((&self.stages[..], ending), ([only], Ending::Status(1 | 2)) if only.program.ends_with("FileCheck"))
    }
}

impl Stage {
    pub(super) fn spawn(&self, job: &Job, mut streams: [Stream; 3], servers: &mut Vec<Arc<Server>>) -> Result<Group> {
        for connection in &self.connections {
            match connection {
                Connection::Read(file) => streams[0] = File::open(file).map_err(Error::io("read", file))?.into(),
                Connection::Write { descriptor, file, append } => {
                    let opened = File::options().create(true).write(true).append(*append).truncate(!append).open(file);
                    streams[*descriptor] = opened.map_err(Error::io("write", file))?.into();
                }
                Connection::Duplicate { descriptor, of } => {
                    streams[*descriptor] = streams[*of].try_clone().map_err(Error::io("redirect", &self.program))?;
                }
            }
        }
        let environment = &self.whole_environment(job);
        let name = self.name.as_ref().unwrap_or(&self.program);
        let launch =
            Launch { program: &self.program, name, arguments: &self.arguments, environment, folder: &job.folder };
        if job.may_start_warm()
            && let Some(server) = WarmStarts::server_for(&launch, job.timeout)
            && let Some(group) = server.fork(&launch, &streams)
        {
            servers.push(server);
            return Ok(group);
        }
        let [stdin, stdout, stderr] = streams;
        Group::spawn(launch.command().stdin(stdin).stdout(stdout).stderr(stderr))
            .map_err(Error::io("start", &self.program))
    }

    fn whole_environment(&self, job: &Job) -> Environment {
        let mut environment = Environment::clone(&job.environment);
        for (name, value) in &self.environment {
            match value {
                Some(value) => environment.insert(name.clone(), value.clone()),
                None => environment.remove(name),
            };
        }
        environment
    }

    fn command_line(&self) -> String {
        let mut words = Vec::new();
        if matches!(self.expect, Expect::Failure | Expect::Crash) {
            words.push(if self.expect == Expect::Crash { "not --crash" } else { "not" }.to_owned());
        }
        words.extend(self.environment.iter().map(|(name, value)| match value {
            Some(value) => format!("env {}={}", quoted(name), quoted(value)),
            None => format!("env -u {}", quoted(name)),
        }));
        words.push(quoted(self.program.as_os_str()));
        words.extend(self.arguments.iter().map(|argument| quoted(argument)));
        words.extend(self.connections.iter().map(|connection| match connection {
            Connection::Read(file) => format!("< {}", quoted(file.as_os_str())),
            Connection::Write { descriptor, file, append } => {
                format!("{descriptor}{} {}", if *append { ">>" } else { ">" }, quoted(file.as_os_str()))
            }
            Connection::Duplicate { descriptor, of } => format!("{descriptor}>&{of}"),
        }));
        words.join(" ")
    }

    pub(super) fn fault(&self, status: std::process::ExitStatus) -> Option<Ending> {
        match (self.expect, unix::signal_of(status), status.code().unwrap_or_default()) {
            (Expect::Anything, ..) | (Expect::Crash, Some(_), _) | (Expect::Success, None, 0) => None,
            (_, Some(signal), _) => Some(Ending::Signal(signal)),
            (_, None, 0) => Some(Ending::UnexpectedSuccess),
            (Expect::Failure, None, _) => None,
            (_, None, code) => Some(Ending::Status(code)),
        }
    }
}
