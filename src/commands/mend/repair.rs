//! A test and the outputs of its RUN lines, into the mended text or a refusal. No I/O.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::align::{Code, Evidence, Output, Subject, align};
use super::doubts::{self, Doubt};
use super::write::{Draft, Surroundings, Writer};
use crate::filecheck::{Accepts, Check, Compiled, Directive, Failed, Matcher, Settings};
use crate::mending::{Edit, Reason, Refusal};

/// A check that keeps this much of itself, in percent, is surely the check for its line.
const CERTAIN: i32 = 70;

/// A RUN line that gives FileCheck the test's own checks.
pub struct Run<'a> {
    pub line: usize,
    pub settings: Settings,
    pub output: &'a str,
    pub standing: Standing,
}

/// FileCheck's verdict on a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Passes,
    Fails,
    /// The RUN line cannot be run here.
    Unknown,
}

pub struct Breakage<'a> {
    pub text: &'a str,
    pub file_name: &'a str,
    pub runs: Vec<Run<'a>>,
    /// The numbers of the lines that `utc update` writes.
    pub generated: FxHashSet<usize>,
    pub allows_drops: bool,
}

struct Mender<'a> {
    test: &'a Breakage<'a>,
    matchers: Vec<Matcher<'a>>,
    outputs: Vec<OnceCell<Output>>,
    surroundings: Surroundings<'a>,
    code: Code<'a>,
}

type Outcome<T> = Result<T, Box<Refusal>>;

pub fn repair(test: &Breakage) -> Outcome<(String, Vec<Edit>)> {
    let prefixes = test.runs.iter().flat_map(|run| &run.settings.prefixes).map(String::as_str).collect();
    let any_run = Settings {
        prefixes: Vec::from_iter(test.runs.iter().flat_map(|run| run.settings.prefixes.clone())),
        ..Settings::of([])
    };
    let code: Vec<&str> =
        test.text.lines().map(|line| any_run.check_in(line).map_or(line, |it| &line[..it.lead.len()])).collect();
    let mender = Mender {
        test,
        matchers: test.runs.iter().map(|run| Matcher::new(&run.settings, run.output)).collect(),
        outputs: test.runs.iter().map(|_| OnceCell::new()).collect(),
        surroundings: Surroundings { text: test.text, file_name: test.file_name, prefixes },
        code: Code::new(code.iter().copied()),
    };
    let mut order: Vec<usize> =
        (0..test.runs.len()).filter(|&run| test.runs[run].standing == Standing::Fails).collect();
    let mut lessons = Lessons::default();
    let mut outcome = mender.mend_all(&order, &Evidence::default(), &mut lessons);
    if !lessons.certain.is_empty() && lessons.has_guessed {
        outcome = mender.mend_all(&order, &lessons.certain.clone(), &mut lessons);
    }
    // The RUN line that goes first has its way with the checks that it shares.
    if let Err(refusal) = &outcome
        && let Some(place) = order.iter().position(|&run| test.runs[run].line == refusal.run).filter(|&place| place > 0)
    {
        order[..=place].rotate_right(1);
        outcome = mender.mend_all(&order, &lessons.certain.clone(), &mut lessons).or(outcome);
    }
    Ok(outcome?.finish(|line| any_run.check_in(line).or_else(|| Check::in_comment(line))))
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
#[derive(Default)]
struct Lessons {
    certain: Evidence,
    has_guessed: bool,
}

impl<'a> Mender<'a> {
    fn checks<'d>(&self, run: usize, draft: &'d Draft) -> (Vec<(usize, Check<'d>)>, Vec<Compiled>) {
        let matcher = &self.matchers[run];
        let lines = draft.lines.iter().enumerate();
        let checks: Vec<_> =
            lines.filter_map(|(index, line)| Some((index, matcher.settings.check_in(&line.text)?))).collect();
        let compiled = checks.iter().map(|(index, check)| matcher.compile(check, draft.lines[*index].origin)).collect();
        (checks, compiled)
    }

    fn reads(&self, run: usize, prefix: &str) -> bool {
        self.test.runs[run].settings.prefixes.iter().any(|it| it == prefix)
    }

    fn mend_all(&self, order: &[usize], evidence: &Evidence, lessons: &mut Lessons) -> Outcome<Draft<'a>> {
        let (mut draft, mut first_refusal) = (Draft::new(self.test.text), None);
        let mut settled: Vec<usize> = (0..self.test.runs.len()).filter(|run| !order.contains(run)).collect();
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
        let refusal = first_refusal
            .or_else(|| order.iter().find_map(|&run| self.needless_change(run, &draft).filter(|_| order.len() > 1)));
        refusal.map_or(Ok(draft), Err)
    }

    /// Nothing if the run passes as it is, or never could. The checks of the `settled` runs stay as they are.
    fn mend_run(
        &self,
        run: usize,
        draft: &Draft<'a>,
        settled: &[usize],
        evidence: &Evidence,
        lessons: &mut Lessons,
    ) -> Outcome<Option<Draft<'a>>> {
        let (matcher, (checks, compiled)) = (&self.matchers[run], self.checks(run, draft));
        if matcher.trace(&compiled).is_ok() || is_malformed(&compiled, &matcher.settings.definitions) {
            return Ok(None);
        }
        let sharer = |prefix: &str| settled.iter().copied().find(|&other| self.reads(other, prefix));
        let is_generated =
            |index: usize| !draft.lines[index].is_new && self.test.generated.contains(&draft.lines[index].origin);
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
                doubt.reason = other.map_or(Reason::Generated, |other| self.disagreement(other, draft, *index));
            }
            self.refusal(run, draft.lines[*index].origin, doubt.reason, &doubt.lines)
        };

        let alignment = align(&subject).map_err(|dead_end| refuse(doubts::at_dead_end(&subject, dead_end)))?;
        for step in alignment.steps.iter().filter(|step| step.is_edit()) {
            let is_tied = alignment.ties.iter().any(|tie| tie[0].check == step.check);
            match step.rewrite.as_ref().filter(|rewrite| rewrite.resemblance.intact >= CERTAIN && !is_tied) {
                Some(rewrite) => lessons.certain.extend(rewrite.changes.iter().cloned()),
                None => lessons.has_guessed = true,
            }
        }
        if let Some(doubt) = doubts::first(&subject, &alignment, self.test.allows_drops) {
            return Err(refuse(doubt));
        }

        let mut prefixes: Vec<&str> =
            matcher.settings.prefixes.iter().map(String::as_str).filter(|it| sharer(it).is_none()).collect();
        prefixes.sort_by_key(|prefix| (0..self.test.runs.len()).filter(|&other| self.reads(other, prefix)).count());
        let output = self.test.runs[run].output.lines().collect();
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
            let lead_of = |line: &str| matcher.settings.check_in(line).map_or(0, |check| check.lead.len());
            let mended = writer.changes(&alignment.steps).map(|changes| draft.with(changes, lead_of));
            let attempt = mended.as_ref().unwrap_or(draft);
            let (new_checks, new_compiled) = self.checks(run, attempt);
            let Err(Failed { check, at }) = matcher.trace(&new_compiled) else { return Ok(mended) };
            if std::mem::take(&mut writer.follows_habits) {
                continue;
            }
            let (index, failing) = &new_checks[check];
            let (reason, line) = match (failing.directive, sharer(&failing.prefix).filter(|_| mended.is_none())) {
                (Directive::Not, _) => (Reason::Excluded, matcher.input.line_at(at)),
                (_, Some(other)) => (self.disagreement(other, attempt, *index), matcher.input.line_at(at) + 1),
                _ => (Reason::NoEdit, matcher.input.line_at(at) + 1),
            };
            return Err(self.refusal(run, attempt.lines[*index].origin, reason, &[line]));
        }
    }

    /// With what the other run has for the check in the line with this index.
    fn disagreement(&self, other: usize, draft: &Draft, index: usize) -> Reason {
        if self.test.runs[other].standing == Standing::Unknown {
            return Reason::SharedWithUnverified { other_run: self.test.runs[other].line };
        }
        let (matcher, (checks, compiled)) = (&self.matchers[other], self.checks(other, draft));
        let passed = matcher.trace(&compiled).unwrap_or_default();
        let found =
            checks.iter().zip(&passed).find(|((place, _), _)| *place == index).map(|(_, it)| it.found.range.start);
        let line = found.map(|at| matcher.input.line(matcher.input.line_at(at)).trim().into());
        Reason::Disagreement { other_run: self.test.runs[other].line, other_line: line }
    }

    /// A shared check that another run changed or removed, though it still holds for this one.
    fn needless_change(&self, run: usize, draft: &Draft) -> Option<Box<Refusal>> {
        let (matcher, (checks, compiled)) = (&self.matchers[run], self.checks(run, draft));
        let passed = matcher.trace(&compiled).ok()?;
        let rows = || checks.iter().zip(&passed).filter(|((_, check), _)| check.directive != Directive::Not);
        let origin = |index: usize| draft.lines[index].origin;
        let changed = rows().filter_map(|((index, check), passed)| {
            let old = matcher.settings.check_in(draft.old(origin(*index)))?;
            let line = matcher.input.span(matcher.input.line_at(passed.found.range.start));
            let mut new = check.pattern.spelling().chars();
            let has_only_grown = old.pattern.spelling().chars().all(|letter| new.any(|it| it == letter));
            (!draft.lines[*index].is_new && !has_only_grown).then_some((origin(*index), line, passed))
        });
        let removed = draft.removed().iter().filter_map(|&number| {
            let (_, previous) = rows().rfind(|((index, _), _)| origin(*index) < number)?;
            let next = rows().find(|((index, _), _)| origin(*index) > number).map(|(_, it)| it);
            let end = next.map_or(matcher.input.text().len(), |it| it.found.range.start);
            Some((number, previous.found.range.end..end, next.unwrap_or(previous)))
        });
        changed.chain(removed).find_map(|(number, within, passed)| {
            let old = matcher.settings.check_in(draft.old(number))?;
            let other = (0..self.test.runs.len()).find(|&other| other != run && self.reads(other, &old.prefix))?;
            let found = matcher.find(&matcher.compile(&old, number), within, &passed.variables)?;
            let reason = Reason::Disagreement { other_run: self.test.runs[other].line, other_line: None };
            Some(self.refusal(run, number, reason, &[matcher.input.line_at(found.range.start)]))
        })
    }

    fn refusal(&self, run: usize, line: usize, reason: Reason, output: &[usize]) -> Box<Refusal> {
        let input = &self.matchers[run].input;
        let output =
            output.iter().filter(|&&it| it < input.line_count()).map(|&it| (it + 1, input.line(it).trim().into()));
        Box::new(Refusal { reason, run: self.test.runs[run].line, line, output: output.collect() })
    }
}
