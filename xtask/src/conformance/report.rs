//! The table by kind, and a file that lists every test that is not identical.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::{Class, Finding};

const CLASSES: [Class; 4] = [Class::Identical, Class::UpstreamIsWrong, Class::Differs, Class::CannotRun];

pub fn print(findings: &[Finding], chosen: usize, work: &Path) -> Result<()> {
    let mut by_kind: BTreeMap<&str, Vec<&Finding>> = BTreeMap::new();
    findings.iter().for_each(|finding| by_kind.entry(finding.test.kind()).or_default().push(finding));
    let count = |findings: &[&Finding], class| findings.iter().filter(|finding| finding.class == class).count();
    let all: Vec<&Finding> = findings.iter().collect();
    println!("| Kind | Identical | Upstream is wrong | Differs otherwise | Cannot be run |\n|---|---|---|---|---|");
    for (kind, findings) in by_kind.into_iter().chain([("all", all.clone())]) {
        println!("| {kind} | {} |", CLASSES.map(|class| count(&findings, class).to_string()).join(" | "));
    }
    let (identical, differs) = (count(&all, Class::Identical), count(&all, Class::Differs));
    println!("\n{} of {chosen} tests compared.", findings.len());
    println!(
        "Where upstream is right, {:.3}% are identical.",
        100.0 * identical as f64 / (identical + differs).max(1) as f64
    );

    let idle = all.iter().filter(|it| it.class == Class::Identical && !it.ours.is_done()).count();
    println!("Of those, {idle} are tests that upstream leaves unchanged and utc skips or refuses.");

    let mut fates: BTreeMap<&str, usize> = BTreeMap::new();
    findings
        .iter()
        .filter(|it| it.class == Class::UpstreamIsWrong)
        .for_each(|it| *fates.entry(fate(it)).or_default() += 1);
    println!("Where it is wrong:");
    fates.iter().for_each(|(fate, count)| println!("{count:6}  {fate}"));

    let rows = findings.iter().filter(|it| it.class != Class::Identical || it.ours.complaint().is_some()).map(|it| {
        let complaint = it.ours.complaint().unwrap_or_default().lines().next().unwrap_or_default();
        format!("{:?}\t{}\t{}\t{}\t{complaint}\n", it.class, it.test.path.display(), it.why, fate(it))
    });
    let list = work.join("findings.tsv");
    std::fs::write(&list, rows.collect::<String>())?;
    println!("Each test that is not identical is in {}.", list.display());
    Ok(())
}

/// What utc made of the test.
fn fate(finding: &Finding) -> &'static str {
    let complaint = finding.ours.complaint().unwrap_or_default();
    match finding.ours_passes_lit {
        Some(true) => "utc's result passes lit",
        _ if complaint.starts_with("hand-written") => "hand-written checks fail",
        Some(false) => "utc's result fails lit",
        None if complaint.contains("share the prefix") => "refused: its RUN lines conflict",
        None if complaint.starts_with("the RUN line failed") || complaint.starts_with("the RUN line crashed") => {
            "refused: a tool fails"
        }
        None if finding.ours.0["status"] == "skipped" => "skipped",
        None => "refused for another reason",
    }
}
