//! What upstream's scripts do to a body that no check needs.

use crate::generate::body::Body;
use crate::generate::reading::Reading;
use crate::generate::scrub::push_squeezed;
use crate::generate::unit::Unit;
use crate::text::{BLANKS, without_trailing_digits};

/// The whitespace of IR and analyses: indentation stays, with a tab stop at every second column.
pub fn keeping_indentation(body: Body, drops_attribute_groups: bool) -> Body {
    let mut is_first = true;
    body.map_lines(|line, result| {
        let starts_text = std::mem::take(&mut is_first);
        let code = line.trim_start_matches(BLANKS);
        let mut indentation = &line[..line.len() - code.len()];
        // Upstream's pattern takes the indentation with it where the first word is one character long.
        if code.chars().nth(1).is_some_and(|second| BLANKS.contains(&second)) {
            indentation = &indentation[..indentation.len().min(usize::from(starts_text))];
        }
        let start = result.len();
        for blank in indentation.bytes().filter(|_| !code.is_empty()) {
            result.push_str(if blank == b'\t' && (result.len() - start) % 2 == 0 { "  " } else { " " });
        }
        push_squeezed(if drops_attribute_groups { without_attribute_groups(code) } else { code }, result);
    })
}

fn without_attribute_groups(mut line: &str) -> &str {
    loop {
        line = line.trim_end_matches(BLANKS);
        match without_trailing_digits(line).strip_suffix('#').filter(|rest| rest.len() + 1 < line.len()) {
            Some(rest) => line = rest,
            None => return line,
        }
    }
}

pub fn is_shortened(unit: &Unit) -> bool {
    unit.name.starts_with("stress") && unit.body.lines().count() < unit.loose_body().lines().count()
}

/// Upstream checks only the last line of a function whose name starts with `stress`.
pub fn shorten_stress_test(unit: &mut Unit, reading: Reading) {
    if unit.name.starts_with("stress") && !reading.is_verbatim {
        let last = unit.body.rows().last().into_iter().collect();
        let whole = std::mem::replace(&mut unit.body, last);
        unit.shared_body.get_or_insert(whole);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn whitespace_is_squeezed_but_indentation_stays() {
        let scrubbed = |text, drops| super::keeping_indentation(crate::generate::Lines::of(text).body(text), drops);
        assert_eq!(&*scrubbed("\tab  cd\t \n   \n  ; x\n", false), "  ab cd\n\n; x\n");
        assert_eq!(&*scrubbed("  call @f() #1 #22 ", true), "  call @f()");
    }
}
