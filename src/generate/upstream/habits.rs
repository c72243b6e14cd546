//! Where upstream treats one notation unlike the others.

pub struct Habits {
    /// From release 24, `{{` and `[[` in the output are escaped.
    pub escapes: bool,
    /// `--replace-value-regex` has an effect. Every script takes it.
    pub replaces_values: bool,
    /// A function that the first run of a prefix lacks may still be checked under it.
    pub shares_late_functions: bool,
    /// A run loses all of its prefixes for a function that one of them lacks, and goes on to its next prefix after a
    /// body that the filters have emptied.
    pub is_wary_of_missing_bodies: bool,
}

impl Habits {
    pub const USUAL: Self =
        Self { escapes: true, replaces_values: false, shares_late_functions: false, is_wary_of_missing_bodies: true };
}
