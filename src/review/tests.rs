//! What a review shows and hides.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const RUN: &str = "; RUN: opt | FileCheck %s\n";

/// A function for each list of checks.
fn test(functions: &[&[&str]]) -> String {
    let block = |(at, checks): (usize, &&[&str])| {
        let checks: String = checks.iter().map(|check| format!("; CHECK-NEXT: {check}\n")).collect();
        format!("; CHECK-LABEL: @f{at}(\n{checks}code\n")
    };
    RUN.to_owned() + &functions.iter().enumerate().map(block).collect::<String>()
}

fn shown(old: &str, new: &str) -> Vec<String> {
    let word = |(mark, text): &(Mark, String)| match mark {
        Mark::Same => text.clone(),
        Mark::Removed => format!("<-{text}>"),
        Mark::Added => format!("<+{text}>"),
    };
    let edits = Review::new(old.as_bytes(), new.as_bytes()).edits.into_iter();
    edits.map(|it| format!("{} {}", it.places.len(), it.example.iter().map(word).collect::<String>())).collect()
}

#[test]
fn an_insertion_that_shifts_every_number_is_one_edit() {
    let old = test(&[&["[[T0:%.*]] = load @a", "[[T1:%.*]] = load [[T0]]", "ret [[T1]]"]]);
    let new = test(&[&["[[T0:%.*]] = call @g", "[[T1:%.*]] = load @a", "[[T2:%.*]] = load [[T1]]", "ret [[T2]]"]]);
    assert_eq!(shown(&old, &new), ["1 <+CHECK-NEXT: [[T0:%.*]] = call @g>"]);
}

#[test]
fn like_edits_are_gathered_and_a_swap_is_not_among_them() {
    let body = |operands: &'static str| ["[[A:%.*]] = load @a", "[[B:%.*]] = load @b", "[[C:%.*]] = load @c", operands];
    let old = test(&[&body("sub [[A]], [[B]]"), &body("sub [[A]], [[B]]"), &body("sub [[A]], [[B]]")]);
    let new = test(&[&body("sub [[A]], [[C]]"), &body("sub [[C]], [[B]]"), &body("sub [[B]], [[A]]")]);
    let swap = "1 CHECK-NEXT: sub <-[[A]]><+[[B]]>, <-[[B]]><+[[A]]>";
    assert_eq!(shown(&old, &new), ["2 CHECK-NEXT: sub [[A]], <-[[B]]><+[[C]]>", swap]);
}

#[test]
fn a_variable_that_functions_share_is_renamed_in_all_or_none() {
    let old = test(&[&["a [[M1:!.*]]", "b [[M2:!.*]]"], &["c [[M1]]"]]);
    assert_eq!(shown(&old, &old.replace("M1", "M7")), [""; 0]);
    assert_eq!(shown(&old, &old.replace("c [[M1", "c [[M2")), ["1 CHECK-NEXT: c <-[[M1]]><+[[M2]]>"]);
}

#[test]
fn names_that_mean_something_are_not_renames() {
    let old = test(&[&["a [[GIVEN]] [[$KEPT:.*]] [[#%x,N:]]", "b [[#min(N,2)+1]]"]]).replace("%s", "%s -DGIVEN=1");
    assert_eq!(shown(&old, &old.replace("N:", "K:").replace("(N", "(K").replace("$KEPT", "$X")), [""; 0]);
    for (from, to) in [("[[GIVEN", "[[OTHER"), ("$KEPT", "KEPT"), ("min(", "max("), ("%x", "%d"), ("(N", "(K")] {
        assert_eq!(shown(&old, &old.replace(from, to)).len(), 1, "{from}");
    }
}

#[test]
fn blanks_count_only_where_filecheck_minds_them() {
    let old = test(&[&["add a, b"]]);
    assert_eq!(shown(&old, &old.replace("add ", "  add\t ").replace('\n', " \r\n")), [""; 0]);
    assert_eq!(shown(&old, &old.replace(", ", ",")).len(), 1);
    let strict = old.replace("%s", "%s --strict-whitespace");
    assert_eq!(shown(&strict, &strict.replace("add ", "add  ")).len(), 1);
}

#[test]
fn a_check_is_no_code_whatever_comment_holds_it() {
    for (start, is_code) in [("  ! ", false), ("/* ", false), ("-- ", false), ("nop ; ", true)] {
        let review = Review::new(b"; CHECK: a\n", format!("; CHECK: a\n{start}CHECK: b\n").as_bytes());
        assert_eq!((review.edits.len(), !review.outside.is_empty()), (1, is_code), "{start}");
    }
}

#[test]
fn a_split_prefix_shows_what_each_run_line_sees() {
    let runs = "; RUN: a | FileCheck %s --check-prefixes=CHECK,A\n; RUN: b | FileCheck %s --check-prefixes=CHECK,B\n";
    let block = |prefix: &str, value: u32| format!("; {prefix}-LABEL: @f(\n; {prefix}-NEXT: ret {value}\n");
    let edits = shown(&(runs.to_owned() + &block("CHECK", 1)), &(runs.to_owned() + &block("A", 1) + &block("B", 2)));
    assert_eq!(edits, ["1 <-CHECK><+A>-LABEL: @f(", "1 <-CHECK><+B>-LABEL: @f(", "1 B-NEXT: ret <-1><+2>"]);
}

#[test]
fn functions_are_told_apart_by_what_became_of_them() {
    let old = test(&[&["ret"], &["[[A:%.*]] = x", "ret [[A]]"], &["ret"], &["ud2"]]);
    let new = test(&[&["ret"], &["[[B:%.*]] = x", "ret [[B]]"], &["a:", "nop", "ret"], &["ret"]]).replace("f3", "g");
    let functions = Review::new(old.as_bytes(), new.as_bytes()).by_function();
    let found: Vec<_> = functions.iter().map(|it| (it.name.as_str(), it.change, it.instructions)).collect();
    let expected = [
        ("f2", Change::Changed, [1, 2]),
        ("g", Change::Appeared, [0, 1]),
        ("f3", Change::Vanished, [1, 0]),
        ("f1", Change::Renamed, [2, 2]),
    ];
    assert_eq!(found, expected);
    assert_eq!(functions[0].opcodes, [("nop".to_owned(), 1)]);
}

#[test]
fn one_edit_is_found_among_thousands_of_like_checks() {
    let chain = |length: usize, odd: usize| {
        let check = |at: usize| format!("[[T{at}:%.*]] = {} [[T{}]]", if at == odd { "udiv" } else { "load" }, at - 1);
        test(&[&(1..length).map(check).collect::<Vec<_>>().iter().map(String::as_str).collect::<Vec<_>>()])
    };
    let user = "1 CHECK-NEXT: [[T2501:%.*]] = load <-[[T2499]]><+[[T2500]]>";
    assert_eq!(shown(&chain(5000, 0), &chain(5001, 2500)), ["1 <+CHECK-NEXT: [[T2500:%.*]] = udiv [[T2499]]>", user]);
}

/// A check whose variables are numbers, so that what it means is plain without the code under test.
#[derive(Clone, Debug, PartialEq)]
struct Model {
    prefix: &'static str,
    directive: &'static str,
    text: &'static str,
    /// Each with the regex that defines it, or nothing for a use.
    variables: Vec<(usize, Option<&'static str>)>,
}

const VARIABLES: usize = 5;

fn model() -> impl Strategy<Value = Model> {
    use proptest::sample::select;
    let variables = proptest::collection::vec((0..VARIABLES, select(&[None, None, Some("%.*"), Some(".*")][..])), 0..4);
    let directives = select(&["-NEXT", "-NEXT", "-NEXT", "", "-SAME", "-NOT", "-DAG", "-COUNT-2", "-LABEL"][..]);
    let texts = select(&["add i32", "add i64", "load", "@f(", "@g(", "{{.*}}", "define @f(", "Function Attrs: x"][..]);
    (select(&["CHECK", "CHECK", "A"][..]), directives, texts, variables)
        .prop_map(|(prefix, directive, text, variables)| Model { prefix, directive, text, variables })
}

fn written(checks: &[Model], names: &[usize]) -> String {
    let check = |Model { prefix, directive, text, variables }: &Model| {
        let variable = |&(it, regex): &(usize, Option<&str>)| {
            format!(" [[V{}{}]]", names[it], regex.map_or(String::new(), |regex| format!(":{regex}")))
        };
        format!("; {prefix}{directive}: {text}{}\n", variables.iter().map(variable).collect::<String>())
    };
    RUN.replace("%s", "%s --check-prefixes=CHECK,A") + &checks.iter().map(check).collect::<String>()
}

/// The checks with each variable numbered by the mention that gives it its value.
fn meaning(checks: &[Model]) -> Vec<Model> {
    let (mut checks, mut origins) = (checks.to_vec(), [None; VARIABLES]);
    for (at, (variable, regex)) in checks.iter_mut().flat_map(|check| &mut check.variables).enumerate() {
        let origin = origins[*variable].filter(|_| regex.is_none()).unwrap_or(at);
        (origins[*variable], *variable) = (Some(origin), origin);
    }
    checks
}

fn names() -> impl Strategy<Value = Vec<usize>> {
    Just((0..2 * VARIABLES).collect::<Vec<_>>()).prop_shuffle()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_consistent_renaming_is_hidden(checks in proptest::collection::vec(model(), 1..20), old in names(), new in names()) {
        let review = Review::new(written(&checks, &old).as_bytes(), written(&checks, &new).as_bytes());
        prop_assert!(review.edits.is_empty() && review.outside.is_empty());
        prop_assert!(review.functions.iter().all(|it| it.change == Change::Renamed));
    }

    #[test]
    fn no_other_edit_is_hidden(
        checks in proptest::collection::vec(model(), 2..20),
        (old, new, other) in (names(), names(), model()),
        (kind, at, to) in (0..9, any::<prop::sample::Index>(), any::<prop::sample::Index>()),
    ) {
        let (mut edited, at, to) = (checks.clone(), at.index(checks.len()), to.index(checks.len()));
        match kind {
            0 => _ = edited.remove(at),
            1 => edited.insert(at, other),
            2 => edited.swap(at, to),
            3 => edited[at].prefix = other.prefix,
            4 => edited[at].directive = other.directive,
            5 => edited[at].text = other.text,
            6 => edited[at].variables.reverse(),
            7 => edited[at].variables.iter_mut().zip(other.variables).take(1).for_each(|(it, other)| it.0 = other.0),
            _ => edited[at].variables.iter_mut().zip(other.variables).take(1).for_each(|(it, other)| it.1 = other.1),
        }
        let is_silent = shown(&written(&checks, &old), &written(&edited, &new)).is_empty();
        prop_assert_eq!(is_silent, meaning(&checks) == meaning(&edited));
    }
}
