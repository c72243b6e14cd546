//! Sorts a test's RUN lines into groups: one for each kind of check that it gets. Nearly every test has one.

use std::sync::Arc;

use super::own_kinds::spared_runs;
use super::tester::{Execution, Tester};
use crate::error::{Error, Result};
use crate::formats::{Candidate, Kind};
use crate::generate::{Member, Repair, Repairs, is_bitcode};
use crate::lit::Expect;
use crate::options::{Options, Setting, Timeline};
use crate::syntax::{Header, Preamble, TestFile};

pub struct Group<'a> {
    pub kind: Kind,
    pub header: HeaderOf,
    /// What the command line and the header say.
    pub options: Options,
    header_settings: Vec<Setting>,
    pub members: Vec<Member<'a>>,
}

pub enum HeaderOf {
    Existing(Header),
    New,
    /// A group for adopted RUN lines has none, so that upstream's scripts leave the test as it is.
    None,
}

impl Group<'_> {
    /// Upstream's scripts cannot write its checks, so they stand under a header that those scripts skip.
    pub fn has_own_header(&self) -> bool {
        self.kind.script_name().is_none() || self.options.are_beyond_upstream()
    }

    pub fn timeline(&self, file: &TestFile) -> Result<Timeline> {
        let mut changes = file.option_changes()?;
        changes.iter_mut().for_each(|(_, settings)| settings.retain(|setting| self.kind.takes(setting)));
        Timeline::new(self.options.clone(), &self.header_settings, &changes)
    }
}

pub struct Sorter<'a> {
    pub tester: &'a Tester<'a>,
    pub execution: &'a Execution,
    pub file: &'a TestFile<'a>,
    /// For each run that has an output.
    candidates: Vec<Option<Candidate<'a>>>,
    /// For each run, the kind of test that it would make by itself.
    pub kinds: Vec<Option<Kind>>,
    /// Runs that upstream takes up only to drop their checks.
    pub left_alone: &'a [usize],
    /// Runs that a kind of our own takes only if it is asked to.
    spared: Vec<usize>,
}

impl<'a> Sorter<'a> {
    pub fn new(
        tester: &'a Tester<'a>,
        execution: &'a Execution,
        (file, file_name): (&'a TestFile<'a>, &'a str),
        outputs: &[Option<&'a str>],
        left_alone: &'a [usize],
    ) -> Self {
        let (release, targets) = (tester.request.release(), tester.request.toolchain);
        let candidates = execution.plan.runs.iter().zip(outputs).map(|(run, &output)| {
            let tool = run.tool().map_or("", |command| command.tool());
            let like = tester.test.config.tools.get(tool).filter(|_| Kind::all().all(|it| it.about().tool != tool));
            let tool = like.copied().unwrap_or(tool);
            Some(Candidate { run, tool, output: output?, file, file_name, release, targets, looks: Default::default() })
        });
        let candidates: Vec<_> = candidates.collect();
        let mut kinds: Vec<_> = candidates.iter().map(|candidate| Kind::of_run(candidate.as_ref()?)).collect();
        let spared = spared_runs(&execution.plan, &kinds, file);
        spared.iter().for_each(|&run| kinds[run] = None);
        Self { tester, execution, file, candidates, kinds, left_alone, spared }
    }

    /// Why a run that reads the test's checks is of no kind.
    pub fn why_unknown(&self, run: usize) -> Option<Error> {
        let candidate = self.candidates[run].as_ref().filter(|it| it.run.filecheck.checks_the_test())?;
        let (command, line) = (candidate.run.tool()?, self.tester.line_of(run));
        let tool = command.tool().to_owned();
        let like = |tool| Kind::of_run(&Candidate { tool, looks: Default::default(), ..*candidate });
        Some(match command.expect {
            Expect::Crash => Error::ExpectsFailure { line, tool, ending: "crash" },
            Expect::Failure => Error::ExpectsFailure { line, tool, ending: "fail" },
            _ => {
                let is_foreign = !tool.starts_with("llvm-") && Kind::all().all(|kind| kind.about().tool != tool);
                let kind = like("llc").filter(|kind| is_foreign && kind.option_names().any(|name| name == "tool"));
                Error::UnknownOutput { line, tool, looks_like: kind.map(|kind| kind.about().name) }
            }
        })
    }

    pub fn groups(&self, preamble: &Preamble, is_new: bool, repairs: &Repairs) -> Result<Vec<Group<'a>>> {
        let mut groups = self.groups_of_headers(preamble)?;
        let (plan, release) = (&self.execution.plan, self.tester.request.release());
        for run in 0..plan.runs.len() {
            let own_kind = self.kinds[run];
            let suits = |group: &Group| own_kind.is_some_and(|own| group.kind.serves(own));
            let is_configured = self.has_configured_tool(run);
            let is_served = groups.iter().any(suits);
            let takes_up = |group: &Group| {
                let about = group.kind.about();
                if group.kind.script_name().is_none() {
                    return suits(group) || (!is_served && self.is_claimed_by(run, group.kind));
                }
                (is_configured && suits(group)) || about.script.takes_up(plan, run, about.tool, &group.options, release)
            };
            // Where one tool serves two headers, the output tells which is meant.
            let exact = groups.iter().position(|group| own_kind == Some(group.kind));
            let taken_up = exact.filter(|&at| takes_up(&groups[at])).or_else(|| groups.iter().position(takes_up));
            let is_left_alone = self.left_alone.contains(&run);
            let taken_up = taken_up.filter(|_| !is_left_alone);
            let is_forced =
                self.tester.request.kind.is_some() || groups.iter().any(|group| group.options.tool.is_some());
            let index = match (taken_up, own_kind) {
                (Some(index), _) if !is_new || is_forced || suits(&groups[index]) => index,
                (_, Some(kind)) if (is_new && !is_left_alone) || repairs.has(Repair::Adopt(run)) => {
                    match exact.or(groups.iter().position(suits)) {
                        Some(index) => index,
                        None if is_new && self.tester.request.kind.is_some() => continue,
                        None => {
                            let group = self.further_group(kind, is_new, groups.first())?;
                            let known = groups.iter().position(|known| known.kind == group.kind);
                            groups.extend(known.is_none().then_some(group));
                            known.unwrap_or(groups.len() - 1)
                        }
                    }
                }
                _ => continue,
            };
            let member = self.member(run, &groups[index], taken_up.is_some())?;
            groups[index].members.extend(member);
        }
        let mut is_first = true;
        groups.retain(|group| std::mem::take(&mut is_first) || !group.members.is_empty());
        self.leave_out_shared_prefixes(&mut groups)?;
        groups.iter_mut().for_each(|group| repairs.add_options(group.kind.about().repairs, &mut group.options));
        Ok(groups)
    }

    /// A kind of our own takes a run that is not of its kind if `--kind` says so, or once did.
    fn is_claimed_by(&self, run: usize, kind: Kind) -> bool {
        let candidate = self.candidates[run].as_ref().filter(|it| it.run.filecheck.checks_the_test());
        candidate.is_some_and(|candidate| {
            self.tester.request.kind == Some(kind) || (!self.spared.contains(&run) && kind.recognizes(candidate))
        })
    }

    /// A project that tells `utc` about its own tool wants it treated as opt or llc is, whatever upstream makes of it.
    fn has_configured_tool(&self, run: usize) -> bool {
        let plan = &self.execution.plan;
        let written = plan.lines[plan.runs[run].line].resolved.rsplit('|').nth(1).unwrap_or_default().trim_start();
        let is_listed = plan.runs[run].tool().is_some_and(|it| self.tester.test.config.tools.contains_key(it.tool()));
        is_listed
            || (written.starts_with('%')
                && !written.starts_with("%if ")
                && !written.starts_with("%clang")
                && !written.starts_with("%extract-"))
    }

    fn groups_of_headers(&self, preamble: &Preamble) -> Result<Vec<Group<'a>>> {
        let request = self.tester.request;
        let mut groups: Vec<Group> = Vec::new();
        for (position, header) in preamble.headers.iter().enumerate() {
            let forced = request.kind.filter(|_| position == 0 && request.force_update);
            if let Some(kind) =
                forced.or(Kind::of_header(header)).filter(|&kind| groups.iter().all(|group| group.kind != kind))
            {
                let settings: Vec<Setting> = header.settings()?.into_iter().filter(|it| kind.takes(it)).collect();
                let options = self.with_command_line(Options::default(), kind)?.with(&settings)?;
                groups.push(Group {
                    kind: kind.for_options(&options),
                    header: HeaderOf::Existing(header.clone()),
                    options,
                    header_settings: settings,
                    members: Vec::new(),
                });
            }
        }
        if groups.is_empty() {
            let kinds: Vec<Kind> = self.kinds.iter().flatten().copied().collect();
            let first = kinds
                .first()
                .map(|&first| kinds.iter().copied().rfind(|it| *it != first && it.serves(first)).unwrap_or(first));
            let by_tool = || Options::default().with(request.settings).ok()?.tool.map(|_| Kind::default());
            groups.extend(
                request.kind.or(first).or_else(by_tool).map(|kind| self.further_group(kind, true, None)).transpose()?,
            );
        }
        Ok(groups)
    }

    fn with_command_line(&self, options: Options, kind: Kind) -> Result<Options> {
        options.with(self.tester.request.settings.iter().filter(|setting| kind.takes(setting)))
    }

    fn further_group(&self, kind: Kind, is_new: bool, first: Option<&Group>) -> Result<Group<'a>> {
        let options = match first.filter(|_| !is_new) {
            Some(first) => first.options.only_version(),
            None => {
                let configured = self.tester.test.config.new_test_settings.iter().filter(|it| kind.takes(it));
                self.with_command_line(Options::for_new_test(self.tester.request.release()).with(configured)?, kind)?
            }
        };
        let header = if is_new || kind.script_name().is_none() { HeaderOf::New } else { HeaderOf::None };
        Ok(Group {
            kind: kind.for_options(&options),
            header,
            options,
            header_settings: Vec::new(),
            members: Vec::new(),
        })
    }

    /// Nothing for a run that a `||` passed over, or whose output upstream stops at.
    fn member(&self, run: usize, group: &Group, is_taken_up: bool) -> Result<Option<Member<'a>>> {
        let (bytes, line) = (self.execution.outputs[run].clone().transpose()?, self.tester.line_of(run));
        let (Some(bytes), Some(candidate)) = (bytes, &self.candidates[run]) else { return Ok(None) };
        let (filecheck, output) = (&candidate.run.filecheck, candidate.output);
        if is_bitcode(&bytes) {
            return Err(Error::Bitcode { line });
        } else if output.is_empty() && !filecheck.command.has_flag("allow-empty") {
            return Err(Error::NoOutput { line });
        }
        Ok(group.kind.reader(candidate, &group.options).map(|mut reader| {
            reader.is_passed_over &= is_taken_up;
            Member { run, prefixes: filecheck.prefixes.clone(), output, reader, listing: Arc::default() }
        }))
    }

    /// No check can hold for outputs of two formats, so a prefix that both have is of no use to either.
    fn leave_out_shared_prefixes(&self, groups: &mut [Group]) -> Result<()> {
        let family = |member: &Member| member.reader.notation;
        let members = groups.iter().flat_map(|group| &group.members).filter(|member| !member.reader.is_passed_over);
        let uses: Vec<_> =
            members.flat_map(|member| member.prefixes.iter().map(move |it| (it.clone(), family(member)))).collect();
        if uses.iter().all(|(_, other)| *other == uses[0].1) {
            return Ok(());
        }
        for member in groups.iter_mut().flat_map(|group| &mut group.members) {
            let (own, first) = (family(member), member.prefixes[0].clone());
            member.prefixes.retain(|prefix| uses.iter().all(|(name, other)| name != prefix || *other == own));
            if member.prefixes.is_empty() {
                let message =
                    format!("RUN lines with outputs of different formats share the prefix {first}; give each its own");
                return Err(Error::Malformed { line: self.tester.line_of(member.run), message });
            }
        }
        Ok(())
    }
}
