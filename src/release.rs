//! Every difference between releases of upstream's scripts, as a named question.

/// The LLVM release whose scripts' bytes are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(u32);

macro_rules! questions {
    ($($(#[$doc:meta])* $name:ident since $release:literal;)*) => {
        $($(#[$doc])* pub fn $name(self) -> bool { self.0 >= $release })*
    };
}

impl Release {
    pub const OLDEST: Self = Self(21);
    pub const NEWEST: Self = Self(24);

    /// The known release that is closest to a toolchain's major version.
    pub const fn nearest(major: u32) -> Self {
        Self(if major < Self::OLDEST.0 {
            Self::OLDEST.0
        } else if major > Self::NEWEST.0 {
            Self::NEWEST.0
        } else {
            major
        })
    }

    /// The number of the first release of which `holds` is true.
    pub fn first_where(holds: impl Fn(Self) -> bool) -> Option<u32> {
        (Self::OLDEST.0..=Self::NEWEST.0).find(|&major| holds(Self(major)))
    }

    pub fn is_after(self, major: u32) -> bool {
        self.0 > major
    }

    /// The `--version` that a new test gets.
    pub fn default_version(self) -> i32 {
        if self.knows_versions_after_5() { 6 } else { 5 }
    }

    questions! {
        knows_versions_after_5 since 22;
        /// `]` ends an IR value, as a comma does.
        bracket_ends_value since 22;
        /// Old checks' `label %[[X]]` and `[[X]]:` pair up with new ones, so blocks keep their names.
        block_names_are_stable since 23;
        /// The wildcard for a `DIFile`'s directory stops at its own closing quote.
        directory_wildcard_is_exact since 23;
        /// `%.` stays as it is in the text, and only the variable's name says `DOT`.
        keeps_leading_dots since 24;
        /// `{{` and `[[` in the output are escaped.
        escapes_filecheck_syntax since 24;
        expands_defines since 24;
        /// `%if` is understood by every script, and not only by the one for opt.
        unwraps_if_everywhere since 24;
        /// Commands may be piped into the `opt` of an analysis test.
        analysis_takes_pipes since 24;
        /// ARM and AArch64 functions are found without the `@name` comment.
        arm_name_comment_is_optional since 22;
        wasm_name_comment_is_optional since 23;
        /// AMDGPU functions labelled `.Lname` are found.
        finds_private_amdgpu_functions since 22;
        /// `--no_x86_scrub_sp` also spares the operands of spills and reloads.
        spill_scrub_is_optional since 24;
        /// An llc test gets MIR checks for its `-stop-before=` and `-stop-after=` lines.
        llc_checks_mir since 22;
        knows_newer_mir_flags since 22;
        knows_newest_mir_flags since 24;
        filters_mir since 23;
        /// A MIR filter spares block labels, and `-NEXT` does not cross a filtered line.
        mir_filters_leave_gaps since 24;
        /// The MIR script drops every old header, and not only one that equals the new one.
        mir_replaces_header since 24;
        knows_vplans since 23;
        /// Addresses in analyses stay literal, where they used to become `GRP` variables.
        keeps_analysis_addresses since 23;
        sorts_mc_prefixes since 22;
        /// Each line that llvm-mc prints gets a check, where they used to be glued together.
        checks_each_mc_line since 22;
        expands_mc_templates since 22;
    }
}
