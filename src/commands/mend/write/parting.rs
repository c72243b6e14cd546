//! Parts a check from the code that shares its line.

use super::draft::Line;
use crate::filecheck::Check;
use crate::syntax::TestFile;
use crate::text::BLANKS;

/// What stays of the line if its check goes. Nothing if the two cannot be parted.
pub fn code_beside<'a>(file: &TestFile<'a>, line: &Line, check: &Check) -> Option<&'a str> {
    if line.is_new || line.is_moved {
        return Some("");
    }
    file.check_at(line.origin - 1, |word| word == check.prefix)?.code
}

/// What stands before a check like this one that is alone on its line.
pub fn lead_alone(file: &TestFile, line: &Line, check: &Check) -> String {
    let blanks = &check.lead[..check.lead.len() - check.lead.trim_start_matches(BLANKS).len()];
    match code_beside(file, line, check) {
        Some("") => check.lead.to_string(),
        Some(code) => [blanks, check.lead[code.len()..].trim_start_matches(BLANKS)].concat(),
        None => [blanks, file.own_marker(), " "].concat(),
    }
}
