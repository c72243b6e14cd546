//! The kinds of generated test: one for each of upstream's scripts.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Kind {
    /// IR from opt
    Opt,
    /// IR from clang
    Cc,
    /// Assembly from llc
    Llc,
    /// Machine IR from llc
    Mir,
    /// GlobalISel value tracking from llc
    Givaluetracking,
    /// Analyses printed by opt
    Analyze,
    /// Reports from llvm-mca
    Mca,
    /// Instructions and errors from llvm-mc
    Mc,
    /// Traces from llubi
    Llubi,
}

impl Kind {
    pub fn all() -> impl Iterator<Item = Self> {
        <Self as clap::ValueEnum>::value_variants().iter().copied()
    }

    /// The file name of upstream's script.
    pub fn script(self) -> &'static str {
        match self {
            Self::Opt => "update_test_checks.py",
            Self::Cc => "update_cc_test_checks.py",
            Self::Llc => "update_llc_test_checks.py",
            Self::Mir => "update_mir_test_checks.py",
            Self::Givaluetracking => "update_givaluetracking_test_checks.py",
            Self::Analyze => "update_analyze_test_checks.py",
            Self::Mca => "update_mca_test_checks.py",
            Self::Mc => "update_mc_test_checks.py",
            Self::Llubi => "update_llubi_test_checks.py",
        }
    }

    /// The tool whose output is checked, unless `--tool` names another.
    pub fn tool(self) -> &'static str {
        match self {
            Self::Opt | Self::Analyze => "opt",
            Self::Cc => "clang",
            Self::Llc | Self::Mir | Self::Givaluetracking => "llc",
            Self::Mca => "llvm-mca",
            Self::Mc => "llvm-mc",
            Self::Llubi => "llubi",
        }
    }

    /// Whether checks stand in the bodies of machine functions.
    pub fn is_machine_ir(self) -> bool {
        matches!(self, Self::Mir | Self::Givaluetracking)
    }

    /// Whether upstream's script lists unused prefixes at the end of the test.
    pub fn has_trailer(self) -> bool {
        matches!(self, Self::Opt | Self::Cc | Self::Llc | Self::Analyze | Self::Mc)
    }
}
