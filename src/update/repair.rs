//! The ways of departing from upstream's result where it would fail or lose something.

use std::collections::BTreeSet;

use crate::checks::Care;
use crate::kind::Kind;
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
}

impl Repair {
    pub const LADDER: [Self; 15] = [
        Self::ReplaceStrays,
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
    ];

    pub fn description(self) -> &'static str {
        match self {
            Self::Adopt(_) => "generated the checks of a failing RUN line that upstream's scripts skip",
            Self::FreshNames => "named variables afresh, as their old names would never settle",
            Self::SpareLastParts => "kept checks out of the last parts for split-file",
            Self::ReplaceStrays => "replaced old checks that upstream's scripts leave behind",
            Self::Trailer => "listed the prefixes that have no checks in a trailer",
            Self::OneBlockPerRun => "chose prefixes so that each RUN line has one block for each function",
            Self::Verbatim => "checked the output as it is, with FileCheck's syntax escaped",
            Self::PrefixIrNames => "added --prefix-filecheck-ir-name, for a value named as a numbered one is",
            Self::DistinctVariables => "gave distinct values distinct variables",
            Self::RedefineVariables => "defined variables again in each block",
            Self::FunctionSignature => "added --function-signature, so that labels match definitions and not calls",
            Self::StrictLabels => "made labels match only definitions",
            Self::IncludeGeneratedFuncs => {
                "added --include-generated-funcs, as the output is not in the source's order"
            }
            Self::OutputOrder => "put the checks at the end, in the order of the output",
            Self::TightPatterns => "made variables match names only",
            Self::LiteralNames => "matched names literally",
            Self::WholeLines => "made checks take in the comments that end their lines",
            Self::OnlyDiagnostics => "checked only the diagnostics of a RUN line that mixes them with other output",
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

    pub fn care(&self) -> Care {
        Care {
            is_verbatim: self.has(Repair::Verbatim),
            one_block_per_run: self.has(Repair::OneBlockPerRun),
            distinct_variables: self.has(Repair::DistinctVariables),
            redefines_variables: self.has(Repair::RedefineVariables),
            strict_labels: self.has(Repair::StrictLabels),
            tight_patterns: self.has(Repair::TightPatterns),
            literal_names: self.has(Repair::LiteralNames),
            whole_lines: self.has(Repair::WholeLines),
        }
    }

    /// Makes the repairs that are options of upstream's, which the header then records.
    pub fn add_options(&self, kind: Kind, options: &mut Options) {
        let is_ir = matches!(kind, Kind::Opt | Kind::Cc);
        options.reset_variable_names |= self.has(Repair::FreshNames);
        if is_ir && self.has(Repair::PrefixIrNames) {
            options.prefix_filecheck_ir_name.get_or_insert_with(|| "_".into());
        }
        if is_ir && self.has(Repair::FunctionSignature) {
            options.enable_signature();
        }
        options.include_generated_funcs |= (is_ir || kind == Kind::Llc) && self.has(Repair::IncludeGeneratedFuncs);
    }
}
