//! `utc run`, a hidden command: lit's verdict on a test, by utc's own runner. `cargo xtask agreement` compares the two.

use crate::engine::{Outcome, Proposal, Request, Test, Tester, approve};
use crate::error::{Error, Result};
use crate::lit::Expectation;

pub fn run(request: &Request, test: Test) -> Result<Outcome> {
    let mut tester = Tester::new(request, test)?;
    let run = tester.run_every_line(test.bytes)?;
    // To lit, a line that cannot be run fails.
    let failure = run.failure.or_else(|| run.unverified.first().map(|note| Error::Usage(note.to_string())));
    match (run.expectation, failure) {
        (Expectation::Unsupported(reason), _) => Ok(Outcome::Skipped(reason)),
        (Expectation::Pass, Some(error)) => Err(error),
        (Expectation::Fail, None) => Err(Error::Usage("XFAIL applies, but the test passes".into())),
        _ => approve(&mut tester, test.bytes, Proposal::of(test.bytes.to_vec())),
    }
}
