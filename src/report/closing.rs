//! What a run ends with: what changed, the totals, and what is left to do.

use std::path::Path;

use super::review::screen;
use super::style::{Medium, Output};
use super::summary::{Status, Summary};
use super::terminal::{DIM, harmless, shown};
use super::text::{ERROR, MARGIN, WARNING};
use crate::run::Toolchain;
use crate::text::{counted, quoted};

pub fn text(summary: &Summary, toolchain: Option<&Toolchain>, status: Status, output: &Output) -> String {
    let has_details = output.format == Medium::Text;
    let counts = &summary.counts;
    let mut text = String::new();
    if has_details && summary.digest.files.iter().any(|file| file.has_edits) {
        let has_colour = anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never;
        text += &format!("\n{}\n", screen(&summary.digest, has_colour));
    }
    for (note, count) in summary.idle_options.iter().filter(|(_, count)| *count > 1) {
        text += &format!("{WARNING}warning:{WARNING:#} in {count} tests, {}\n", harmless(&note.to_string()));
    }
    if has_details && counts.stale > 0 {
        text += &format!("{MARGIN}to fix:{MARGIN:#} {}\n", harmless(&fixing_command(summary)));
    }
    if let Some(newer) = toolchain.and_then(Toolchain::likelier_install) {
        text += &format!(
            "{WARNING}warning:{WARNING:#} these tools are old; for newer ones, pass --llvm-bin {}\n",
            shown(&newer)
        );
    }
    let parts = [
        (counts.updated, "updated"),
        (counts.stale, "stale"),
        (counts.only_renamed, "of those only renamed"),
        (counts.up_to_date, "up to date"),
        (counts.skipped, "skipped"),
        (counts.refused, "refused"),
        (counts.hand_kept_failures, "with failing hand-written checks"),
    ];
    let mut parts: Vec<String> =
        parts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    parts.extend(
        summary
            .is_empty()
            .then(|| if summary.advice.command.contains("mend") { "no tests" } else { "no generated tests" }.into()),
    );
    parts.extend(
        (counts.unverified_run_lines > 0)
            .then(|| format!("{} not verified", counted(counts.unverified_run_lines, "RUN line"))),
    );
    parts.extend((!summary.verifies).then(|| "nothing verified (--no-verify)".into()));
    parts.extend((status == Status::Interrupted).then(|| "interrupted".into()));
    let tools = toolchain.map(Toolchain::description).filter(|it| !it.is_empty());
    let tools = tools.map_or(String::new(), |tools| format!(", {}", harmless(&tools)));
    text + &format!("{} {DIM}({:.2} s{tools}){DIM:#}", parts.join(", "), summary.start.elapsed().as_secs_f64())
        + &failures(summary, output).filter(|_| has_details).unwrap_or_default()
}

/// Lines that can be pasted into a shell. The error of a test that ran alone is just above.
fn failures(summary: &Summary, output: &Output) -> Option<String> {
    const MAX_LISTED: usize = 20;
    let all = Some(&summary.failures).filter(|all| !all.is_empty() && summary.total() > 1)?;
    let (listed, others) = all.split_at(if output.verbose { all.len() } else { all.len().min(MAX_LISTED) });
    let mut text = format!("\n{ERROR}Still failing, or refused:{ERROR:#}");
    for it in listed {
        text += &format!("\n  {} {}  {DIM}# {}{DIM:#}", it.command, harmless(&word(&it.path)), harmless(&it.cause));
    }
    text.extend((!others.is_empty()).then(|| format!("\n  # and {} more; -v lists them", others.len())));
    Some(text)
}

/// The path as an argument for utc.
fn word(path: &Path) -> String {
    let is_misread = path.to_string_lossy().starts_with(['-', '@']);
    let path = Path::new(if is_misread { "." } else { "" }).join(path);
    match path.to_str().filter(|name| !name.contains(char::is_control)) {
        Some(name) => quoted(name.as_ref()),
        None => format!("$'{}'", path.as_os_str().as_encoded_bytes().escape_ascii()),
    }
}

fn fixing_command(summary: &Summary) -> String {
    let paths = summary.stale_paths.iter().map(|path| word(path)).collect::<Vec<_>>().join(" ");
    match summary.advice.again(&[]) {
        command if summary.is_for_hook => format!("{command} {paths} && git add {paths}"),
        _ if summary.stale_paths.len() < summary.counts.stale => {
            format!("{}, with the same paths and options", summary.advice.command)
        }
        command => format!("{command} {paths}"),
    }
}
