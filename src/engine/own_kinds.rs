//! Where a kind of our own stands back, so that a test stays one that upstream's scripts can update.

use crate::filecheck::Directive;
use crate::formats::Kind;
use crate::lit::Plan;
use crate::syntax::{Arrangement, OldChecks, Place, Preamble, TestFile};

/// Beside runs of upstream's kinds, a run of ours keeps its hand-written checks, and any that it shares with them.
pub fn spared_runs(plan: &Plan, kinds: &[Option<Kind>], file: &TestFile) -> Vec<usize> {
    let (upstreams, own): (Vec<usize>, Vec<usize>) = (0..kinds.len())
        .filter(|&run| kinds[run].is_some())
        .partition(|&run| kinds[run].is_some_and(|kind| kind.script_name().is_some()));
    if upstreams.is_empty() || own.is_empty() {
        return Vec::new();
    }
    let headers = Preamble::of(file.text().as_bytes()).headers;
    let old = OldChecks::new(file, Arrangement::InOrder, |_| None);
    let reads = |run: usize, prefix: &str| plan.runs[run].filecheck.prefixes.iter().any(|own| own == prefix);
    let is_spared = |&run: &usize| {
        let mut checks = file.checks(|prefix| reads(run, prefix));
        checks.retain(|it| old.place(it.index) != Place::Trailer);
        let is_generated = headers.iter().any(|header| Kind::of_header(header) == kinds[run])
            && checks.iter().any(|it| old.is_generated(it.index) && it.check.directive != Directive::Label);
        let shares = plan.runs[run].filecheck.prefixes.iter().any(|it| upstreams.iter().any(|&other| reads(other, it)));
        !is_generated && (shares || !checks.is_empty())
    };
    own.into_iter().filter(is_spared).collect()
}
