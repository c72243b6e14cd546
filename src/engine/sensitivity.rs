//! Whether a test must be compiled again after its checks have changed.

use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::FxHasher;

use crate::lit::{Command, Plan};
use crate::run::Output;
use crate::syntax::{ScriptLine, TestFile};

/// Tools that skip comments, and mention a line only in a diagnostic.
const COMMENT_BLIND: [&str; 13] = [
    "opt",
    "llc",
    "clang",
    "llubi",
    "llvm-as",
    "llvm-dis",
    "llvm-extract",
    "llvm-link",
    "llvm-mc",
    "llvm-mca",
    "cat",
    "mkdir",
    "rm",
];

/// Those of MIR, between `<` and `>`, never get into a check.
static HEAP_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)[^<]0x(?:5[56]|7f)[0-9a-f]{10}\b").expect("a valid built-in pattern"));

/// What the outputs may depend on, beyond the code itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sensitivity {
    Code,
    LineNumbers,
    EveryByte,
}

impl Sensitivity {
    pub fn of(file: &TestFile, name: &str, plan: &Plan, outputs: &[&Output]) -> Self {
        let holds = |text: &[u8], needle: &str| memchr::memmem::find(text, needle.as_bytes()).is_some();
        let printed =
            |needles: &[&str]| outputs.iter().any(|output| needles.iter().any(|needle| holds(output, needle)));
        let compiles: Vec<&Command> = plan.commands().filter(|command| command.tool() == "clang").collect();
        // An address on the heap differs from one run to the next, which only a second run can show.
        let prints_address = || printed(&["0x5", "0x7f"]) && outputs.iter().any(|output| HEAP_ADDRESS.is_match(output));
        if plan.commands().any(reads_comments) || prints_address() || (!compiles.is_empty() && printed(&["!srcloc"])) {
            return Self::EveryByte;
        }

        let mentions_lines = printed(&["<stdin>:", &format!("{name}:")])
            || plan.lines.iter().any(|it| it.source.text.contains("%(line"))
            || plan.commands().any(emits_line_table);
        let clang_may_count_lines = || {
            const OPTIONS: [&str; 7] =
                ["-I", "-include", "-isystem", "-iquote", "-fsanitize", "-fprofile", "-fcoverage"];
            let is_telling =
                |argument: &str| argument.contains("LINE") || OPTIONS.iter().any(|it| argument.starts_with(it));
            let in_code = |line: &str| {
                ["_LINE", "source_location", "#line"].iter().any(|it| line.contains(it))
                    || (line.contains("include") && line.contains('"'))
            };
            // A file name in a string comes with a line number: in `assert`, annotations and OpenMP's locations.
            printed(&["!DI", "__omp_offloading_", &format!("{name}\\00"), &format!("{name};"), "<stdin>\\00"])
                || compiles.iter().any(|command| command.arguments().any(is_telling))
                || file.code_lines().any(|(_, line)| in_code(line.text))
                || (compiles.iter().any(|it| it.arguments().any(|it| it.starts_with("-verify")))
                    && aims_at_lines(file.text()))
        };
        if mentions_lines || (!compiles.is_empty() && clang_may_count_lines()) { Self::LineNumbers } else { Self::Code }
    }

    /// Equal for two texts that give the same outputs.
    pub fn fingerprint(self, file: &TestFile, script: &[ScriptLine]) -> u64 {
        let mut hasher = FxHasher::default();
        for line in script {
            (&line.text, line.text.contains("%(line").then_some(line.number())).hash(&mut hasher);
        }
        match self {
            Self::Code => file.code_lines().for_each(|(_, line)| line.code().hash(&mut hasher)),
            Self::LineNumbers => file.code_lines().for_each(|(index, line)| (index, line.text).hash(&mut hasher)),
            Self::EveryByte => file.text().hash(&mut hasher),
        }
        hasher.finish()
    }
}

fn reads_comments(command: &Command) -> bool {
    let only_substitutes = || command.arguments().all(|it| it.starts_with("s/") || matches!(it, "-e" | "-E" | "%s"));
    let is_blind = match command.tool() {
        "sed" => only_substitutes(),
        "clang" => !command.arguments().any(|it| it == "-E" || it.contains("-dump") || it.starts_with("-rewrite")),
        tool => COMMENT_BLIND.contains(&tool),
    };
    !is_blind && command.all_words().any(|word| word.text.contains("%s"))
}

/// That of IR comes from its metadata, and not from where the test has its lines.
fn emits_line_table(command: &Command) -> bool {
    let is_debug_option = |it: &str| it.starts_with("-g") || it.starts_with("-debug-info-kind");
    matches!(command.tool(), "clang" | "llvm-mc") && command.arguments().any(is_debug_option)
}

/// `-verify` comments such as `expected-warning@+1`.
fn aims_at_lines(text: &str) -> bool {
    crate::text::regex!("-(?:error|warning|note|remark)(?:-re)? ?@").is_match(text)
}

/// Whether a command that feeds no FileCheck may end differently once the checks in `text` have changed.
pub fn may_notice_checks(command: &Command, text: &str) -> bool {
    let verifies = command.arguments().any(|it| it.trim_start_matches('-').starts_with("verify"));
    reads_comments(command) || (verifies && (aims_at_lines(text) || text.contains("__LINE__")))
}
