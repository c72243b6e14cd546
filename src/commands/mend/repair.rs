//! A test and the outputs of its RUN lines, into the mended text or a refusal. No I/O.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::align::{Alignment, Code, Output, Subject, align};
use super::doubts::{self, Doubt};
use super::runs::{Breakage, Runs, Standing};
use super::write::{Draft, Surroundings, Writer, code_beside};
use crate::filecheck::{Accepts, Check, Compiled, Directive, Failed, Settings};
use crate::mending::{Edit, Evidence, Reason, Refusal, is_general};
use crate::syntax::Source;

/// A check that keeps this much of itself, in percent, is surely the check for its line.
const CERTAIN: i32 = 70;

struct Mender<'a> {
    runs: Runs<'a>,
    outputs: Vec<OnceCell<Output>>,
    surroundings: Surroundings<'a>,
    code: Code<'a>,
}

type Outcome<T> = Result<T, Box<Refusal>>;

pub struct Mended {
    pub text: String,
    pub edits: Vec<Edit>,
    pub evidence: Evidence,
}

/// The text stays as it is where FileCheck's objection is not to where the checks match.
pub fn repair(test: &Breakage) -> Outcome<Mended> {
    let prefixes = || test.runs.iter().flat_map(|run| &run.settings.prefixes);
    let any_run = Settings { prefixes: prefixes().cloned().collect(), ..Settings::of([]) };
    let code: Vec<&str> =
        test.text.lines().map(|line| any_run.check_in(line).map_or(line, |it| &line[..it.lead.len()])).collect();
    let source = Source::new(test.text.as_bytes());
    let file = source.parse(test.language);
    let mender = Mender {
        runs: Runs::new(test),
        outputs: test.runs.iter().map(|_| OnceCell::new()).collect(),
        surroundings: Surroundings {
            file: &file,
            file_name: test.file_name,
            prefixes: prefixes().map(String::as_str).collect(),
        },
        code: Code::new(code.iter().copied()),
    };
    let mut order: Vec<usize> =
        (0..test.runs.len()).filter(|&run| test.runs[run].standing == Standing::Fails).collect();
    let untouched = Draft::new(test.text);
    if order
        .iter()
        .any(|&run| is_malformed(&mender.runs.checks(run, &untouched).1, &test.runs[run].settings.definitions))
    {
        order.clear();
    }
    let mut lessons = Lessons { certain: test.evidence.clone(), has_guessed: false };
    let mut outcome = mender.mend_all(&order, test.evidence, &mut lessons);
    if lessons.certain.len() > test.evidence.len() && lessons.has_guessed {
        outcome = mender.mend_all(&order, &lessons.certain.clone(), &mut lessons);
    }
    // The RUN line that goes first has its way with the checks that it shares.
    if let Err(refusal) = &outcome
        && matches!(refusal.reason, Reason::Disagreement { .. })
        && let Some(place) = order.iter().position(|&run| test.runs[run].line == refusal.run).filter(|&place| place > 0)
    {
        order[..=place].rotate_right(1);
        outcome = mender.mend_all(&order, &lessons.certain.clone(), &mut lessons).or(outcome);
    }
    let (text, edits) = outcome?.finish(|line| any_run.check_in(line).or_else(|| Check::in_comment(line)));
    Ok(Mended { text, edits, evidence: lessons.certain })
}

/// Such checks were not broken by any output, and FileCheck says best what is wrong with them.
fn is_malformed(checks: &[Compiled], definitions: &[String]) -> bool {
    let first = checks.iter().find(|check| !matches!(check.directive, Directive::Not | Directive::Dag));
    let parts = || checks.iter().flat_map(|check| &check.parts);
    let given = definitions.iter().filter_map(|it| Some(it.split_once('=')?.0));
    let defined: FxHashSet<&str> = parts().filter_map(|part| part.defines.as_deref()).chain(given).collect();
    first.is_some_and(|it| matches!(it.directive, Directive::Next | Directive::Same | Directive::Empty))
        || parts().any(|part| matches!(&part.accepts, Accepts::Variable(name) if !defined.contains(&**name)))
}

/// What one attempt leaves for the next.
struct Lessons {
    certain: Evidence,
    has_guessed: bool,
}

impl Lessons {
    /// A change is certain if little else changes on its line, or if it is made on two lines.
    fn learn(&mut self, alignment: &Alignment) {
        let mut seen = FxHashSet::default();
        for step in alignment.steps.iter().filter(|step| step.is_edit()) {
            let is_tied = alignment.ties.iter().any(|tie| tie[0].check == step.check);
            let rewrite = step.rewrite.as_ref().filter(|_| !is_tied);
            let is_certain = rewrite.is_some_and(|rewrite| rewrite.resemblance.intact >= CERTAIN);
            for change in FxHashSet::from_iter(rewrite.iter().flat_map(|rewrite| &rewrite.changes)) {
                if is_certain || (is_general(change) && !seen.insert(change)) {
                    self.certain.insert(change.clone());
                }
            }
            self.has_guessed |= !is_certain;
        }
    }
}

impl<'a> Mender<'a> {
    fn mend_all(&self, order: &[usize], evidence: &Evidence, lessons: &mut Lessons) -> Outcome<Draft<'a>> {
        let (mut draft, mut first_refusal) = (Draft::new(self.runs.test.text), None);
        let mut settled: Vec<usize> = (0..self.runs.test.runs.len()).filter(|run| !order.contains(run)).collect();
        for &run in order {
            match self.mend_run(run, &draft, &settled, evidence, lessons) {
                Ok(mended) => {
                    draft = mended.unwrap_or(draft);
                    settled.push(run);
                }
                // The other RUN lines may yet give the evidence that this one lacks.
                Err(refusal) => first_refusal = first_refusal.or(Some(refusal)),
            }
        }
        lessons.has_guessed |= first_refusal.is_some();
        let refusal = first_refusal.or_else(|| {
            order.iter().find_map(|&run| self.runs.needless_change(run, &draft).filter(|_| order.len() > 1))
        });
        refusal.map_or(Ok(draft), Err)
    }

    /// Nothing if the run passes as it is. The checks of the `settled` runs stay as they are.
    fn mend_run(
        &self,
        run: usize,
        draft: &Draft<'a>,
        settled: &[usize],
        evidence: &Evidence,
        lessons: &mut Lessons,
    ) -> Outcome<Option<Draft<'a>>> {
        let (matcher, (checks, compiled)) = (&self.runs.matchers[run], self.runs.checks(run, draft));
        if matcher.trace(&compiled).is_ok() {
            return Ok(None);
        }
        let sharer = |prefix: &str| settled.iter().copied().find(|&other| self.runs.shares(run, other, prefix));
        let is_generated =
            |index: usize| !draft.lines[index].is_new && self.runs.test.generated.contains(&draft.lines[index].origin);
        let locked = checks.iter().map(|(index, check)| is_generated(*index) || sharer(&check.prefix).is_some());
        let subject = Subject::new(
            (matcher, self.outputs[run].get_or_init(|| Output::new(matcher))),
            &compiled,
            locked.collect(),
            (&self.code, evidence),
        );
        let refuse = |mut doubt: Doubt| {
            let (index, check) = &checks[doubt.check];
            if doubt.reason == Reason::Generated {
                let other = sharer(&check.prefix).filter(|_| !is_generated(*index));
                doubt.reason = other.map_or(Reason::Generated, |other| self.runs.disagreement(other, draft, *index));
            }
            self.runs.refusal(run, draft.lines[*index].origin, doubt.reason, &doubt.lines)
        };

        let alignment = align(&subject).map_err(|dead_end| refuse(doubts::at_dead_end(&subject, dead_end)))?;
        lessons.learn(&alignment);
        if let Some(doubt) = doubts::first(&subject, &alignment, self.runs.test.allows_drops) {
            return Err(refuse(doubt));
        }
        let is_bound = |(index, check): &(usize, Check)| {
            code_beside(self.surroundings.file, &draft.lines[*index], check).is_none()
        };
        if let Some(step) =
            alignment.steps.iter().find(|it| (it.found.is_none() || it.is_moved) && is_bound(&checks[it.check]))
        {
            return Err(refuse(Doubt { reason: Reason::Inseparable, check: step.check, lines: Vec::new() }));
        }

        let mut prefixes: Vec<&str> =
            matcher.settings.prefixes.iter().map(String::as_str).filter(|it| sharer(it).is_none()).collect();
        prefixes.sort_by_key(|prefix| {
            (0..self.runs.test.runs.len()).filter(|&other| self.runs.shares(run, other, prefix)).count()
        });
        let output = self.runs.test.runs[run].output.lines().collect();
        let mut writer = Writer {
            subject: &subject,
            draft,
            checks: &checks,
            test: &self.surroundings,
            output,
            prefixes,
            follows_habits: true,
        };
        loop {
            let mended = writer.changes(&alignment.steps).map(|changes| draft.with(changes));
            let attempt = mended.as_ref().unwrap_or(draft);
            let (new_checks, new_compiled) = self.runs.checks(run, attempt);
            let Err(Failed { check, at }) = matcher.trace(&new_compiled) else { return Ok(mended) };
            if std::mem::take(&mut writer.follows_habits) {
                continue;
            }
            let (index, failing) = &new_checks[check];
            let (reason, line) = match (failing.directive, sharer(&failing.prefix).filter(|_| mended.is_none())) {
                (Directive::Not, _) => (Reason::Excluded, matcher.input.line_at(at)),
                (_, Some(other)) => (self.runs.disagreement(other, attempt, *index), matcher.input.line_at(at) + 1),
                _ => (Reason::NoEdit, matcher.input.line_at(at) + 1),
            };
            return Err(self.runs.refusal(run, attempt.lines[*index].origin, reason, &[line]));
        }
    }
}
