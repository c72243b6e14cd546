//! The processes run for one test, remembered so that none runs twice for the same answer.

use std::sync::Arc;

use rayon::prelude::*;

use super::request::{Request, Test};
use super::sensitivity::Sensitivity;
use crate::error::{Error, Result};
use crate::filecheck::Settings;
use crate::formats::{Kind, Memo};
use crate::lit::{Expectation, Plan};
use crate::options::Options;
use crate::run::{Executed, Matches, Output, Paths, Rejection, Runner, Start, Verifier, Workspace};
use crate::syntax::{Keyword, Language, Preamble, ScriptLine, Source, TestFile, script_of};

/// The RUN lines' outputs for one text.
pub struct Execution {
    pub text: Vec<u8>,
    pub plan: Plan,
    pub workspace: Workspace,
    /// For each of the plan's runs.
    pub outputs: Vec<Option<Result<Output>>>,
    /// For each of the plan's lines, what its tools wrote to stderr, if they were run and succeeded.
    pub stderr: Vec<String>,
    /// The index of each line that failed or could not be run, and why.
    pub failures: Vec<(usize, Error)>,
    /// Worked out only when another text asks.
    validity: std::sync::OnceLock<(Sensitivity, u64)>,
}

/// Runs a test's RUN lines, and FileCheck, for any text that the test might come to hold.
pub struct Tester<'a> {
    pub request: &'a Request<'a>,
    pub test: Test<'a>,
    /// As the command line or the first header says, before any RUN line has been looked at.
    pub kind: Kind,
    pub language: Language,
    pub verifier: Verifier,
    /// As lit does. Else only the lines that lead to FileCheck are run.
    pub runs_every_line: bool,
    clang_arguments: Vec<String>,
    has_header: bool,
    /// The first is for the user's own text, and stays.
    executions: Vec<Arc<Execution>>,
    /// The plan of the user's text, until it is carried out.
    planned: Option<Plan>,
    pub(super) memo: Memo,
}

impl Execution {
    pub fn output(&self, run: usize) -> Option<&Output> {
        self.outputs[run].as_ref()?.as_ref().ok()
    }
}

impl<'a> Tester<'a> {
    pub fn new(request: &'a Request<'a>, test: Test<'a>) -> Result<Self> {
        let preamble = Preamble::of(test.bytes);
        let kind = request.kind.or(Kind::of_test(&preamble)).unwrap_or_default();
        let mut options = Options::default().with(request.settings)?;
        let runs_clang = |kind: Kind| kind.option_names().any(|name| name == "clang-args");
        if let Some(header) = preamble.headers.iter().find(|header| Kind::of_header(header).is_some_and(runs_clang)) {
            options = options.with(&header.settings()?)?;
        }
        let is_upstreams = request.kind.or(Kind::of_test(&preamble)).is_some_and(|kind| kind.script_name().is_some());
        let usual = if is_upstreams { kind.about().language } else { Language::usual_for(test.bytes) };
        Ok(Self {
            request,
            test,
            kind,
            language: Language::of(test.path, Some(usual)).as_read_in(test.bytes),
            verifier: Verifier::default(),
            runs_every_line: false,
            clang_arguments: options.clang_args,
            has_header: !preamble.headers.is_empty(),
            executions: Vec::new(),
            planned: None,
            memo: Memo::default(),
        })
    }

    pub fn runner<'r>(&'r self, paths: &'r Paths) -> Runner<'r> {
        let Request { toolchain, timeout, .. } = *self.request;
        // Such a test may print an address, which differs only between cold starts.
        let may_vary = |known: &Arc<Execution>| matches!(known.validity.get(), Some((Sensitivity::EveryByte, _)));
        let start = if self.executions.iter().any(may_vary) { Start::Cold } else { Start::Warm };
        Runner { toolchain, paths, timeout, start, trace: self.test.trace, clang_arguments: &self.clang_arguments }
    }

    pub fn file_name(&self) -> std::borrow::Cow<'a, str> {
        self.test.path.file_name().unwrap_or_default().to_string_lossy()
    }

    /// What a run's FileCheck is told, with the paths filled in.
    pub fn filecheck_settings(&self, execution: &Execution, run: usize) -> Settings {
        let expand =
            |word| execution.workspace.paths.expand(word, self.request.toolchain).to_string_lossy().into_owned();
        let arguments: Vec<String> = execution.plan.runs[run].filecheck.command.arguments().map(expand).collect();
        Settings::of(arguments.iter().map(String::as_str))
    }

    /// The number of a run's RUN line in the user's own text.
    pub fn line_of(&self, run: usize) -> usize {
        self.executions[0].plan.number(run)
    }

    pub fn plan(&self, script: Vec<ScriptLine>) -> Result<Plan> {
        if !script.iter().any(|line| line.keyword == Keyword::Run) {
            return Err(Error::NoRunLine);
        }
        let plan = Plan::new(script, &self.test.config.lit, self.request.toolchain)?;
        Ok(if self.runs_every_line { plan.with_every_line() } else { plan })
    }

    /// That of the user's own text, once it has been run.
    pub(super) fn first_plan(&self) -> Option<&Plan> {
        self.executions.first().map(|execution| &execution.plan)
    }

    /// What lit's conditions say of the test, which is known without running it.
    pub fn expectation(&mut self, text: &[u8]) -> Result<Expectation> {
        if self.executions.is_empty() && self.planned.is_none() {
            self.planned = Some(self.plan(script_of(Source::new(text).text())?)?);
        }
        Ok(self.planned.as_ref().unwrap_or_else(|| &self.executions[0].plan).expectation.clone())
    }

    pub fn execution(&mut self, text: &[u8]) -> Result<Arc<Execution>> {
        if let Some(known) = self.executions.iter().find(|known| known.text == text) {
            return Ok(known.clone());
        }
        let plan = match self.planned.take() {
            Some(plan) => plan,
            None => {
                let source = Source::new(text);
                let file = source.parse(self.language);
                let script = file.script()?;
                match self.executions.iter().find(|known| self.holds_for(known, &file, &script)) {
                    Some(known) => return Ok(known.clone()),
                    None => self.plan(script)?,
                }
            }
        };
        let workspace = self.workspace(text)?;
        let may_be_current = self.executions.is_empty() && self.has_header;
        let mut verifier = std::mem::take(&mut self.verifier);
        let runner = self.runner(&workspace.paths);
        let Executed { mut outputs, lines } =
            match may_be_current && self.request.has_idle_cores && self.request.verifies {
                true => verifier.execute_alongside(runner, &plan, text, self.test.config.lit.allows_unused_prefixes),
                false => runner.execute(&plan),
            };
        self.verifier = verifier;
        for output in outputs.iter_mut().flatten() {
            if let (Err(Error::Tool { line, .. }), Some(own)) = (output, self.executions.first()) {
                // The user has not seen this text.
                let mut pairs = plan.lines.iter().zip(&own.plan.lines);
                *line = pairs.find(|(it, _)| it.source.number() == *line).map_or(*line, |(_, own)| own.source.number());
            }
        }
        let failures = lines
            .iter()
            .enumerate()
            .filter_map(|(index, line)| Some((index, line.as_ref()?.as_ref().err()?.clone())))
            .collect();
        let stderr = lines.into_iter().map(|line| line.and_then(Result::ok).unwrap_or_default()).collect();
        let execution = Arc::new(Execution {
            text: text.to_vec(),
            plan,
            workspace,
            outputs,
            stderr,
            failures,
            validity: Default::default(),
        });
        // A search for repairs may try many texts, each with outputs of its own.
        const KEPT: usize = 4;
        if self.executions.len() == KEPT {
            self.executions.remove(1);
        }
        self.executions.push(execution.clone());
        Ok(execution)
    }

    /// Replaces the outputs for `text` with those of a fresh run, and tells whether they differ.
    pub fn execute_again(&mut self, text: &[u8]) -> Result<bool> {
        let known = self.execution(text)?;
        let (plan, workspace) = (self.plan(script_of(Source::new(&known.text).text())?)?, self.workspace(&known.text)?);
        let outputs = Runner { start: Start::Cold, ..self.runner(&workspace.paths) }.execute(&plan).outputs;
        let mut errors = outputs.iter().flatten().filter_map(|output| output.as_ref().err());
        if let Some(error) = errors.find(|error| matches!(error, Error::Tool { .. })) {
            return Err(error.clone());
        }
        let fresh = Execution {
            text: known.text.clone(),
            plan,
            workspace,
            outputs,
            stderr: known.stderr.clone(),
            failures: known.failures.clone(),
            validity: known.validity.clone(),
        };
        let differs = (0..fresh.outputs.len())
            .any(|run| fresh.output(run).map(|it| &it[..]) != known.output(run).map(|it| &it[..]));
        let position = self.executions.iter().position(|it| Arc::ptr_eq(it, &known)).expect("it was just asked for");
        self.executions[position] = Arc::new(fresh);
        Ok(differs)
    }

    pub(super) fn workspace(&self, text: &[u8]) -> Result<Workspace> {
        Workspace::new(self.test.path, Some(text).filter(|text| !self.test.is_on_disk || *text != self.test.bytes))
    }

    fn holds_for(&self, known: &Execution, file: &TestFile, script: &[ScriptLine]) -> bool {
        let &(sensitivity, fingerprint) = known.validity.get_or_init(|| {
            let source = Source::new(&known.text);
            let own = source.parse(self.language);
            let outputs: Vec<&Output> = (0..known.outputs.len()).filter_map(|run| known.output(run)).collect();
            let sensitivity = Sensitivity::of(&own, &self.file_name(), &known.plan, &outputs);
            (sensitivity, sensitivity.fingerprint(&own, &own.script().unwrap_or_default()))
        });
        sensitivity.fingerprint(file, script) == fingerprint
    }

    /// Gives FileCheck the outputs for `text`, or that of `only` one run, and the checks in `checks`. Where those are
    /// not all of the text's, a prefix need not have any.
    pub fn rejections(&mut self, text: &[u8], checks: &[u8], only: Option<usize>) -> Result<Vec<Rejection>> {
        let execution = self.execution(text)?;
        let (paths, _copy) = self.paths_for_checks(&execution, checks)?;
        let runs = (0..execution.outputs.len()).filter(|run| only.is_none_or(|only| only == *run));
        let outputs: Vec<(usize, &Output)> = runs.filter_map(|run| Some((run, execution.output(run)?))).collect();
        let allows_unused_prefixes = checks != text || self.test.config.lit.allows_unused_prefixes;

        let mut verifier = std::mem::take(&mut self.verifier);
        let rejections =
            verifier.rejections((self.runner(&paths), &execution.plan), checks, &outputs, allows_unused_prefixes);
        self.verifier = verifier;
        Ok(rejections?.into_iter().map(|rejection| self.about_the_test(rejection)).collect())
    }

    /// For each run that has an output and reads the test, where the checks in `checks` match in it.
    pub fn matches(&self, execution: &Execution, checks: &[u8]) -> Result<Vec<Option<Arc<Matches>>>> {
        let ((paths, _copy), plan) = (self.paths_for_checks(execution, checks)?, &execution.plan);
        let (verifier, runner) = (&self.verifier, self.runner(&paths));
        let matches = plan.runs.par_iter().enumerate().map(|(index, run)| {
            let output = execution.output(index).filter(|_| run.filecheck.checks_the_test());
            output.map(|output| verifier.matches((runner, plan), checks, index, output)).transpose()
        });
        matches.collect()
    }

    /// The execution's paths with `%s` holding `checks`, and the folder of the copy that this may take.
    fn paths_for_checks(&self, execution: &Execution, checks: &[u8]) -> Result<(Paths, Option<Workspace>)> {
        let copy = (execution.text != checks).then(|| self.workspace(checks)).transpose()?;
        let source = copy.as_ref().unwrap_or(&execution.workspace).paths.source.clone();
        Ok((Paths { source, ..execution.workspace.paths.clone() }, copy))
    }

    /// FileCheck names the copy that it read, which is gone by the time that anyone reads its message.
    pub(super) fn about_the_test(&self, mut rejection: Rejection) -> Rejection {
        let copy =
            format!("'?/[^ \n]*/utc-[0-9A-Za-z]+/test/(?:elsewhere/[^\n:]*?)?{}'?", regex::escape(&self.file_name()));
        let copy = regex::Regex::new(&copy).expect("the file name is escaped");
        let test = self.test.path.to_string_lossy();
        for text in [&mut rejection.failure.stderr, &mut rejection.failure.command] {
            *text = copy.replace_all(text, regex::NoExpand(&test)).into_owned();
        }
        rejection
    }
}
