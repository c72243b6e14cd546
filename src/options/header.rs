//! Writes options as a header records them.

use super::table::{Effect, SPECS};
use super::values::{Data, FilterAction, Globals, Options};
use super::words::{bare_if_possible, quoted};

impl Options {
    /// The words after `UTC_ARGS:`: each of the options with these `names` that is not at its default.
    pub fn header_words(&self, names: impl Iterator<Item = &'static str>) -> Vec<String> {
        let mut options = self.clone();
        options.function_signature &= !self.checks_return_type();
        options.reset_variable_names = false;

        let mut words = Vec::new();
        for spec in names.filter_map(|name| SPECS.iter().find(|spec| spec.name == name)) {
            let values = match spec.effect {
                Effect::Turn(field, state) => (state && *field(&mut options)).then(Vec::new),
                Effect::Text(_, field) => field(&mut options).as_deref().map(|text| vec![bare_if_possible(text)]),
                Effect::Texts(field) => quoted_list(field(&mut options).iter().map(String::as_str)),
                Effect::Patterns(field) => quoted_list(field(&mut options).iter().map(|pattern| pattern.as_str())),
                Effect::ClangArgs => (!self.clang_args.is_empty()).then(|| {
                    let arguments: Vec<_> = self.clang_args.iter().map(|word| bare_if_possible(word)).collect();
                    vec![quoted(&arguments.join(" "))]
                }),
                Effect::Globals => (self.globals() != self.default_globals()).then(|| match self.globals() {
                    Globals::All if self.default_globals() == Globals::None => vec![],
                    Globals::All => vec!["all".into()],
                    Globals::Smart => vec!["smart".into()],
                    Globals::None => vec!["none".into()],
                }),
                Effect::Data => self.check_data.map(|data| vec![if data == Data::All { "all" } else { "used" }.into()]),
                Effect::Version => (self.version() != 1).then(|| vec![self.version().to_string()]),
                Effect::Filter(FilterAction::Keep) => {
                    words.extend(self.filter_words());
                    None
                }
                Effect::Filter(_) | Effect::Ignored => None,
            };
            if let Some(values) = values {
                words.push(if spec.name == "preserve-names" { "-p".into() } else { format!("--{}", spec.name) });
                words.extend(values);
            }
        }
        words
    }

    /// The three kinds of filter share one list, since their order matters.
    fn filter_words(&self) -> impl Iterator<Item = String> {
        self.filters.iter().flat_map(|filter| {
            let name = match filter.action {
                FilterAction::Keep => "--filter",
                FilterAction::Drop => "--filter-out",
                FilterAction::DropRest => "--filter-out-after",
            };
            [name.to_owned(), quoted(filter.pattern.as_str())]
        })
    }
}

fn quoted_list<'a>(values: impl Iterator<Item = &'a str>) -> Option<Vec<String>> {
    Some(values.map(quoted).collect::<Vec<_>>()).filter(|values| !values.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::parse_settings;

    fn rewritten(kind: &str, text: &str) -> String {
        let kind = crate::formats::Kind::all().find(|it| it.about().name == kind).unwrap();
        Options::default().with(&parse_settings(text).unwrap()).unwrap().header_words(kind.option_names()).join(" ")
    }

    #[test]
    fn options_take_upstreams_order_and_spelling() {
        assert_eq!(
            rewritten("opt", "--version=3 --filter-out x --check-glob --preserve-names --filter 'a b' --function-sig"),
            r#"-p --check-globals --filter-out "x" --filter "a b" --version 3"#
        );
        assert_eq!(rewritten("opt", "--check-globals all --version 5"), "--check-globals all --version 5");
        assert_eq!(rewritten("cc", "--check-globals smart --version 4 --force-update"), "--version 4");
        assert_eq!(rewritten("llc", "--tool t --x86_scrub_rip --function f"), "--function f --x86_scrub_rip --tool t");
    }

    #[test]
    fn the_later_of_two_opposites_wins() {
        assert_eq!(rewritten("llc", "--disable --enable --x86_scrub_sp --no_x86_scrub_sp"), "--no_x86_scrub_sp");
    }

    #[test]
    fn awkward_values_survive_the_header() {
        let written = rewritten("cc", r#"--filter 'a"b\\c' --clang-args='-DA=1 -DB'"#);
        assert_eq!(written, r#"--clang-args "-DA=1 -DB" --filter "a\"b\\\\c""#);
        assert_eq!(rewritten("cc", &written), written);
    }

    #[test]
    fn unknown_options_and_versions_are_errors() {
        assert!(parse_settings("--sideways").is_err_and(|message| message.contains("--sideways")));
        assert!(Options::default().with(&parse_settings("--version 8").unwrap()).is_err());
    }
}
