//! Many tests on one pool of threads. Writing, checking and diffing compute the same bytes; the mode comes last.

use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::arguments::{Common, Generation};
use super::asking::ask_and_write;
use super::files;
use super::mending::{Held, update_and_mend};
use super::schedule::work_order;
use super::select::{Candidate, Origin};
use super::task::{Mode, Task};
use super::wishes::wishes;
use crate::commands;
use crate::config::{Surroundings, Wishes, surroundings_of};
use crate::engine::{Note, Outcome, Request, Test};
use crate::error::{Error, Result};
use crate::mending::Evidence;
use crate::release::Release;
use crate::report::{Advice, GivenOptions, Medium, Pending, Report, Reporter, State, Status, Summary};
use crate::run::{self, Toolchain, WarmStarts};

pub struct Batch {
    pub common: Common,
    pub task: Task,
    pub mode: Mode,
    pub options: GivenOptions,
}

impl Batch {
    pub fn run(self, candidates: Vec<Candidate>) -> Result<Status> {
        if self.mode == Mode::Diff && self.common.output.format == Medium::Github {
            return Err(Error::Usage("--diff and --format github would both write to stdout".into()));
        }
        let is_for_hook = candidates.first().is_some_and(|candidate| matches!(candidate.origin, Origin::Staged(_)));
        let advice = Advice { command: self.task.command(), options: self.options.clone() };
        let summary = Summary::new(advice, is_for_hook, !self.common.tools.no_verify);
        let reporter = Mutex::new(Reporter::new(&self.common.output, summary, candidates.iter().map(|it| it.size)));
        if candidates.is_empty() {
            return reporter.into_inner().unwrap().finish(None);
        }
        let jobs = self.common.tools.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
        let no_generation = Generation::default();
        let (generation, settings) = (self.task.generation().unwrap_or(&no_generation), self.task.settings());
        let failed_to_start = |error: &dyn std::error::Error| Error::Usage(format!("cannot start: {error}"));
        if !matches!(self.task, Task::BodyShell) {
            ctrlc::set_handler(run::interrupt).map_err(|error| failed_to_start(&error))?;
        }
        let tests = match located_tests(&candidates, &wishes(&self.common, settings)?) {
            _ if run::is_interrupted() => return reporter.into_inner().unwrap().finish(None),
            tests => tests?,
        };
        let toolchain = tests.iter().flatten().next().map(|(_, it)| &*it.toolchain);
        let (set, no_evidence) = (generation.set.concat(), Evidence::default());
        let request = |toolchain| Request {
            toolchain,
            release: self.common.tools.llvm_release.map(Release::nearest),
            settings,
            set: &set,
            unset: &generation.unset,
            only: &generation.only,
            minimal: (generation.minimal || generation.no_minimal).then_some(generation.minimal),
            is_script: generation.as_script,
            kind: generation.kind,
            force_update: generation.force_update,
            split_prefixes: generation.split_prefixes,
            allow_gaps: generation.allow_gaps,
            allow_drops: generation.allow_drops,
            evidence: &no_evidence,
            verifies: !self.common.tools.no_verify,
            timeout: Duration::from_secs(self.common.tools.timeout),
            has_idle_cores: candidates.len() < jobs,
        };

        let _servers = (!self.common.tools.no_warm_start).then(|| WarmStarts::enable(candidates.len()));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(8 << 20).use_current_thread();
        pool.build_global().map_err(|error| failed_to_start(&error))?;
        let report = |index: usize, evidence: &Evidence| match &tests[index] {
            Ok((path, own)) => {
                self.report_on(&candidates[index], path, own, &Request { evidence, ..request(&own.toolchain) })
            }
            Err(error) => {
                Report { state: State::Refused(error.clone()), ..Report::new(candidates[index].path.clone()) }
            }
        };
        let (order, next, held) = (work_order(&candidates, jobs), AtomicUsize::new(0), Mutex::new(Held::default()));
        let work = |_: rayon::BroadcastContext| {
            while let Some(&index) = order.get(next.fetch_add(1, Ordering::Relaxed)).filter(|_| !run::is_interrupted())
            {
                let report = report(index, &no_evidence);
                let ready = held.lock().unwrap().unless_held(index, report, self.mode);
                ready.into_iter().for_each(|report| reporter.lock().unwrap().add(index, report));
            }
        };
        // A panic is reported as its test's error.
        std::panic::set_hook(Box::new(|_| {}));
        std::thread::scope(|scope| {
            // The toolchain's version is wanted only once the first compiler has finished.
            scope.spawn(|| toolchain.map(Toolchain::major));
            // Each thread takes whole tests until none is left, and then helps with the RUN lines of the others.
            rayon::broadcast(work);
        });
        let mut reporter = reporter.into_inner().unwrap();
        ask_and_write(held.into_inner().unwrap().tried_again(report), &mut reporter);
        reporter.finish(toolchain)
    }

    fn report_on(&self, candidate: &Candidate, path: &Path, surroundings: &Surroundings, request: &Request) -> Report {
        let mut report = Report::new(candidate.path.clone());
        let commands = Mutex::new(Vec::new());
        let trace = |command| commands.lock().unwrap().push(command);
        let mut bytes = Vec::new();
        let result = std::panic::catch_unwind(AssertUnwindSafe(|| {
            let config = &surroundings.config;
            if let Some(reason) = reason_to_pass_over(candidate, config.excludes(path)) {
                return Ok(State::Skipped(reason.into()));
            }
            let is_on_disk;
            (bytes, is_on_disk) = match &candidate.origin {
                Origin::Staged(staged) => (staged.clone(), files::read(path).is_ok_and(|on_disk| on_disk == *staged)),
                _ => (files::read(&candidate.path)?, true),
            };
            let trace = self.common.output.verbose.then_some(&trace as &(dyn Fn(String) + Sync));
            self.process(Test { path, bytes: &bytes, is_on_disk, config, trace }, request, &mut report)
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
            Err(error)
                if candidate.origin != Origin::Named
                    && (error.is_nothing_to_generate()
                        || matches!(
                            error,
                            Error::NoRunLine | Error::NoSuchFunction(_) | Error::UnknownScript { .. }
                        )) =>
            {
                State::Skipped(error.to_string())
            }
            Err(error) => State::Refused(error),
        };
        report.notes.extend(surroundings.warning.clone().map(Note::Surroundings));
        report.quote_line_from(&bytes);
        Report { commands: commands.into_inner().unwrap_or_default(), ..report }
    }

    fn process(&self, test: Test, request: &Request, report: &mut Report) -> Result<State> {
        let outcome = match self.task {
            Task::Update(..) => commands::update(request, test),
            Task::UpdateAndMend(..) => update_and_mend(request, test),
            Task::Mend(_) => commands::mend(request, test),
            Task::Tidy(tidying) => commands::tidy(request, test, tidying),
            Task::Body => commands::regenerate_body(request, test),
            Task::BodyShell => commands::open_body_shell(request, test),
            Task::Run => commands::run(request, test),
        };
        let proposal = match outcome? {
            Outcome::Skipped(reason) => return Ok(State::Skipped(reason)),
            Outcome::Done(approved) => approved.into_proposal(),
        };
        let is_current = proposal.bytes == test.bytes;
        let is_written = !is_current && self.mode == Mode::Write;
        let links = if is_written { files::replace(test.path, test.bytes, &proposal.bytes)? } else { 0 };
        (report.notes, report.hand_written_failure) = (proposal.notes, proposal.hand_written_failure);
        report.notes.extend((links > 0).then_some(Note::BrokeHardLinks(links)));
        if is_current {
            return Ok(State::UpToDate);
        }
        report.review = *proposal.review.unwrap_or_default();
        report.first_change = Some(crate::report::first_change(test.bytes, &proposal.bytes));
        (report.edits, report.evidence) = (proposal.edits, proposal.evidence);
        report.pending = (self.mode == Mode::Ask).then(|| Pending {
            path: test.path.into(),
            old: test.bytes.into(),
            new: proposal.bytes.clone(),
        });
        report.patch =
            (self.mode == Mode::Diff).then(|| crate::report::patch(&report.path, test.bytes, &proposal.bytes));
        Ok(if self.mode == Mode::Write { State::Updated } else { State::Stale })
    }
}

/// Each candidate's absolute path and surroundings. Of the tests that share a warning, only the first has it.
fn located_tests(candidates: &[Candidate], wishes: &Wishes) -> Result<Vec<Result<(PathBuf, Surroundings)>>> {
    let paths: Vec<PathBuf> = candidates.iter().map(|it| files::located(&it.path)).collect::<Result<_>>()?;
    let mut all = surroundings_of(&paths, wishes)?;
    let mut warnings = std::collections::BTreeSet::new();
    all.iter_mut().flatten().for_each(|it| it.warning = it.warning.take().filter(|it| warnings.insert(it.clone())));
    match &all[0] {
        // One that every test would have is said once.
        Err(error) if all.iter().all(|it| it.as_ref().is_err_and(|it| it.to_string() == error.to_string())) => {
            Err(error.clone())
        }
        _ => Ok(paths.into_iter().zip(all).map(|(path, surroundings)| Ok((path, surroundings?))).collect()),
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
