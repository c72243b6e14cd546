//! `utc update --mend`: one command's result goes on to the other.

use crate::commands;
use crate::engine::{Note, Outcome, Request, Test};
use crate::error::{Error, Result};
use crate::syntax::Preamble;

pub fn update_and_mend(request: &Request, test: Test) -> Result<Outcome> {
    if Preamble::of(test.bytes).headers.is_empty() {
        return commands::mend(request, test);
    }
    let updated = match commands::update(request, test) {
        Ok(Outcome::Done(updated)) if updated.proposal().hand_written_failure.is_some() => updated,
        Err(Error::UnknownScript { .. }) => return commands::mend(request, test),
        other => return other,
    };
    let bytes = &updated.proposal().bytes;
    let is_on_disk = test.is_on_disk && bytes == test.bytes;
    Ok(Outcome::Done(match commands::mend(request, Test { bytes, is_on_disk, ..test }) {
        Ok(Outcome::Done(mended)) => updated.followed_by(mended),
        Ok(Outcome::Skipped(reason)) => updated.with_note(Note::NotMended { line: None, reason }),
        Err(error) if is_on_disk || matches!(error, Error::Interrupted) => return Err(error),
        // The generated checks are still worth writing.
        Err(error) => updated.with_note(Note::NotMended { line: error.line(), reason: error.to_string() }),
    }))
}
