//! Sorts a test's RUN lines into passes: one for each kind of check that it gets. Nearly every test has one.

use super::repair::{Repair, Repairs};
use super::session::{Execution, Session};
use super::upstream;
use crate::error::{Error, Result};
use crate::kind::Kind;
use crate::lit::Input;
use crate::lit::Targets;
use crate::lit::{Command, Expect, Run};
use crate::options::{Options, Setting, Timeline};
use crate::output::{Format, Target, is_assembly, is_bitcode};
use crate::syntax::{Header, Preamble, TestFile};

pub struct Pass {
    pub kind: Kind,
    pub header: HeaderOf,
    /// What the command line and the header say.
    pub options: Options,
    header_settings: Vec<Setting>,
    pub members: Vec<Member>,
}

pub enum HeaderOf {
    Existing(Header),
    New,
    /// A pass for adopted RUN lines has none, so that upstream's scripts leave the test as it is.
    None,
}

/// A run whose checks a pass generates.
pub struct Member {
    pub run: usize,
    pub format: Format,
    pub prefixes: Vec<String>,
    /// Upstream runs it, but finds no function in what it prints.
    pub is_passed_over: bool,
}

impl Pass {
    pub fn timeline(&self, file: &TestFile) -> Result<Timeline> {
        let mut changes = file.option_changes()?;
        changes.iter_mut().for_each(|(_, settings)| settings.retain(|setting| setting.applies_to(self.kind)));
        Timeline::new(self.options.clone(), &self.header_settings, &changes)
    }
}

pub struct Sorter<'a> {
    pub session: &'a Session<'a>,
    pub execution: &'a Execution,
    pub file: &'a TestFile<'a>,
    /// For each run, as text.
    pub outputs: &'a [Option<&'a str>],
    /// Runs that upstream takes up only to drop their checks.
    pub withdrawn: &'a [usize],
}

impl Sorter<'_> {
    /// The kind of test that a run would make by itself.
    pub fn kind_of(&self, run: usize) -> Option<Kind> {
        let (own, output) = (&self.execution.plan.runs[run], self.outputs[run]?);
        let tool = own.tool().filter(|_| own.filecheck.checks_the_test())?.tool();
        let is_from_clang = own.producers.iter().any(|command| command.tool() == "clang");
        let known = Kind::all()
            .find(|kind| kind.tool() == tool)
            .or_else(|| Kind::all().find(|it| self.session.test.config.tools.get(tool) == Some(&it.tool())));
        let is_in_c = self.file.language == crate::syntax::Language::C;
        Some(match (known, Format::recognize(output)) {
            (Some(Kind::Mc), _) => self.answers_each_line(own).then_some(Kind::Mc)?,
            (Some(Kind::Llubi), _) => Kind::Llubi,
            // A compiler that is meant to fail is being asked for diagnostics, whatever else it prints.
            _ if own.tool().is_some_and(|it| it.expect != Expect::Success) => return None,
            (Some(Kind::Mca), _) => Kind::Mca,
            // Clang also takes IR, which has no AST to find its functions in.
            (_, Some(Format::Ir)) if is_from_clang && !is_in_c && self.file.defined_functions().next().is_some() => {
                Kind::Opt
            }
            (_, Some(Format::Ir)) if is_from_clang || is_in_c => Kind::Cc,
            _ if is_from_clang || is_in_c => return None,
            (Some(_), Some(Format::Analysis)) => Kind::Analyze,
            (Some(_), Some(Format::ValueTracking)) => Kind::Givaluetracking,
            (Some(_), Some(Format::Mir)) => Kind::Mir,
            (Some(_), Some(Format::Ir)) => Kind::Opt,
            (None, Some(Format::Ir)) if tool.starts_with("llvm-") => Kind::Opt,
            // With its stdout thrown away, llc is being asked for diagnostics.
            (Some(Kind::Llc), _) if is_assembly(output) => Kind::Llc,
            _ => return None,
        })
    }

    /// llvm-mc's checks go below its instructions, so it must read the test's, and not make one object of them.
    fn answers_each_line(&self, run: &Run) -> bool {
        let makes_object = |command: &Command| command.option("filetype") == Some("obj");
        let dumps_object = run.producers.iter().any(makes_object) && !run.tool().is_some_and(makes_object);
        !dumps_object && Input::of(run, self.file, &self.session.file_name()).is_some()
    }

    pub fn passes(&self, preamble: &Preamble, is_new: bool, repairs: &Repairs) -> Result<Vec<Pass>> {
        let mut passes = self.passes_of_headers(preamble)?;
        let (plan, release) = (&self.execution.plan, self.session.request.release());
        for run in 0..plan.runs.len() {
            let own_kind = self.kind_of(run);
            let suits =
                |pass: &Pass| own_kind == Some(pass.kind) || (own_kind, pass.kind) == (Some(Kind::Mir), Kind::Llc);
            let is_configured = self.has_configured_tool(run);
            let takes_up = |pass: &Pass| {
                (is_configured && suits(pass)) || upstream::takes_up(plan, run, pass.kind, &pass.options, release)
            };
            // Where one tool serves two headers, the output tells which is meant.
            let exact = passes.iter().position(|pass| own_kind == Some(pass.kind));
            let taken_up = exact.filter(|&at| takes_up(&passes[at])).or_else(|| passes.iter().position(takes_up));
            let is_withdrawn = self.withdrawn.contains(&run);
            let taken_up = taken_up.filter(|_| !is_withdrawn);
            let is_forced =
                self.session.request.kind.is_some() || passes.iter().any(|pass| pass.options.tool.is_some());
            let index = match (taken_up, own_kind) {
                (Some(index), _) if !is_new || is_forced || suits(&passes[index]) => index,
                (_, Some(kind)) if (is_new && !is_withdrawn) || repairs.has(Repair::Adopt(run)) => {
                    match exact.or(passes.iter().position(suits)) {
                        Some(index) => index,
                        None if is_new && self.session.request.kind.is_some() => continue,
                        None => {
                            passes.push(self.further_pass(kind, is_new, passes.first())?);
                            passes.len() - 1
                        }
                    }
                }
                _ => continue,
            };
            let member = self.member(run, &passes[index], taken_up.is_some())?;
            passes[index].members.extend(member);
        }
        let mut is_first = true;
        passes.retain(|pass| std::mem::take(&mut is_first) || !pass.members.is_empty());
        self.leave_out_shared_prefixes(&mut passes)?;
        passes.iter_mut().for_each(|pass| repairs.add_options(pass.kind, &mut pass.options));
        Ok(passes)
    }

    /// A project that tells `utc` about its own tool wants it treated as opt or llc is, whatever upstream makes of it.
    fn has_configured_tool(&self, run: usize) -> bool {
        let plan = &self.execution.plan;
        let written = plan.lines[plan.runs[run].line].resolved.rsplit('|').nth(1).unwrap_or_default().trim_start();
        let is_listed = plan.runs[run].tool().is_some_and(|it| self.session.test.config.tools.contains_key(it.tool()));
        is_listed
            || (written.starts_with('%')
                && !written.starts_with("%if ")
                && !written.starts_with("%clang")
                && !written.starts_with("%extract-"))
    }

    fn passes_of_headers(&self, preamble: &Preamble) -> Result<Vec<Pass>> {
        let request = self.session.request;
        let mut passes: Vec<Pass> = Vec::new();
        for (position, header) in preamble.headers.iter().enumerate() {
            let forced = request.kind.filter(|_| position == 0 && request.force_update);
            if let Some(kind) = forced.or(header.kind).filter(|&kind| passes.iter().all(|pass| pass.kind != kind)) {
                let settings: Vec<Setting> = header.settings()?.into_iter().filter(|it| it.applies_to(kind)).collect();
                let options = self.with_command_line(Options::default(), kind)?.with(&settings)?;
                passes.push(Pass {
                    kind,
                    header: HeaderOf::Existing(header.clone()),
                    options,
                    header_settings: settings,
                    members: Vec::new(),
                });
            }
        }
        if passes.is_empty() {
            let kinds: Vec<Kind> = (0..self.outputs.len()).filter_map(|run| self.kind_of(run)).collect();
            // One header serves both assembly and MIR.
            let first = kinds
                .first()
                .map(|&kind| if kind == Kind::Mir && kinds.contains(&Kind::Llc) { Kind::Llc } else { kind });
            let by_tool = || Options::default().with(request.settings).ok()?.tool.map(|_| Kind::Opt);
            passes.extend(
                request.kind.or(first).or_else(by_tool).map(|kind| self.further_pass(kind, true, None)).transpose()?,
            );
        }
        Ok(passes)
    }

    fn with_command_line(&self, options: Options, kind: Kind) -> Result<Options> {
        options.with(self.session.request.settings.iter().filter(|setting| setting.applies_to(kind)))
    }

    fn further_pass(&self, kind: Kind, is_new: bool, first: Option<&Pass>) -> Result<Pass> {
        let options = match first.filter(|_| !is_new) {
            Some(first) => first.options.only_version(),
            None => {
                let configured = self.session.test.config.new_test_settings.iter().filter(|it| it.applies_to(kind));
                self.with_command_line(Options::for_new_test(self.session.request.release()).with(configured)?, kind)?
            }
        };
        let header = if is_new { HeaderOf::New } else { HeaderOf::None };
        Ok(Pass { kind, header, options, header_settings: Vec::new(), members: Vec::new() })
    }

    /// Nothing for a run that a `||` passed over, or whose output upstream stops at.
    fn member(&self, run: usize, pass: &Pass, is_taken_up: bool) -> Result<Option<Member>> {
        let (own, line) = (&self.execution.plan.runs[run], self.session.line_of(run));
        let Some(bytes) = self.execution.outputs[run].clone().transpose()? else { return Ok(None) };
        let output = self.outputs[run].unwrap_or_default();
        if is_bitcode(&bytes) {
            return Err(Error::Bitcode { line });
        } else if output.is_empty() && !own.filecheck.command.has_flag("allow-empty") {
            return Err(Error::NoOutput { line });
        }
        let release = self.session.request.release();
        let stops_early = || {
            own.tool()
                .is_some_and(|it| it.arguments().any(|it| it.contains("-stop-before=") || it.contains("-stop-after=")))
        };
        let (format, is_passed_over) = match pass.kind {
            Kind::Cc if Format::recognize(output) != Some(Format::Ir) && !output.contains("\ndefine ") => {
                return Ok(None);
            }
            Kind::Opt | Kind::Cc => (Format::Ir, false),
            Kind::Llc => match Format::recognize(output) {
                Some(Format::Mir) => (Format::Mir, is_taken_up && !(release.llc_checks_mir() && stops_early())),
                Some(Format::Selection) => (Format::Selection, false),
                _ => (Format::Assembly(self.target(own, &pass.options)), false),
            },
            Kind::Mir => (Format::Mir, false),
            Kind::Givaluetracking => (Format::ValueTracking, false),
            Kind::Analyze => (Format::Analysis, false),
            Kind::Mca => (Format::Report, false),
            Kind::Mc if !self.answers_each_line(own) => return Ok(None),
            Kind::Mc => (Format::Instructions, false),
            Kind::Llubi => (Format::Trace, false),
        };
        Ok(Some(Member { run, format, prefixes: own.filecheck.prefixes.clone(), is_passed_over }))
    }

    fn target(&self, run: &Run, options: &Options) -> Option<&'static Target> {
        let (command, release) = (run.producers.last()?, self.session.request.release());
        let command = run.tool().filter(|tool| tool.tool() == "llc").unwrap_or(command);
        let in_source = || {
            let mut values = self
                .file
                .lines
                .iter()
                .filter_map(|line| line.code().strip_prefix("target triple")?.trim_start().strip_prefix('='));
            values.next().map(|value| crate::text::unquoted(value.trim()))
        };
        match (command.option("mtriple").or(command.option("triple")).or_else(in_source), command.option("march")) {
            (Some(triple), _) => Target::of_triple(triple, release),
            (None, architecture) => match architecture.or(options.default_march.as_deref()) {
                Some(architecture) => Target::of_architecture(architecture, release),
                None => Target::of_triple(self.session.request.toolchain.default_triple()?, release),
            },
        }
    }

    /// No check can hold for outputs of two formats, so a prefix that both have is of no use to either.
    fn leave_out_shared_prefixes(&self, passes: &mut [Pass]) -> Result<()> {
        let family = |member: &Member| std::mem::discriminant(&member.format);
        let members = passes.iter().flat_map(|pass| &pass.members).filter(|member| !member.is_passed_over);
        let uses: Vec<_> =
            members.flat_map(|member| member.prefixes.iter().map(move |it| (it.clone(), family(member)))).collect();
        if uses.iter().all(|(_, other)| *other == uses[0].1) {
            return Ok(());
        }
        for member in passes.iter_mut().flat_map(|pass| &mut pass.members) {
            let (own, first) = (family(member), member.prefixes[0].clone());
            member.prefixes.retain(|prefix| uses.iter().all(|(name, other)| name != prefix || *other == own));
            if member.prefixes.is_empty() {
                let message =
                    format!("RUN lines with outputs of different formats share the prefix {first}; give each its own");
                return Err(Error::Malformed { line: self.session.line_of(member.run), message });
            }
        }
        Ok(())
    }
}
