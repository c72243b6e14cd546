//! One RUN line, expanded and parsed.

use super::access::Access;
use super::built_in_names::unknown_in;
use super::builtin;
use super::command::{Command, Pipeline, Shell};
use super::condition::Features;
use super::shell;
use super::substitute::Substituter;
use crate::error::{Error, Result};
use crate::syntax::ScriptLine;

/// The first release of lit to reject `%T`.
const WITHOUT_SCRATCH_FOLDER: u32 = 22;

pub struct RunLine {
    pub source: ScriptLine,
    /// With the test's own `%if` and `DEFINE` resolved.
    pub resolved: String,
    pub pipelines: Vec<Pipeline>,
    /// Why it cannot be run here.
    pub problem: Option<Error>,
    pub access: Access,
    /// It runs FileCheck, or a line that does may read what it writes.
    pub is_needed: bool,
    /// What it runs, or whether it does, hangs on an `%if` whose condition cannot be known.
    pub(super) doubt: Option<Doubt>,
}

pub struct Doubt {
    pub condition: String,
    /// The other choice is to run nothing.
    pub is_all_or_nothing: bool,
}

impl RunLine {
    pub(super) fn new(
        source: ScriptLine,
        substituter: &Substituter,
        features: &Features,
        shell: Shell,
    ) -> Result<Self> {
        let line = source.number();
        substituter.unknown_conditions.take();
        let (mut text, mut guess, mut doubt) = (substituter.expand(&source, true)?, true, None);
        if let Some(condition) = substituter.unknown_conditions.take().into_iter().next() {
            let other = substituter.expand(&source, false)?;
            let is_all_or_nothing = text.is_empty() != other.is_empty();
            doubt = (other != text || substituter.unknown_conditions.take().len() > 1)
                .then_some(Doubt { condition, is_all_or_nothing });
            if text.is_empty() {
                (text, guess) = (other, false);
            }
        }
        let malformed = |problem| Error::Malformed { line, message: format!("bad RUN line: {problem}") };
        if shell == Shell::Bash {
            text = super::paths::reading_files_in_bash(&text);
        }
        let mut pipelines = shell::parse(&text, shell).map_err(malformed)?;
        let suite = features.settings.suite.as_ref();
        let lit_major = || suite.map(|suite| suite.lit_major).or_else(|| features.targets.major());
        if let Some(problem) = pipelines.iter().find_map(builtin::rejection) {
            return Err(malformed(problem));
        } else if (text.contains("%T") || text.contains("%/T"))
            && lit_major().is_some_and(|major| major >= WITHOUT_SCRATCH_FOLDER)
        {
            return Err(malformed("lit has no `%T` from LLVM 22 on; use `mkdir -p %t`, and `%t` as the folder".into()));
        }
        pipelines.iter_mut().flat_map(|it| &mut it.commands).for_each(builtin::imitate_diff);
        let problem = match unknown_name(&pipelines, suite.is_some()) {
            Some(name) if substituter.defines(name) => {
                return Err(malformed(format!(
                    "`{name}` is left over, since lit applies each substitution once, the latest first; \
                     define it above the substitution that uses it"
                )));
            }
            name => name.map(|name| Error::UnknownSubstitution { line, name: name.to_owned() }),
        };
        let (resolved, access) = (substituter.expand_own(&source, guess)?, Access::of(&pipelines));
        Ok(Self { source, resolved, pipelines, problem, access, is_needed: false, doubt })
    }

    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.pipelines.iter().flat_map(|pipeline| &pipeline.commands)
    }
}

/// Under a loaded suite nothing is unknown: what is left is text to lit too. But it cannot be a program.
fn unknown_name(pipelines: &[Pipeline], has_suite: bool) -> Option<&str> {
    let commands = pipelines.iter().flat_map(|pipeline| &pipeline.commands);
    let words = commands.flat_map(|command| command.all_words().take(if has_suite { 1 } else { usize::MAX }));
    words.filter(|word| !(has_suite && word.needs_bash)).find_map(unknown_in)
}
