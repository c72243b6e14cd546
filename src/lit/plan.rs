//! A test's script, expanded and parsed: what must run, in what order, and what FileCheck is given.

use super::access::Access;
use super::condition::{Features, evaluate};
use super::invocation::{FileCheck, feeds_filecheck};
use super::settings::{Settings, Targets};
use super::shell::{self, Command, Pipeline};
use super::substitute::{Substituter, unknown_in};
use crate::error::{Error, Result};
use crate::syntax::{Keyword, ScriptLine};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expectation {
    Pass,
    /// `XFAIL` applies.
    Fail,
    /// Ruled out, for this reason.
    Unsupported(String),
}

pub struct Plan {
    pub expectation: Expectation,
    /// Conditions that could not be evaluated, and were taken as met.
    pub assumed: Vec<String>,
    pub lines: Vec<RunLine>,
    pub runs: Vec<Run>,
}

pub struct RunLine {
    pub source: ScriptLine,
    /// With the test's own `%if` and `DEFINE` resolved.
    pub resolved: String,
    pub pipelines: Vec<Pipeline>,
    /// Why it cannot be run here.
    pub problem: Option<Error>,
    pub access: Access,
    /// It feeds FileCheck, or a line that does may read what it writes.
    pub is_needed: bool,
}

/// One use of FileCheck. Nearly every RUN line has exactly one.
pub struct Run {
    /// An index into the plan's lines, and one into that line's pipelines.
    pub line: usize,
    pub pipeline: usize,
    /// The commands that make FileCheck's input, as they would be written to pipe it.
    pub producers: Vec<Command>,
    pub filecheck: FileCheck,
}

impl Plan {
    pub fn new(script: Vec<ScriptLine>, settings: &Settings, targets: &dyn Targets) -> Result<Self> {
        let features = Features { settings, targets };
        let mut substituter = Substituter::new(&features);
        let mut plan =
            Self { expectation: Expectation::Pass, assumed: Vec::new(), lines: Vec::new(), runs: Vec::new() };
        for line in script {
            match line.keyword {
                Keyword::Define | Keyword::Redefine => substituter.define(&line)?,
                Keyword::Run => plan.add_line(line, &substituter)?,
                Keyword::Requires | Keyword::Unsupported | Keyword::Xfail => plan.add_conditions(&line, &features)?,
                Keyword::End => {}
            }
        }
        if let Some(backend) = settings.required_backends.iter().find(|it| targets.has_backend(it) == Some(false)) {
            plan.expectation = Expectation::Unsupported(format!("lit.local.cfg needs the {backend} target"));
        }
        plan.mark_needed();
        Ok(plan)
    }

    /// The number of the RUN line of a run, from 1.
    pub fn number(&self, run: usize) -> usize {
        self.lines[self.runs[run].line].source.number()
    }

    /// Every command that is run, FileCheck aside.
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        let pipelines = self.lines.iter().filter(|line| line.is_needed).flat_map(|line| &line.pipelines);
        pipelines.flat_map(|pipeline| {
            let ends_in_filecheck = feeds_filecheck(&pipeline.commands);
            &pipeline.commands[..pipeline.commands.len() - usize::from(ends_in_filecheck)]
        })
    }

    /// A line that changes the folder or the environment makes the whole script run in order.
    pub fn is_sequential(&self) -> bool {
        self.lines.iter().any(|line| line.is_needed && line.access.is_unbounded)
    }

    fn add_conditions(&mut self, line: &ScriptLine, features: &Features) -> Result<()> {
        for condition in line.text.split(',').map(str::trim).filter(|condition| !condition.is_empty()) {
            let truth = if condition == "*" { Ok(Some(true)) } else { evaluate(condition, &|name| features.has(name)) };
            match (line.keyword, truth.map_err(|message| Error::Malformed { line: line.number(), message })?) {
                (Keyword::Requires, Some(false)) => {
                    self.expectation = Expectation::Unsupported(format!("REQUIRES: {condition}"))
                }
                (Keyword::Requires, None) => self.assumed.push(condition.to_owned()),
                (Keyword::Unsupported, Some(true)) => {
                    self.expectation = Expectation::Unsupported(format!("UNSUPPORTED: {condition}"));
                }
                (Keyword::Xfail, Some(true)) if self.expectation == Expectation::Pass => {
                    self.expectation = Expectation::Fail
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_line(&mut self, source: ScriptLine, substituter: &Substituter) -> Result<()> {
        let line = source.number();
        let resolved = substituter.expand_own(&source)?;
        let pipelines = shell::parse(&substituter.expand_configured(&resolved, &source)?);
        let pipelines =
            pipelines.map_err(|problem| Error::Malformed { line, message: format!("bad RUN line: {problem}") })?;
        let mut words = pipelines.iter().flat_map(|pipeline| &pipeline.commands).flat_map(Command::all_words);
        let problem = words.find_map(unknown_in).map(|name| Error::UnknownSubstitution { line, name: name.to_owned() });
        drop(words);
        self.lines.push(RunLine {
            source,
            resolved,
            access: Access::of(&pipelines),
            pipelines,
            problem,
            is_needed: false,
        });

        let line = self.lines.len() - 1;
        for (index, pipeline) in self.lines[line].pipelines.iter().enumerate() {
            let Some((last, piped)) = pipeline.commands.split_last() else { continue };
            let Some(filecheck) = FileCheck::of(last) else { continue };
            let producers = match (&filecheck.input, piped) {
                (Some(file), _) => self.writers_of(&file.text, index),
                (None, [cat, rest @ ..])
                    if cat.tool() == "cat" && cat.words.len() == 2 && cat.words[1].text.contains("%t") =>
                {
                    [&self.writers_of(&cat.words[1].text, index), rest].concat()
                }
                (None, _) => piped.to_vec(),
            };
            self.runs.push(Run { line, pipeline: index, producers, filecheck });
        }
        Ok(())
    }

    /// The latest pipeline that names `file`, before this one of the last line.
    fn writers_of(&self, file: &str, before: usize) -> Vec<Command> {
        let (last, earlier) = self.lines.split_last().expect("the line has been added");
        let mut pipelines = earlier.iter().flat_map(|line| &line.pipelines).chain(&last.pipelines[..before]).rev();
        let names_it =
            |command: &Command| command.tool() != "FileCheck" && command.all_words().any(|it| it.text.ends_with(file));
        let writers = pipelines.find_map(|it| Some(&it.commands[..=it.commands.iter().position(names_it)?]));
        let Some((writer, earlier)) = writers.and_then(<[Command]>::split_last) else { return Vec::new() };
        [earlier, &[writer.piping(file)]].concat()
    }

    fn mark_needed(&mut self) {
        self.runs.iter().for_each(|run| self.lines[run.line].is_needed = true);
        let last = self.runs.last().map_or(0, |run| run.line);
        // Any tool may have left a file in the working folder.
        let reads_stray =
            |run: &&Run| run.filecheck.input.as_ref().is_some_and(|file| !file.text.starts_with(['%', '/']));
        let last_stray = self.runs.iter().rfind(reads_stray).map_or(0, |run| run.line);
        self.lines[..last_stray].iter_mut().for_each(|line| line.access.is_unbounded = true);
        let is_unbounded = self.lines.iter().take(last).any(|line| line.access.is_unbounded);
        for index in (0..last).rev() {
            let (line, later) = self.lines[index..].split_first_mut().expect("the index is in range");
            line.is_needed |=
                !line.access.is_empty() && later.iter().any(|it| it.is_needed && it.access.reads_from(&line.access));
            line.is_needed |= is_unbounded && !line.access.is_empty();
        }
    }
}

impl Run {
    /// The last command that is not a filter of its text, such as `grep`: the one whose format FileCheck reads.
    pub fn tool(&self) -> Option<&Command> {
        const FILTERS: [&str; 7] = ["grep", "sed", "tee", "tr", "cat", "llvm-cxxfilt", "c++filt"];
        self.producers.iter().rfind(|command| !FILTERS.contains(&command.tool())).or(self.producers.last())
    }
}
