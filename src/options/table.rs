//! The one definition of the options: their spelling, their effect and how a header records them.

use std::collections::BTreeMap;

use clap::{Arg, ArgAction, ArgMatches, Command};

use super::user_regex::UserRegex;
use super::values::{Data, Filter, FilterAction, Globals, Options};
use super::words::{bare_if_possible, split_words};
use crate::error::{Error, Result};

type Field<T> = fn(&mut Options) -> &mut T;

/// What an option takes, and where that goes.
pub(super) enum Effect {
    Turn(Field<bool>, bool),
    Text(&'static str, Field<Option<String>>),
    Texts(Field<Vec<String>>),
    Patterns(Field<Vec<UserRegex>>),
    Filter(FilterAction),
    ClangArgs,
    Globals,
    Data,
    Version,
    /// Options of upstream's that some old headers hold, and that say nothing about the checks.
    Ignored,
}

pub(super) struct Spec {
    pub name: &'static str,
    pub effect: Effect,
    help: &'static str,
}

const fn spec(name: &'static str, effect: Effect, help: &'static str) -> Spec {
    Spec { name, effect, help }
}

const fn flag(name: &'static str, field: Field<bool>, help: &'static str) -> Spec {
    spec(name, Effect::Turn(field, true), help)
}

/// The options that nearly every kind of test has, in the order in which a header lists them after its own.
pub fn common_options() -> impl Iterator<Item = &'static str> {
    SPECS.iter().map(|spec| spec.name).skip_while(|name| *name != "filter")
}

#[rustfmt::skip]
pub(super) const SPECS: &[Spec] = &[
    spec("tool", Effect::Text("NAME", |o| &mut o.tool), "Generate checks for the RUN lines of this tool, which behaves like the usual one"),
    spec("function", Effect::Text("NAME", |o| &mut o.function), "Update only this function, now and in later updates"),
    spec("clang-args", Effect::ClangArgs, "More arguments for clang, separated by spaces"),
    spec("functions", Effect::Patterns(|o| &mut o.functions), "Update only the functions that match one of these"),
    flag("x86_extra_scrub", |o| &mut o.x86_extra_scrub, "Recorded in the header; has no effect"),
    flag("preserve-names", |o| &mut o.preserve_names, "Match IR names literally, without variables"),
    flag("function-signature", |o| &mut o.function_signature, "Check arguments too (always on from version 2)"),
    flag("scrub-attributes", |o| &mut o.scrub_attributes, "Drop attribute groups (#0) from the ends of lines"),
    flag("check-attributes", |o| &mut o.check_attributes, "Check each function's `Function Attrs` comment"),
    spec("check-globals", Effect::Globals, "Check global variables, attributes and metadata [default: smart from version 4]"),
    flag("check-inst-comments", |o| &mut o.check_inst_comments, "Check the comments in function bodies"),
    flag("reset-variable-names", |o| &mut o.reset_variable_names, "Name variables afresh, whatever the old checks call them"),
    flag("extra_scrub", |o| &mut o.extra_scrub, "Recorded in the header; has no effect"),
    spec("x86_scrub_sp", Effect::Turn(|o| &mut o.no_x86_scrub_sp, false), "Match any x86 stack offset (the default)"),
    flag("no_x86_scrub_sp", |o| &mut o.no_x86_scrub_sp, "Match x86 stack offsets exactly"),
    flag("x86_scrub_rip", |o| &mut o.x86_scrub_rip, "Match any symbol in a RIP-relative operand"),
    spec("no_x86_scrub_rip", Effect::Turn(|o| &mut o.x86_scrub_rip, false), "Match RIP-relative operands exactly (the default)"),
    flag("no_x86_scrub_mem_shuffle", |o| &mut o.no_x86_scrub_mem_shuffle, "Keep the operands of shuffles that read memory"),
    spec("default-march", Effect::Text("ARCH", |o| &mut o.default_march), "The target, where neither a RUN line nor the test names one"),
    flag("print-fixed-stack", |o| &mut o.print_fixed_stack, "Check each machine function's fixedStack"),
    flag("unique", |o| &mut o.unique, "Remove repeated instructions"),
    flag("sort", |o| &mut o.sort, "Sort the instructions"),
    spec("check-data", Effect::Data, "In assembly, also check the constant pools and jump tables that functions use, or all data"),
    flag("check-line-ends", |o| &mut o.check_line_ends, "Also check that nothing precedes or follows each check on its line"),
    spec("filter", Effect::Filter(FilterAction::Keep), "Check only lines that match; the first filter that matches decides"),
    spec("filter-out", Effect::Filter(FilterAction::Drop), "Do not check lines that match"),
    spec("filter-out-after", Effect::Filter(FilterAction::DropRest), "Check nothing in a function after a line that matches"),
    flag("include-generated-funcs", |o| &mut o.include_generated_funcs, "Check every function in the output, at the end of the test"),
    spec("enable", Effect::Turn(|o| &mut o.disable, false), "In a UTC_ARGS line: generate checks again from here on"),
    flag("disable", |o| &mut o.disable, "In a UTC_ARGS line: leave the test alone from here on"),
    spec("replace-value-regex", Effect::Patterns(|o| &mut o.replace_value_regex), "Check text that matches one of these with the regex itself"),
    spec("prefix-filecheck-ir-name", Effect::Text("TEXT", |o| &mut o.prefix_filecheck_ir_name), "Put this before variable names that clash with numbered ones (TMP0)"),
    spec("global-value-regex", Effect::Texts(|o| &mut o.global_value_regex), "Check only the globals whose name matches one of these"),
    spec("global-hex-value-regex", Effect::Texts(|o| &mut o.global_hex_value_regex), "Write integers in hexadecimal for the globals that match"),
    flag("no-generate-body-for-unused-prefixes", |o| &mut o.no_trailer, "Omit the trailer of unused prefixes where FileCheck allows that"),
    spec("version", Effect::Version, "The format of the checks, 1 to 7 [default: the header's; for a new test, the release's]"),
    spec("force-update", Effect::Ignored, ""),
    spec("update-only", Effect::Ignored, ""),
    spec("verbose", Effect::Ignored, ""),
];

impl Spec {
    fn argument(&self) -> Arg {
        let argument = Arg::new(self.name).long(self.name).help(self.help).action(ArgAction::Append);
        match self.effect {
            // A flag gets a value of its own so that clap records where each use of it stood.
            Effect::Turn(..) | Effect::Ignored => {
                argument.num_args(0).default_missing_value("").short((self.name == "preserve-names").then_some('p'))
            }
            Effect::Text(value, _) => argument.value_name(value),
            Effect::Texts(_) | Effect::Patterns(_) => argument.value_name("REGEX").num_args(1..),
            Effect::Filter(_) => argument.value_name("REGEX").allow_hyphen_values(true),
            Effect::ClangArgs => argument.value_name("ARGS").allow_hyphen_values(true),
            Effect::Globals => argument
                .value_name("WHICH")
                .num_args(0..=1)
                .default_missing_value("all")
                .value_parser(["none", "smart", "all"]),
            Effect::Data => argument.value_name("WHICH").value_parser(["used", "all"]),
            Effect::Version => argument.value_name("N").allow_negative_numbers(true),
        }
    }
}

/// One use of an option.
#[derive(Clone)]
pub struct Setting {
    spec: &'static Spec,
    values: Vec<String>,
}

impl Setting {
    /// Without its dashes.
    pub fn name(&self) -> &'static str {
        self.spec.name
    }

    pub(super) fn apply(&self, options: &mut Options) -> Result<()> {
        let value = self.values.first().map_or("", String::as_str);
        let regexes = || self.values.iter().map(|value| value.trim_matches('"'));
        match self.spec.effect {
            Effect::Turn(field, state) => *field(options) = state,
            Effect::Text(_, field) => *field(options) = (!value.is_empty()).then(|| value.to_owned()),
            Effect::Texts(field) => *field(options) = regexes().map(str::to_owned).collect(),
            Effect::Patterns(field) => *field(options) = regexes().map(UserRegex::new).collect::<Result<_>>()?,
            Effect::Filter(action) => {
                let filter = Filter { action, pattern: UserRegex::new(value.trim_matches('"'))? };
                if !options.filters.contains(&filter) {
                    options.filters.push(filter);
                }
            }
            Effect::ClangArgs => options.clang_args = split_words(value).map_err(Error::Usage)?,
            Effect::Globals => {
                options.check_globals = Some(match value {
                    "none" => Globals::None,
                    "smart" => Globals::Smart,
                    _ => Globals::All,
                });
            }
            Effect::Data => options.check_data = Some(if value == "all" { Data::All } else { Data::Used }),
            Effect::Version => options.set_version(value)?,
            Effect::Ignored => {}
        }
        Ok(())
    }
}

/// As it could be typed.
impl std::fmt::Display for Setting {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "--{}", self.name())?;
        let mut values = self.values.iter().filter(|value| !value.is_empty());
        values.try_for_each(|value| write!(out, " {}", bare_if_possible(value)))
    }
}

/// The name of the option that `word` spells out, with or without its dashes.
pub fn option_named(word: &str) -> Result<&'static str, String> {
    let name = if word == "-p" { "preserve-names" } else { word.trim_start_matches('-') };
    let known = SPECS.iter().map(|spec| spec.name).find(|known| *known == name);
    known.ok_or_else(|| "expected the name of an option that a header records, such as --function".into())
}

impl Options {
    /// These options with `settings` applied in order: a later one wins, and filters add up.
    pub fn with<'a>(&self, settings: impl IntoIterator<Item = &'a Setting>) -> Result<Self> {
        let mut options = self.clone();
        settings.into_iter().try_for_each(|setting| setting.apply(&mut options))?;
        Ok(options)
    }
}

/// The options as command-line arguments.
pub fn arguments() -> impl Iterator<Item = Arg> {
    SPECS.iter().filter(|spec| !matches!(spec.effect, Effect::Ignored)).map(Spec::argument)
}

/// The uses of `arguments`, in the order in which they were written.
pub fn settings_of(matches: &ArgMatches) -> Vec<Setting> {
    let mut settings = BTreeMap::new();
    for spec in SPECS.iter().filter(|spec| !matches!(spec.effect, Effect::Ignored)) {
        let Ok(Some(uses)) = matches.try_get_occurrences::<String>(spec.name) else { continue };
        let mut positions = matches.indices_of(spec.name).into_iter().flatten();
        for values in uses {
            let values: Vec<String> = values.cloned().collect();
            settings.insert(positions.by_ref().take(values.len()).last(), Setting { spec, values });
        }
    }
    settings.into_values().collect()
}

/// Reads the text after `UTC_ARGS:`. As in Python, an option may be abbreviated.
pub fn parse_settings(text: &str) -> Result<Vec<Setting>, String> {
    let words = split_words(text)?;
    // Building clap's tables for every option would cost more than the rest of reading a small test.
    let mentioned = |spec: &&Spec| {
        let mut names = words.iter().filter_map(|word| word.split('=').next()?.strip_prefix('-'));
        names.any(|name| spec.name.starts_with(name.trim_start_matches('-')))
    };
    let command = Command::new("UTC_ARGS")
        .no_binary_name(true)
        .disable_help_flag(true)
        .infer_long_args(true)
        .args(SPECS.iter().filter(mentioned).map(Spec::argument));
    match command.try_get_matches_from(&words) {
        Ok(matches) => Ok(settings_of(&matches)),
        Err(error) => Err(error.to_string().lines().next().unwrap_or_default().replacen("error: ", "", 1)),
    }
}
