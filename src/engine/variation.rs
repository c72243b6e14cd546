//! Keeps an update from turning a passing test into one that passes only by chance.
//!
//! Where the order of a tool's output varies, people use `-DAG` or remove the checks on globals. Only more runs can
//! show that it does, and they are too dear for any test but one where an update would undo that.

use bstr::ByteSlice;

use super::tester::Tester;
use crate::error::{Error, Result};
use crate::review::{Change, Review};
use crate::syntax::{Header, Preamble};

/// An order that follows addresses may repeat by chance.
const EQUAL_RUNS: usize = 3;
const MAX_RUNS: usize = 8;

pub fn check_output_repeats(tester: &mut Tester, old: &[u8], new: &[u8], review: &Review) -> Result<()> {
    let changes = review.by_function();
    let has_new_function = changes.iter().any(|it| it.change == Change::Appeared && !it.gains_globals);
    let may_be_trimmed = changes.iter().any(|it| it.gains_globals) && !has_new_function;
    let unordered = |text: &[u8]| text.find_iter("-DAG:").count();
    // Passes of MLIR order their results by address more often than LLVM's, and hand-written checks put up with that.
    let is_conversion = Preamble::of(old).headers.is_empty() && Preamble::of(new).headers.iter().any(Header::is_own);
    if !(may_be_trimmed || is_conversion || unordered(old) > unordered(new))
        || !tester.request.verifies
        || !tester.rejections(old, old, None)?.is_empty()
    {
        return Ok(());
    }
    let mut has_varied = false;
    for round in 0..MAX_RUNS {
        if round == EQUAL_RUNS && !has_varied && !is_conversion {
            break;
        }
        has_varied |= tester.execute_again(new)?;
        if let Some(rejection) = tester.rejections(new, new, None)?.into_iter().next().filter(|_| has_varied) {
            return Err(Error::Varies { line: tester.line_of(rejection.run), failure: rejection.failure });
        }
    }
    Ok(())
}
