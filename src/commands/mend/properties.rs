//! Whatever happens to an output, a mend passes and leaves all but the checks as it was.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::repair::repair;
use super::runs::{Breakage, Part, Run, Standing};
use crate::filecheck::{Compiled, Directive, Matcher, Settings};
use crate::syntax::Language;

const LINE: &str = r"( ?(add|load|é|%[ab1-3]|r[12]|0x1f|\[\[|\{\{|[(),:=]|  )){0,6}";
const CHECK: &str = concat!(
    r"(; CHECK(|||-NEXT|-NEXT|-SAME|-DAG|-NOT|-LABEL|-COUNT-2):",
    r"( ?(add|load|é|%a|r1|[(),:=]|\{\{\.\*\}\}|\{\{r\[0-9\]\}\}|\[\[V:%\.\*\]\]|\[\[V\]\]|\[\[#N:\]\]|\[\[#N\+1\]\])){1,5}",
    r"|; CHECK-EMPTY:|code)"
);
const OPTIONS: [&str; 5] = ["", "--match-full-lines", "--strict-whitespace", "--ignore-case", "--enable-var-scope"];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_mend_passes_and_keeps_code_and_exclusions(
        lines in prop::collection::vec(LINE, 1..10),
        checks in prop::collection::vec(CHECK, 1..6),
        options in prop::sample::subsequence(&OPTIONS, 0..3),
    ) {
        let (output, text, settings) = (lines.join("\n") + "\n", checks.join("\n") + "\n", Settings::of(options));
        let runs = vec![Run { line: 1, part: Part::WHOLE, settings: settings.clone(), output: &output, standing: Standing::Fails }];
        let (generated, evidence) = Default::default();
        let test = Breakage { text: &text, file_name: "t", language: Language::Ir, runs, generated, allows_drops: true, evidence: &evidence };
        if let Some(mended) = repair(&test).ok().filter(|it| !it.edits.is_empty()) {
            let stays = |line: &&str| settings.check_in(line).is_none_or(|check| check.directive == Directive::Not);
            prop_assert!(text.lines().filter(stays).eq(mended.text.lines().filter(stays)));
            let matcher = Matcher::new(&settings, &output);
            let checks = mended.text.lines().filter_map(|line| settings.check_in(line));
            let checks: Vec<Compiled> = checks.map(|check| matcher.compile(&check, 1)).collect();
            prop_assert!(matcher.trace(&checks).is_ok());
        }
    }
}
