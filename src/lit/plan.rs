//! A test's script, expanded and parsed: what must run, in what order, and what FileCheck is given.

use std::path::PathBuf;

use super::command::{Command, Shell, When, Word};
use super::condition::Features;
use super::expectation::{Expectation, conditions};
use super::invocation::FileCheck;
use super::line::RunLine;
use super::settings::{Settings, Targets};
use super::substitute::Substituter;
use crate::error::{Error, Result};
use crate::syntax::{Keyword, ScriptLine};

pub struct Plan {
    pub expectation: Expectation,
    /// Conditions that could not be evaluated, and were taken as met.
    pub assumed: Vec<String>,
    pub lines: Vec<RunLine>,
    pub runs: Vec<Run>,
    /// Any command of a pipe can fail it, and not only the last.
    pub pipefail: bool,
    /// Where lit would start the commands.
    pub lit_folder: Option<PathBuf>,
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
        check_retries(&script)?;
        let features = Features { settings, targets };
        let required = conditions(&script, Keyword::Requires, &|name| features.has(name))?;
        let asks_for_bash = settings.suite.is_none() && required.iter().any(|(condition, _)| *condition == "shell");
        let mut plan = Self {
            expectation: Expectation::of(&script, &features)?,
            assumed: required.iter().filter(|(_, truth)| truth.is_none()).map(|(it, _)| it.to_string()).collect(),
            lines: Vec::new(),
            runs: Vec::new(),
            pipefail: settings.suite.as_ref().is_none_or(|suite| suite.pipefail),
            lit_folder: settings.lit_folder.clone(),
        };
        match plan.add_script(script, &features, if asks_for_bash { Shell::Bash } else { settings.shell }) {
            // lit does not read the RUN lines of a test that it rules out.
            Err(error) if !matches!(plan.expectation, Expectation::Unsupported(_)) => Err(error),
            _ => Ok(plan),
        }
    }

    /// Makes the plan that of lit itself, which also runs the lines that lead to no FileCheck.
    pub fn with_every_line(mut self) -> Self {
        self.need(|_| true);
        self
    }

    /// Also needs the lines with these indices, and whatever they may read.
    pub fn need(&mut self, is_wanted: impl Fn(usize) -> bool) {
        self.lines.iter_mut().enumerate().for_each(|(index, line)| line.is_needed |= is_wanted(index));
        let last = self.lines.iter().rposition(|line| line.is_needed).unwrap_or(0);
        // Any tool may have left a file in the working folder.
        let last_stray = self.lines.iter().rposition(|line| line.is_needed && line.access.reads_stray).unwrap_or(0);
        self.lines[..last_stray].iter_mut().for_each(|line| line.access.is_unbounded = true);
        let is_unbounded = self.lines.iter().take(last).any(|line| line.access.is_unbounded);
        for index in (0..last).rev() {
            let (line, later) = self.lines[index..].split_first_mut().expect("the index is in range");
            line.is_needed |= !line.access.is_empty()
                && (is_unbounded || later.iter().any(|it| it.is_needed && it.access.reads_from(&line.access)));
        }
    }

    /// The number of the RUN line of a run, from 1.
    pub fn number(&self, run: usize) -> usize {
        self.lines[self.runs[run].line].source.number()
    }

    /// The run that a pipeline ends in.
    pub fn run_at(&self, line: usize, pipeline: usize) -> Option<&Run> {
        self.runs.binary_search_by_key(&(line, pipeline), |run| (run.line, run.pipeline)).ok().map(|it| &self.runs[it])
    }

    /// Every command that is run, the FileCheck of each run aside.
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.lines.iter().enumerate().filter(|(_, line)| line.is_needed).flat_map(move |(line, own)| {
            own.pipelines.iter().enumerate().flat_map(move |(index, pipeline)| {
                &pipeline.commands[..pipeline.commands.len() - usize::from(self.run_at(line, index).is_some())]
            })
        })
    }

    /// Whether FileCheck is also started where it is no run, such as before `||` or inside bash's `if`.
    pub fn has_inline_filecheck(&self) -> bool {
        self.commands().any(starts_filecheck)
    }

    /// A line that changes the folder or the environment makes the whole script run in order.
    pub fn is_sequential(&self) -> bool {
        self.lines.iter().any(|line| line.is_needed && line.access.is_unbounded)
    }

    fn add_script(&mut self, script: Vec<ScriptLine>, features: &Features, shell: Shell) -> Result<()> {
        let mut substituter = Substituter::new(features);
        let mut options = features.settings.filecheck_options.clone();
        let first = script.first().map_or(0, |line| line.lines[0]);
        let preamble = features.settings.suite.iter().flat_map(|suite| &suite.preamble).map(|text| ScriptLine {
            keyword: Keyword::Run,
            lines: vec![first],
            continuations: Vec::new(),
            text: text.clone(),
            starts_comment: false,
        });
        for line in preamble.chain(script) {
            match line.keyword {
                Keyword::Define | Keyword::Redefine => substituter.define(&line)?,
                Keyword::Run => {
                    let mut line = RunLine::new(line, &substituter, features, shell)?;
                    line.access.reads_stray |= line.access.reads_unknown(self.lines.iter().map(|it| &it.access));
                    self.lines.push(line);
                    self.add_runs(&mut options)?;
                }
                _ => {}
            }
        }
        for line in &mut self.lines {
            let checks = line.commands().any(starts_filecheck);
            line.is_needed = checks;
        }
        self.need(|_| false);
        self.weigh_doubts()
    }

    /// `options` is `FILECHECK_OPTS`, which the line may change.
    fn add_runs(&mut self, options: &mut String) -> Result<()> {
        let line = self.lines.len() - 1;
        let RunLine { pipelines, source, .. } = &self.lines[line];
        for (index, pipeline) in pipelines.iter().enumerate() {
            let Some((last, piped)) = pipeline.commands.split_last() else { continue };
            if matches!(last.name(), "export" | "unset") {
                super::invocation::change_options(options, &last.words[1..], last.name() == "unset");
            }
            // Where the verdict chooses what runs next, FileCheck is run like any other command.
            let has_fallback = pipelines[index + 1..].iter().any(|later| later.when == When::AfterFailure);
            let filecheck = FileCheck::of(last, options).filter(|_| !has_fallback);
            let Some(filecheck) = filecheck else { continue };
            if let Some(message) = filecheck.misuse.clone() {
                return Err(Error::Malformed { line: source.number(), message });
            }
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

    /// A line that may or may not run is run, where that changes nothing for the others. The result then holds either way.
    fn weigh_doubts(&mut self) -> Result<()> {
        for (index, line) in self.lines.iter().enumerate().filter(|(_, line)| line.is_needed) {
            let Some(doubt) = &line.doubt else { continue };
            let reads_it = |later: &RunLine| {
                let has_same_doubt = later.doubt.as_ref().is_some_and(|it| it.condition == doubt.condition);
                later.is_needed
                    && !has_same_doubt
                    && (line.access.is_unbounded || later.access.reads_from(&line.access))
            };
            if !doubt.is_all_or_nothing
                || (line.access.writes_anything() && self.lines[index + 1..].iter().any(reads_it))
            {
                return Err(Error::UnknownCondition { line: line.source.number(), condition: doubt.condition.clone() });
            }
            self.assumed.extend((!self.assumed.contains(&doubt.condition)).then(|| doubt.condition.clone()));
        }
        Ok(())
    }
}

/// No test is tried again, but lit does not run one at all unless it can read this.
fn check_retries(script: &[ScriptLine]) -> Result<()> {
    let lines = script.iter().filter(|line| line.keyword == Keyword::AllowRetries);
    let counts = lines.flat_map(|line| line.text.split(',').map(move |count| (line.number(), count.trim())));
    let mut counts = counts.filter(|(_, count)| !count.is_empty()).enumerate();
    match counts.find(|(earlier, (_, count))| *earlier > 0 || count.parse::<i64>().is_err()) {
        Some((_, (line, _))) => Err(Error::Malformed {
            line,
            message: "lit takes one number after `ALLOW_RETRIES:`, once in a test".into(),
        }),
        None => Ok(()),
    }
}

fn starts_filecheck(command: &Command) -> bool {
    let names_it = |word: &Word| (word.needs_bash || command.tool().ends_with("sh")) && word.text.contains("FileCheck");
    command.tool() == "FileCheck" || command.words.iter().any(names_it)
}

impl Run {
    /// The last command that is not a filter of its text, such as `grep`: the one whose format FileCheck reads.
    pub fn tool(&self) -> Option<&Command> {
        const FILTERS: [&str; 7] = ["grep", "sed", "tee", "tr", "cat", "llvm-cxxfilt", "c++filt"];
        self.producers.iter().rfind(|command| !FILTERS.contains(&command.tool())).or(self.producers.last())
    }
}
