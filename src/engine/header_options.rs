//! The command line against the header: `--set` and `--unset`, and options that come to nothing.

use super::headers::header_command;
use super::note::Note;
use super::request::{Request, Test};
use crate::error::Result;
use crate::formats::Kind;
use crate::options::{Globals, Options, Setting};
use crate::release::Release;
use crate::syntax::{Header, Preamble};

/// The test as if its headers had been edited by hand, if that changes any.
pub fn with_header_edited(request: &Request, test: &[u8]) -> Result<Option<Vec<u8>>> {
    let mut edited = None;
    for header in Preamble::of(test).headers.iter().filter(|_| !request.set.is_empty() || !request.unset.is_empty()) {
        let Some(kind) = Kind::of_header(header) else { continue };
        let set = || request.set.iter().filter(|it| kind.takes(it));
        let stays = |it: &&Setting| !request.unset.contains(&it.name()) && set().all(|other| other.name() != it.name());
        let settings = header.settings()?;
        let command = header_command(kind, &Options::default().with(settings.iter().filter(stays).chain(set()))?);
        if command != header_command(kind, &Options::default().with(&settings)?) {
            edited = Some(header.with_command(edited.as_deref().unwrap_or(test), &command));
        }
    }
    Ok(edited)
}

/// A warning for each option of the command line that has left no mark on the `updated` text.
pub fn options_without_effect(request: &Request, test: Test, updated: &[u8]) -> Result<Vec<Note>> {
    let mut notes = Vec::new();
    if request.settings.is_empty() || request.is_script {
        return Ok(notes);
    }
    let headers = Preamble::of(updated).headers;
    for setting in request.settings {
        let reasons = headers.iter().filter_map(|it| Some(reason(request, test, setting, Kind::of_header(it)?, it)));
        let reason = reasons.collect::<Result<Option<Vec<String>>>>()?.and_then(|all| all.into_iter().next());
        let note = reason.map(|reason| Note::NoEffect { option: setting.to_string(), reason });
        notes.extend(note.filter(|note| !notes.contains(note)));
    }
    Ok(notes)
}

fn reason(request: &Request, test: Test, setting: &Setting, kind: Kind, header: &Header) -> Result<Option<String>> {
    let (about, name, release) = (kind.about(), setting.name(), request.release());
    let recorded = Options::default().with(&header.settings()?)?;
    let would_differ =
        |settings: &[Setting]| Result::Ok(kind.header_words(&recorded.with(settings)?) != kind.header_words(&recorded));
    let ignores = |release| (about.ignored_options)(release).contains(&name);
    Ok(Some(match name {
        _ if !kind.takes(setting) => format!("{} tests have no such option", about.name),
        _ if ignores(release) => match Release::first_where(|it| !ignores(it)) {
            Some(later) => {
                format!("{} tests ignore it before release {later}; pass --llvm-release {later}", about.name)
            }
            None => format!("{} tests ignore it", about.name),
        },
        _ if would_differ(std::slice::from_ref(setting))? && would_differ(request.settings)? => {
            format!(
                "the header says otherwise; change it with --set {}",
                crate::text::quoted(setting.to_string().as_ref())
            )
        }
        "global-value-regex" | "global-hex-value-regex" if recorded.globals() == Globals::None => {
            "no globals are checked; add --set '--check-globals all'".into()
        }
        "reset-variable-names" if request.is_minimal(test.config) => "names are kept; pass --no-minimal".into(),
        _ => return Ok(None),
    }))
}
