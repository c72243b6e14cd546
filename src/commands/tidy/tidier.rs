//! What the edits of `utc tidy` share.

use super::checked::{checks_by_function, prefix_lists};
use crate::engine::{Tester, regenerate};
use crate::error::{Error, Result};
use crate::filecheck::Pattern;
use crate::lit::named_prefixes;
use crate::syntax::{Arrangement, Keyword, Language, ScriptLine, Source, TestFile};

pub struct Tidier {
    pub arrangement: Arrangement,
    pub language: Language,
}

type PrefixedLine = (ScriptLine, Vec<String>);

/// The RUN lines that use FileCheck once and spell out their prefixes, which are the ones that can be edited.
pub fn editable(file: &TestFile) -> Result<Option<Vec<PrefixedLine>>> {
    let script = file.script()?;
    let uses: Vec<ScriptLine> = script
        .into_iter()
        .filter(|line| line.text.contains("FileCheck") || line.text.contains("check-prefix"))
        .collect();
    let is_plain = |line: &ScriptLine| {
        line.keyword == Keyword::Run
            && line.text.matches("FileCheck").count() == 1
            && !line.text.contains("%{")
            && !named_prefixes(&line.text).concat().contains('%')
    };
    Ok(uses
        .iter()
        .all(is_plain)
        .then(|| uses.into_iter().map(|line| (line.clone(), named_prefixes(&line.text))).collect()))
}

impl Tidier {
    /// `text` updated, if each RUN line then checks what it does in `reference`.
    pub fn regenerated(&self, tester: &mut Tester, text: &[u8], reference: &[u8]) -> Result<Option<Vec<u8>>> {
        let updated = match regenerate(tester, text, false) {
            Ok(updated) if updated.hand_written_failure.is_none() => updated.bytes,
            Ok(_) | Err(Error::Conflicts(_) | Error::Rejected { .. }) => return Ok(None),
            Err(error) if error.is_nothing_to_generate() => return Ok(None),
            Err(error) => return Err(error),
        };
        let is_equivalent = updated == reference || self.checked(&updated) == self.checked(reference);
        Ok(is_equivalent.then_some(updated))
    }

    /// For each function, what each RUN line checks of it, whatever the variables are called.
    pub fn checked(&self, text: &[u8]) -> Vec<(String, Vec<Vec<Pattern<'static>>>)> {
        let source = Source::new(text);
        let file = source.parse(self.language);
        let functions = checks_by_function(&file, self.arrangement, &prefix_lists(file.text()));
        functions
            .into_iter()
            .map(|(name, runs)| (name.to_owned(), runs.iter().map(|it| it.without_names()).collect()))
            .collect()
    }
}
