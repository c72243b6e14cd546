//! The ways of departing from upstream's result where it would fail or lose something.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::options::Options;

/// In the order in which they are tried: the mildest first, and an option of upstream's before our own way to the
/// same end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repair {
    /// Generates the checks of the run with this index, which upstream skips.
    Adopt(usize),
    /// Not on the ladder: it is for names that keep trading places from one update to the next.
    FreshNames,
    /// Nor is this: it is for a last part for `split-file` in which a tool takes no comment.
    SpareLastParts,
    ReplaceStrays,
    NoTrailer,
    Trailer,
    OneBlockPerRun,
    Verbatim,
    PrefixIrNames,
    DistinctVariables,
    RedefineVariables,
    FunctionSignature,
    StrictLabels,
    IncludeGeneratedFuncs,
    OutputOrder,
    TightPatterns,
    LiteralNames,
    WholeLines,
    OnlyDiagnostics,
    /// Last, as it takes the test from upstream's scripts.
    LineEnds,
    /// These are not on the ladder either: they pin lines that hand-written checks were about.
    CheckGlobals,
    CheckAttributes,
    CheckComments,
    PrintFixedStack,
}

impl Repair {
    pub const LADDER: [Self; 17] = [
        Self::ReplaceStrays,
        Self::NoTrailer,
        Self::Trailer,
        Self::OneBlockPerRun,
        Self::Verbatim,
        Self::PrefixIrNames,
        Self::DistinctVariables,
        Self::RedefineVariables,
        Self::FunctionSignature,
        Self::StrictLabels,
        Self::IncludeGeneratedFuncs,
        Self::OutputOrder,
        Self::TightPatterns,
        Self::LiteralNames,
        Self::WholeLines,
        Self::OnlyDiagnostics,
        Self::LineEnds,
    ];

    /// Each has more of the output checked. A later one is given up first.
    pub const CHECKING_MORE: [Self; 7] = [
        Self::IncludeGeneratedFuncs,
        Self::CheckGlobals,
        Self::CheckAttributes,
        Self::CheckComments,
        Self::PrintFixedStack,
        Self::Verbatim,
        Self::LineEnds,
    ];

    pub fn description(self) -> &'static str {
        match self {
            Self::Adopt(_) => "generated the checks of a failing RUN line that upstream's scripts skip",
            Self::FreshNames => "named variables afresh, as their old names would never settle",
            Self::SpareLastParts => "kept checks out of the last parts for split-file",
            Self::ReplaceStrays => "replaced old checks that upstream's scripts leave behind",
            Self::NoTrailer => "added --no-generate-body-for-unused-prefixes, as the trailer would cut a -NOT short",
            Self::Trailer => "listed the prefixes that have no checks in a trailer",
            Self::OneBlockPerRun => "chose prefixes so that each RUN line has one block for each function",
            Self::Verbatim => "checked the output as it is, with FileCheck's syntax escaped",
            Self::PrefixIrNames => "added --prefix-filecheck-ir-name, for a value named as a numbered one is",
            Self::DistinctVariables => "gave distinct values distinct variables",
            Self::RedefineVariables => "defined variables again in each block",
            Self::FunctionSignature => "added --function-signature, so that labels match definitions and not calls",
            Self::StrictLabels => "made labels match only definitions",
            Self::IncludeGeneratedFuncs => {
                "added --include-generated-funcs, as the output has other functions than the source, or another order"
            }
            Self::CheckGlobals => "added --check-globals all, to stand for hand-written checks",
            Self::CheckAttributes => "added --check-attributes, to stand for hand-written checks",
            Self::CheckComments => "added --check-inst-comments, to stand for hand-written checks",
            Self::PrintFixedStack => "added --print-fixed-stack, to stand for hand-written checks",
            Self::OutputOrder => "put the checks at the end, in the order of the output",
            Self::TightPatterns => "made variables match names only",
            Self::LiteralNames => "matched names literally",
            Self::WholeLines => "made checks take in the comments that end their lines",
            Self::OnlyDiagnostics => "checked only the diagnostics of a RUN line that mixes them with other output",
            Self::LineEnds => "added --check-line-ends, so that checks match whole lines",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Repairs(BTreeSet<Repair>);

impl Repairs {
    pub fn has(&self, repair: Repair) -> bool {
        self.0.contains(&repair)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Repair> {
        self.0.iter().copied()
    }

    pub fn with(&self, more: impl IntoIterator<Item = Repair>) -> Self {
        Self(self.iter().chain(more).collect())
    }

    pub fn without(&self, these: &[Repair]) -> Self {
        Self(self.iter().filter(|repair| !these.contains(repair)).collect())
    }

    /// Output as a pattern. Upstream takes it for one as it is.
    pub fn literal<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.has(Repair::Verbatim) { super::reading::escaped(text) } else { text.into() }
    }

    /// Makes the repairs that are options of upstream's, which the header then records. A kind of test has only
    /// some of them `available`.
    pub fn add_options(&self, available: &[Repair], options: &mut Options) {
        options.reset_variable_names |= self.has(Repair::FreshNames);
        options.no_trailer |= self.has(Repair::NoTrailer);
        options.check_line_ends |= self.has(Repair::LineEnds);
        for repair in self.iter().filter(|repair| available.contains(repair)) {
            match repair {
                Repair::PrefixIrNames => _ = options.prefix_filecheck_ir_name.get_or_insert_with(|| "_".into()),
                Repair::FunctionSignature => options.enable_signature(),
                Repair::IncludeGeneratedFuncs => options.include_generated_funcs = true,
                Repair::CheckGlobals => options.check_all_globals(),
                Repair::CheckAttributes => options.check_attributes = true,
                Repair::CheckComments => options.check_inst_comments = true,
                Repair::PrintFixedStack => options.print_fixed_stack = true,
                _ => {}
            }
        }
    }
}
