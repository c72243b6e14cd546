//! Many tests on one pool of threads. Writing, checking and diffing compute the same bytes; the mode comes last.

use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::arguments::{Common, Generation};
use super::files;
use super::schedule::work_order;
use super::select::{Candidate, Origin};
use super::task::{Mode, Task};
use crate::commands;
use crate::config::{Configs, Suite};
use crate::engine::{Outcome, Request, Test};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::release::Release;
use crate::report::{Medium, Report, Reporter, State, Status, Summary};
use crate::run::{self, Toolchain, ToolchainRequest, WarmStarts};

pub struct Batch {
    pub common: Common,
    pub task: Task,
    pub mode: Mode,
}

/// What every test of a batch is run with.
struct Surroundings {
    toolchain: Toolchain,
    configs: Configs,
    /// The folder that the first test's `utc.toml` names, if the choice was left to it.
    configured_folder: Option<Option<PathBuf>>,
}

impl Batch {
    pub fn run(self, candidates: Vec<Candidate>) -> Result<Status> {
        if self.mode == Mode::Diff && self.common.output.format == Medium::Github {
            return Err(Error::Usage("--diff and --format github would both write to stdout".into()));
        }
        let is_for_hook = candidates.first().is_some_and(|candidate| matches!(candidate.origin, Origin::Staged(_)));
        let summary = Summary::new(self.task.command(), is_for_hook, !self.common.tools.no_verify);
        let reporter = Mutex::new(Reporter::new(&self.common.output, summary, candidates.iter().map(|it| it.size)));
        let Some(first) = candidates.first() else { return reporter.into_inner().unwrap().finish(None) };
        let surroundings = self.surroundings(&files::located(&first.path)?)?;
        let jobs = self.common.tools.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
        let no_generation = Generation::default();
        let (generation, settings) = match &self.task {
            Task::Update(generation, settings) => (generation, settings.as_slice()),
            _ => (&no_generation, &[][..]),
        };
        let request = Request {
            toolchain: &surroundings.toolchain,
            release: self.common.tools.llvm_release.map(Release::nearest),
            settings,
            set: &generation.set.concat(),
            unset: &generation.unset,
            only: &generation.only,
            minimal: (generation.minimal || generation.no_minimal).then_some(generation.minimal),
            is_script: generation.as_script,
            kind: generation.kind,
            force_update: generation.force_update,
            split_prefixes: generation.split_prefixes,
            allow_gaps: generation.allow_gaps,
            verifies: !self.common.tools.no_verify,
            timeout: Duration::from_secs(self.common.tools.timeout),
            has_idle_cores: candidates.len() < jobs,
        };

        let _servers = (!self.common.tools.no_warm_start).then(|| WarmStarts::enable(candidates.len()));
        let failed_to_start = |error: &dyn std::error::Error| Error::Usage(format!("cannot start: {error}"));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(8 << 20).use_current_thread();
        pool.build_global().map_err(|error| failed_to_start(&error))?;
        if !matches!(self.task, Task::BodyShell) {
            ctrlc::set_handler(run::interrupt).map_err(|error| failed_to_start(&error))?;
        }
        let (order, next) = (work_order(&candidates, jobs), AtomicUsize::new(0));
        let work = |_: rayon::BroadcastContext| {
            while let Some(&index) = order.get(next.fetch_add(1, Ordering::Relaxed)).filter(|_| !run::is_interrupted())
            {
                let report = self.report_on(&candidates[index], &request, &surroundings);
                reporter.lock().unwrap().add(index, report);
            }
        };
        // A panic is reported as its test's error.
        std::panic::set_hook(Box::new(|_| {}));
        std::thread::scope(|scope| {
            // The toolchain's version is wanted only once the first compiler has finished.
            scope.spawn(|| surroundings.toolchain.major());
            // Each thread takes whole tests until none is left, and then helps with the RUN lines of the others.
            rayon::broadcast(work);
        });
        reporter.into_inner().unwrap().finish(Some(&surroundings.toolchain))
    }

    fn surroundings(&self, first_test: &Path) -> Result<Surroundings> {
        let tools = &self.common.tools;
        let config = Configs::default().of(first_test.parent().unwrap_or(first_test))?;
        let given = |value: &Option<String>| value.as_ref().filter(|text| !text.is_empty()).map(PathBuf::from);
        let settings = if let Task::Update(_, settings) = &self.task { settings.as_slice() } else { &[] };
        let tool = Options::default().with(settings)?.tool;
        let tool =
            tool.as_deref().unwrap_or_else(|| crate::lit::tool_name(tools.tool_binary.as_deref().unwrap_or_default()));
        let binaries = [
            ("opt", &tools.opt_binary),
            (tool, &tools.tool_binary),
            ("clang", &tools.clang),
            ("llc", &tools.llc_binary),
            ("llvm-mc", &tools.llvm_mc_binary),
            ("llvm-mca", &tools.llvm_mca_binary),
            ("llubi", &tools.llubi_binary),
        ];
        let from_environment = std::env::var_os("UTC_LLVM_BIN").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let has_tools =
            |build: &&PathBuf| ["opt", "llc", "clang"].iter().any(|tool| build.join("bin").join(tool).is_file());
        let named = given(&tools.llvm_bin)
            .or(tools.build_dir.as_ref().filter(has_tools).map(|build| build.join("bin")))
            .or(from_environment);
        let build = tools.build_dir.as_ref().or(config.build_dir.as_ref());
        let build = build.map(|build| build.canonicalize().map_err(Error::io("read", build))).transpose()?;
        let on_path =
            tools.path.iter().flat_map(std::env::split_paths).filter_map(|folder| std::path::absolute(folder).ok());
        let request = ToolchainRequest {
            binaries: binaries
                .into_iter()
                .filter_map(|(name, binary)| Some((name.to_owned(), given(binary)?)))
                .collect(),
            folder: named.clone().or(config.llvm_bin.clone()),
            extra_folders: on_path.chain(build.iter().map(|build| build.join("bin"))).collect(),
            near: first_test.to_owned(),
            timeout: Some(Duration::from_secs(tools.timeout)),
        };
        let toolchain = Toolchain::locate(&request)?;
        let suites = build.map(|build| Suite::all_in(&build, &toolchain)).transpose()?.unwrap_or_default();
        let configured_folder = (named.is_none() && request.binaries.is_empty()).then(|| config.llvm_bin.clone());
        Ok(Surroundings { toolchain, configs: Configs::with_suites(suites), configured_folder })
    }

    fn report_on(&self, candidate: &Candidate, request: &Request, surroundings: &Surroundings) -> Report {
        let mut report = Report::new(candidate.path.clone());
        let commands = Mutex::new(Vec::new());
        let trace = |command| commands.lock().unwrap().push(command);
        let mut bytes = Vec::new();
        let result = std::panic::catch_unwind(AssertUnwindSafe(|| {
            let path = files::located(&candidate.path)?;
            let config = surroundings.configs.of(path.parent().unwrap_or(&path))?;
            if let Some(reason) = reason_to_pass_over(candidate, config.excludes(&path)) {
                return Ok(State::Skipped(reason.into()));
            } else if config.llvm_bin.is_some()
                && surroundings.configured_folder.as_ref().is_some_and(|first| *first != config.llvm_bin)
            {
                return Err(Error::Toolchain(
                    "its utc.toml names another toolchain than the first test's; update it in a run of its own".into(),
                ));
            }
            let is_on_disk;
            (bytes, is_on_disk) = match &candidate.origin {
                Origin::Staged(staged) => (staged.clone(), files::read(&path).is_ok_and(|on_disk| on_disk == *staged)),
                _ => (files::read(&candidate.path)?, true),
            };
            let trace = self.common.output.verbose.then_some(&trace as &(dyn Fn(String) + Sync));
            self.process(Test { path: &path, bytes: &bytes, is_on_disk, config: &config, trace }, request, &mut report)
        }));
        let message = |panic: Box<dyn std::any::Any + Send>| {
            panic
                .downcast_ref::<String>()
                .cloned()
                .or(panic.downcast_ref::<&str>().map(ToString::to_string))
                .unwrap_or_default()
        };
        report.state = match result.unwrap_or_else(|panic| Err(Error::Panic(message(panic)))) {
            Ok(state) => state,
            Err(
                error @ (Error::NoRunLine
                | Error::NothingToGenerate
                | Error::NoSuchFunction(_)
                | Error::UnknownScript { .. }),
            ) if candidate.origin != Origin::Named => State::Skipped(error.to_string()),
            Err(error) => State::Refused(error),
        };
        report.quote_line_from(&bytes);
        Report { commands: commands.into_inner().unwrap_or_default(), ..report }
    }

    fn process(&self, test: Test, request: &Request, report: &mut Report) -> Result<State> {
        let outcome = match self.task {
            Task::Update(..) => commands::update(request, test),
            Task::Tidy(tidying) => commands::tidy(request, test, tidying),
            Task::Body => commands::regenerate_body(request, test),
            Task::BodyShell => commands::open_body_shell(request, test),
        };
        let proposal = match outcome? {
            Outcome::Skipped(reason) => return Ok(State::Skipped(reason)),
            Outcome::Done(approved) => approved.into_proposal(),
        };
        let is_current = proposal.bytes == test.bytes;
        if !is_current && self.mode == Mode::Write {
            files::replace(test.path, test.bytes, &proposal.bytes)?;
        }
        (report.notes, report.hand_written_failure) = (proposal.notes, proposal.hand_written_failure);
        if is_current {
            return Ok(State::UpToDate);
        }
        report.review = *proposal.review.unwrap_or_default();
        report.patch =
            (self.mode == Mode::Diff).then(|| crate::report::patch(&report.path, test.bytes, &proposal.bytes));
        Ok(if self.mode == Mode::Write { State::Updated } else { State::Stale })
    }
}

fn reason_to_pass_over(candidate: &Candidate, is_excluded: bool) -> Option<&'static str> {
    match candidate.origin {
        Origin::HandWrittenFailure if candidate.path.is_file() => {
            Some("it failed in lit, but its checks are hand-written")
        }
        Origin::HandWrittenFailure => Some("it failed in lit, but no suite here has it; name the folder of its suite"),
        Origin::Found | Origin::Staged(_) if is_excluded => Some("utc.toml excludes it"),
        _ => None,
    }
}
