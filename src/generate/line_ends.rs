//! `--check-line-ends`: each check also says that nothing precedes or follows it on its line.
//!
//! It works on the finished checks of any format, beside the lines of output that they pin.

use rustc_hash::FxHashMap;

use super::job::Job;
use super::scrub::push_squeezed;
use crate::filecheck::{Check, Directive, Pattern, Piece, without_line_ends};
use crate::lit::Command;
use crate::syntax::Layout;
use crate::text::BLANKS;

const COMMENT_STARTS: [char; 5] = [';', '#', '/', '@', '!'];

/// What FileCheck's options ask of a check, for any of the runs that read it.
#[derive(Clone, Copy, Default)]
struct Demands {
    full_lines: bool,
    exact_blanks: bool,
}

/// What a line of output has beyond one end of its check.
#[derive(Clone, Copy, PartialEq)]
enum Beyond {
    Nothing,
    Blanks,
    /// It starts with this character.
    Comment(char),
    /// Text that the check leaves out on purpose, as a label may leave out the arguments.
    Text,
}

pub fn close_line_ends(job: &Job, layout: &mut Layout) {
    let outputs = job.members.iter().map(|member| {
        let demands = Demands::of(&job.plan.runs[member.run].filecheck.command);
        (member.run, (Vec::from_iter(member.output.lines()), demands))
    });
    let outputs: FxHashMap<usize, _> = outputs.collect();
    let (mut is_continued, mut continuation) = (false, Pattern::default());
    layout.retain_new_checks_upwards(|check, pins| {
        let lines: Vec<&str> = pins.iter().filter_map(|pin| outputs[&pin.run].0.get(pin.line).copied()).collect();
        let demands = pins.iter().map(|pin| outputs[&pin.run].1).fold(Demands::default(), Demands::or);
        let continues = check.directive == Directive::Same;
        // No check can share a line with another if each must match all of it.
        if demands.full_lines {
            std::mem::take(&mut continuation).pieces().for_each(|piece| check.pattern.push(piece));
            if continues {
                continuation = std::mem::take(&mut check.pattern);
                return false;
            } else if check.directive == Directive::Label && check.pattern.has_variables() {
                check.directive = Directive::Plain;
            }
        }
        let ends_line = !std::mem::replace(&mut is_continued, continues);
        if check.directive != Directive::Empty && !lines.is_empty() {
            close(check, &lines, demands, ends_line);
        }
        true
    });
}

impl Demands {
    fn of(filecheck: &Command) -> Self {
        Self {
            full_lines: filecheck.has_flag("match-full-lines"),
            exact_blanks: filecheck.has_flag("strict-whitespace"),
        }
    }

    fn or(self, other: Self) -> Self {
        Self { full_lines: self.full_lines || other.full_lines, exact_blanks: self.exact_blanks || other.exact_blanks }
    }
}

fn close(check: &mut Check, lines: &[&str], demands: Demands, ends_line: bool) {
    let own = without_line_ends(check.pattern.spelling());
    let (text, blanks) = (own.trim_matches(BLANKS), if demands.exact_blanks { "[[:blank:]]" } else { " " });
    let pattern = Pattern::new(text);
    let before: Vec<Beyond> = lines.iter().map(|line| before(&pattern, line)).collect();
    let after: Vec<Beyond> = lines.iter().map(|line| after(&pattern, line)).collect();

    let mut closed = Pattern::default();
    match before[0] {
        // FileCheck takes the end of the last match for the start of a line.
        _ if check.directive == Directive::Same => {
            [Piece::Regex("^"), Piece::Text(indentation(own))].into_iter().for_each(|piece| closed.push(piece))
        }
        _ if before.contains(&Beyond::Text) => {
            let start =
                check.pattern.pieces().next().filter(|it| matches!(it, Piece::Regex(it) if it.starts_with('^')));
            start.or(demands.full_lines.then_some(Piece::Regex(".*"))).into_iter().for_each(|it| closed.push(it));
        }
        _ if lines.iter().any(|line| indentation(line) != indentation(lines[0])) => {
            closed.push(Piece::Regex(&format!("^{blanks}*")));
        }
        first => {
            let kept = if demands.exact_blanks || indentation(own).is_empty() { lines[0] } else { own };
            closed.push(Piece::Regex("^"));
            closed.push(Piece::Text(if first == Beyond::Blanks { indentation(kept) } else { "" }));
        }
    }
    match demands.exact_blanks {
        true => push_with_exact_blanks(&pattern, lines, &mut closed),
        false => closed.push(Piece::Text(text)),
    }
    if let Some(end) = end_regex(&after, blanks, demands).filter(|_| ends_line) {
        closed.push(Piece::Regex(&end));
    } else if check.pattern.spelling().ends_with("{{$}}") {
        closed.push(Piece::Regex("$"));
    }
    check.pattern = closed;
    if demands.full_lines && demands.exact_blanks {
        check.padding = "";
    }
}

fn end_regex(after: &[Beyond], blanks: &str, demands: Demands) -> Option<String> {
    let mut starts: Vec<char> =
        after.iter().filter_map(|it| if let Beyond::Comment(start) = it { Some(*start) } else { None }).collect();
    let is_always_commented = starts.len() == after.len();
    starts.sort_unstable();
    starts.dedup();
    let comment = match starts[..] {
        [only] => format!("{only}.*"),
        _ => format!("[{}].*", String::from_iter(&starts)),
    };
    Some(match () {
        _ if after.contains(&Beyond::Text) => return demands.full_lines.then(|| ".*".into()),
        _ if is_always_commented => format!("{blanks}*{comment}$"),
        _ if !starts.is_empty() => format!("{blanks}*({comment})?$"),
        _ if after.contains(&Beyond::Blanks) => format!("{blanks}*$"),
        _ => "$".into(),
    })
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches(BLANKS).len()]
}

fn squeezed(text: &str) -> String {
    let mut result = String::new();
    push_squeezed(text.trim_start_matches(BLANKS), &mut result);
    result
}

/// A pattern that starts with a variable or a regex is taken to start its line. FileCheck has the last word.
fn before(pattern: &Pattern, line: &str) -> Beyond {
    match pattern.pieces().next() {
        Some(Piece::Text(text)) if !squeezed(line).starts_with(&squeezed(text)) => Beyond::Text,
        _ if line.starts_with(BLANKS) => Beyond::Blanks,
        _ => Beyond::Nothing,
    }
}

fn after(pattern: &Pattern, line: &str) -> Beyond {
    let (pieces, code) = (Vec::from_iter(pattern.pieces()), squeezed(line));
    let last = pieces.last().copied();
    let ends_line = match last {
        Some(Piece::Text(text)) => code.ends_with(&squeezed(text)),
        other => other == Some(Piece::Regex(".*")),
    };
    // Each text is looked for after the one before it. What a variable matches holds no blank.
    let mut texts = pieces.iter().filter_map(|it| if let Piece::Text(text) = it { Some(squeezed(text)) } else { None });
    let rest = texts.try_fold(code.as_str(), |rest, text| Some(rest.split_once(&text)?.1)).map(str::trim_start);
    let rest = match last {
        _ if ends_line => Some(""),
        Some(Piece::Text(_)) => rest,
        _ => rest.map(|rest| rest.split_once(' ').map_or("", |(_, rest)| rest)),
    };
    match rest.map(|rest| rest.chars().next()) {
        Some(None) if line.ends_with(BLANKS) => Beyond::Blanks,
        Some(None) => Beyond::Nothing,
        Some(Some(start)) if COMMENT_STARTS.contains(&start) => Beyond::Comment(start),
        _ => Beyond::Text,
    }
}

/// Each gap between words is spelled as the output has it, where the words of the two pair off.
fn push_with_exact_blanks(pattern: &Pattern, lines: &[&str], closed: &mut Pattern) {
    fn gaps(text: &str) -> Vec<&str> {
        text.split(|c| !BLANKS.contains(&c)).filter(|gap| !gap.is_empty()).collect()
    }
    let printed = gaps(lines[0].trim());
    let texts = pattern.pieces().map(|piece| if let Piece::Text(text) = piece { gaps(text).len() } else { 0 });
    let pair_off = texts.sum::<usize>() == printed.len() && lines.iter().all(|line| gaps(line.trim()) == printed);
    let (mut printed, is_single) = (printed.iter(), lines.iter().flat_map(|it| gaps(it.trim())).all(|gap| gap == " "));
    for piece in pattern.pieces() {
        let Piece::Text(mut text) = piece else {
            closed.push(piece);
            continue;
        };
        while let Some(at) = text.find(BLANKS) {
            closed.push(Piece::Text(&text[..at]));
            let gap = printed.next().copied().filter(|_| pair_off).or(is_single.then_some(" "));
            closed.push(gap.map_or(Piece::Regex("[[:blank:]]+"), Piece::Text));
            text = text[at..].trim_start_matches(BLANKS);
        }
        closed.push(Piece::Text(text));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn closed(pattern: &str, lines: &[&str], demands: Demands) -> String {
        let mut check = Check::new(";", "A", Directive::Next, " ", Pattern::new(pattern));
        close(&mut check, lines, demands, true);
        check.pattern.spelling().to_owned()
    }

    #[test]
    fn only_what_the_check_leaves_out_stays_open() {
        let closed = |pattern, lines: &[&str]| closed(pattern, lines, Demands::default());
        assert_eq!(closed("  ret i8 [[A]]", &["  ret i8 %a"]), "{{^}}  ret i8 [[A]]{{$}}");
        assert_eq!(closed("[[EXIT]]:", &["exit:    ; preds = %0"]), "{{^}}[[EXIT]]:{{ *;.*$}}");
        assert_eq!(closed("f:", &["f: # @f", "_f:"]), "f:{{ *(#.*)?$}}");
        assert_eq!(closed("@f(", &["define i8 @f(i8 %a) {"]), "@f(");
    }

    #[test]
    fn strict_whitespace_gets_the_blanks_of_the_output() {
        let strict = Demands { exact_blanks: true, full_lines: false };
        assert_eq!(closed("  mov a, b", &["\tmov\ta, b"], strict), "{{^}}\tmov\ta, b{{$}}");
        assert_eq!(closed("mov a", &["mov\ta", "mov a"], strict), "{{^}}mov{{[[:blank:]]+}}a{{$}}");
    }
}
