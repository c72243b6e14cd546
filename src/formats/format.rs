//! What the engine asks of each kind of test.

use super::looks::Looks;
use super::tools::Tools;
use super::upstream::Script;
use crate::error::Result;
use crate::generate::{Filled, Job, Reader, Repair, Slots, fill_functions};
use crate::lit::{Expect, Run, Targets};
use crate::options::Options;
use crate::release::Release;
use crate::syntax::{Arrangement, Language, Layout, Placement, SourceFunction, TestFile};

pub struct About {
    /// As `--kind` takes it.
    pub name: &'static str,
    pub help: &'static str,
    /// The tool whose output is checked, unless `--tool` names another.
    pub tool: &'static str,
    /// That of a test whose extension does not tell.
    pub language: Language,
    /// What starts the header, if not the language's own comment marker.
    pub marker: Option<&'static str>,
    pub arrangement: Arrangement,
    /// The options of this kind alone, in the order in which its header lists them.
    pub options: &'static [&'static str],
    /// Options that its header records, but that change no check.
    pub ignored_options: fn(Release) -> Vec<&'static str>,
    /// The repairs that set an option which has an effect on this kind.
    pub repairs: &'static [Repair],
    /// The names of other kinds whose RUN lines this one's header serves too.
    pub also_serves: &'static [&'static str],
    pub script: Script,
}

impl About {
    pub const USUAL: Self = Self {
        name: "",
        help: "",
        tool: "",
        language: Language::Ir,
        marker: None,
        arrangement: Arrangement::ByFunction,
        options: &[],
        ignored_options: |_| Vec::new(),
        repairs: &[],
        also_serves: &[],
        script: Script::USUAL,
    };

    /// For a kind that no script of upstream's writes.
    pub const OWN: Self = Self {
        language: Language::Other,
        arrangement: Arrangement::InOrder,
        script: Script { takes_common_options: false, ..Script::USUAL },
        ..Self::USUAL
    };
}

/// Groups of the common options, by what a kind must have for them to take effect.
pub const IR_OPTIONS: &[&str] =
    &["replace-value-regex", "prefix-filecheck-ir-name", "global-value-regex", "global-hex-value-regex"];
pub const FILTERS: &[&str] = &["filter", "filter-out", "filter-out-after"];

/// A run that may get generated checks.
pub struct Candidate<'a> {
    pub run: &'a Run,
    /// The tool that prints the output, or the LLVM tool that `utc.toml` says it behaves like.
    pub tool: &'a str,
    pub output: &'a str,
    pub file: &'a TestFile<'a>,
    pub file_name: &'a str,
    pub release: Release,
    pub targets: &'a dyn Targets,
    pub looks: std::cell::OnceCell<Option<Looks>>,
}

impl Candidate<'_> {
    pub(super) fn looks(&self) -> Option<Looks> {
        *self.looks.get_or_init(|| Looks::of(self.output))
    }

    /// A compiler that is meant to fail is being asked for diagnostics, whatever else it prints.
    pub(super) fn must_succeed(&self) -> bool {
        self.run.tool().is_some_and(|tool| tool.expect == Expect::Success)
    }

    pub(super) fn is_from_clang(&self) -> bool {
        self.run.producers.iter().any(|command| command.tool() == "clang")
    }

    /// The tool is given IR or MIR that the test spells out.
    pub(super) fn compiles_ir(&self) -> bool {
        self.must_succeed() && !self.is_from_clang() && !matches!(self.file.language, Language::C | Language::Mlir)
    }

    pub(super) fn is_from_opt_or_llc(&self, looks: Looks) -> bool {
        matches!(self.tool, "opt" | "llc") && self.compiles_ir() && self.looks() == Some(looks)
    }
}

pub trait Format: Sync {
    fn about(&self) -> &'static About;

    /// Whether the run would make a test of this kind by itself.
    fn recognizes(&self, run: &Candidate) -> bool;

    /// How to read the output of a run that this kind's header has taken up, if it can be read at all.
    fn reader(&self, run: &Candidate, options: &Options) -> Option<Reader>;

    /// The name of the kind that takes a test over from this one, if these options ask for what only it writes.
    fn heir(&self, _: &Options) -> Option<&'static str> {
        None
    }

    /// The test's lines, with a slot wherever checks go.
    fn layout<'a>(&self, placement: &Placement<'a>) -> Layout<'a>;

    /// Which line defines which function, where the source alone does not tell.
    fn source_functions(&self, _: &Job, _: &dyn Tools) -> Result<Vec<SourceFunction>> {
        Ok(Vec::new())
    }

    /// What starts each check.
    fn check_marker(&self, job: &Job) -> &'static str {
        job.file.language.marker()
    }

    fn fill(&self, job: &Job, _: &dyn Tools, slots: Slots) -> Result<Filled> {
        fill_functions(job, job.members.iter().collect(), job.style(self.check_marker(job)), None, slots)
    }

    /// The finished text with its code moved or removed, if the options ask for that.
    fn rearranged(&self, _: &Job, _: &dyn Tools, _text: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
}
