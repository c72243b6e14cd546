//! Feeds every parser mutations of the fixtures and of the tools' outputs for them. Nothing may panic or hang.
//!
//! The seed is fixed. `UTC_FUZZ_ROUNDS` and `UTC_FUZZ_SEED` make a longer or another run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rustc_hash::FxHashSet;

use crate::checks::{self, Care, CheckedOutput, FunctionChecks, OldBodies, Section, Style};
use crate::kind::Kind;
use crate::lit::Plan;
use crate::lit::Settings;
use crate::options::{Options, parse_settings};
use crate::output::{AstReader, Batch, Format, Printed, Reading, Target, View, plain_answers};
use crate::release::Release;
use crate::run::{Runner, Toolchain, ToolchainRequest, Workspace};
use crate::syntax::{self, Language, OldChecks, Preamble, Source};

const FRAGMENTS: &[&str] = &[
    "\n",
    "\r\n",
    "\"",
    "'",
    "\\",
    " ",
    "\t",
    ":",
    ";",
    "é",
    "\u{a0}",
    "{",
    "}",
    "{{",
    "[[",
    "]]",
    "(",
    ")",
    "%",
    "@",
    "!",
    "#",
    "|",
    "&&",
    "2>&1",
    "%if a %{",
    "%}",
    "%else",
    "%{x}",
    "%(line",
    "RUN:",
    "DEFINE: %{x} =",
    "REQUIRES:",
    "UTC_ARGS:",
    "--filter",
    "-LABEL:",
    "R\"(",
    "/*",
    "<<<<<<< a\n",
    ">>>>>>> b\n",
    "...\n",
    "---\n",
    "name:",
    "define ",
    "label %",
    "99999999999999999999",
    "//  INSTS=\n",
    ".Lfunc_end0:\n",
];
const TRIPLES: &[&str] = &[
    "x86",
    "aarch64",
    "arm",
    "armv7-apple-darwin",
    "arm64e",
    "amdgcn",
    "mips",
    "powerpc",
    "riscv32",
    "wasm32",
    "nvptx",
    "spirv64",
    "other",
];

fn mutated(seed: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = seed.to_vec();
    for _ in 0..random.usize(1..8) {
        let start = random.usize(..=bytes.len());
        let end = (start + random.usize(..40)).min(bytes.len());
        let (removed, added) = match random.u8(..6) {
            0 => (start..end, Vec::new()),
            1 => (start..start, vec![random.u8(..)]),
            2 => (
                start..start,
                seed.iter().copied().skip(random.usize(..=seed.len())).take(random.usize(..200)).collect(),
            ),
            3 if random.u8(..4) == 0 => (start..bytes.len(), Vec::new()),
            _ => (start..start + random.usize(..=end - start) / 8, FRAGMENTS[random.usize(..FRAGMENTS.len())].into()),
        };
        bytes.splice(removed, added);
    }
    bytes
}

fn read_test(path: &Path, bytes: &[u8], toolchain: &Toolchain) -> Option<Plan> {
    let preamble = Preamble::of(bytes);
    let kind = preamble.kind().unwrap_or(Kind::Opt);
    let settings = preamble.headers.iter().filter_map(|header| header.settings().ok());
    settings
        .filter_map(|settings| Options::default().with(&settings).ok())
        .for_each(|options| drop(options.header_words(kind)));
    let language = Language::of(path, Some(kind));
    let source = Source::new(bytes);
    let file = source.parse(language);
    assert_eq!(file.edited(|_, line| Some(line.bytes.into())), bytes);
    drop((
        file.option_changes(),
        OldChecks::new(&file, kind, |_| None),
        OldBodies::of(&file),
        syntax::declarations(&file),
    ));
    drop((
        syntax::without_conflict_markers(bytes, language, kind),
        syntax::expand_templates(&file),
        crate::update::changes(path, b"", bytes),
    ));
    Plan::new(file.script().ok()?, &Settings::default(), toolchain).ok()
}

fn read_output(outputs: [&str; 2], random: &mut fastrand::Rng) {
    let release = Release::nearest(random.u32(21..=24));
    let extra =
        ["", "--check-globals all --check-attributes", "--filter-out a", "--scrub-attributes --print-fixed-stack"]
            [random.usize(..4)];
    let options =
        Options::default().with(&parse_settings(&format!("--version {} {extra}", random.u8(1..=7))).unwrap()).unwrap();
    let is_careful = random.bool();
    let care = Care {
        is_verbatim: is_careful,
        one_block_per_run: random.bool(),
        distinct_variables: is_careful,
        ..Care::default()
    };
    let names: FxHashSet<&str> = ["nothing", "mix"].into_iter().collect();
    let reading = Reading { options: &options, release, is_verbatim: is_careful, source_functions: &names };
    let assembly = Format::Assembly(Target::of_triple(TRIPLES[random.usize(..TRIPLES.len())], release));
    let prefixes = [["ALL".to_owned(), "A".into()], ["ALL".into(), "B".into()]];
    for format in [Format::Ir, assembly, Format::Selection, Format::Mir, Format::ValueTracking, Format::Analysis] {
        let listings = outputs.map(|output| format.read(output, reading).unwrap());
        let style = Style { kind: Kind::Opt, marker: ";", initial: &options, release, care };
        let checked = (0..2).map(|run| CheckedOutput {
            prefixes: &prefixes[run],
            listing: &listings[run],
            forgets_variables: false,
        });
        let old = OldBodies::default();
        let mut writer = FunctionChecks::new(style, format, checked.collect(), &old, |_| true);
        let mut lines = Vec::new();
        listings[0]
            .functions
            .iter()
            .for_each(|function| writer.function(&function.name, &options, is_careful, &mut lines));
        [Section::Leading, Section::Trailing]
            .into_iter()
            .for_each(|section| writer.globals(section, &options, &mut lines).unwrap());
        checks::defuse_keywords(&mut lines.iter_mut().collect::<Vec<_>>(), &["A"]);
    }
    checks::report_checks(&[(&prefixes[0], outputs[0]), (&prefixes[1], outputs[1])], &[], care);
    AstReader::new("t.c", &[], "").feed(outputs[0].as_bytes());
    let printed = || Printed { stdout: outputs[0].into(), stderr: outputs[1].into() };
    let view = View { disassembles: random.bool(), visible: [true, random.bool()], prints_nothing: random.bool() };
    assert_eq!(Batch { view, run: &|_| Ok(printed()) }.answers(&["a", "b", "a", "c"]).unwrap().len(), 4);
    assert!(plain_answers(view, &[(0, "a"), (2, "b")], &printed()).is_none_or(|answers| answers.len() == 2));
}

#[test]
fn no_parser_panics_or_hangs() {
    let number = |name, default| std::env::var(name).map_or(default, |value: String| value.parse().unwrap());
    let folder = PathBuf::from(std::env::var_os("UTC_LLVM_BIN").unwrap_or("/usr/lib/llvm-22/bin".into()));
    let toolchain =
        Toolchain::locate(&ToolchainRequest { folder: Some(folder), ..ToolchainRequest::default() }).unwrap();
    let pattern = format!("{}/fixtures/[oclma]*/*", glob::Pattern::escape(env!("CARGO_MANIFEST_DIR")));
    let tests: Vec<(PathBuf, Vec<u8>)> =
        glob::glob(&pattern).unwrap().flatten().map(|path| (path.clone(), std::fs::read(path).unwrap())).collect();
    let mut outputs: Vec<Vec<u8>> = Vec::new();
    let dump = "// RUN: %clang_cc1 -ast-dump=json -ast-dump-filter=one %s | FileCheck %s\n";
    for (path, bytes) in tests.iter().cloned().chain(
        tests.iter().find(|(path, _)| path.ends_with("functions.c")).map(|(path, _)| (path.clone(), dump.into())),
    ) {
        let (plan, workspace) = (read_test(&path, &bytes, &toolchain).unwrap(), Workspace::new(&path, None).unwrap());
        let runner = Runner {
            toolchain: &toolchain,
            paths: &workspace.paths,
            timeout: Duration::from_secs(60),
            trace: None,
            clang_arguments: &[],
        };
        outputs.extend(runner.execute(&plan).into_iter().map(|output| output.unwrap().unwrap().to_vec()));
    }

    let (first, rounds): (u64, u64) = (number("UTC_FUZZ_SEED", 0), number("UTC_FUZZ_ROUNDS", 100));
    let (progress, watched) = std::sync::mpsc::channel();
    let worker = std::thread::spawn(move || {
        for seed in first..first + rounds {
            progress.send(seed).unwrap();
            let mut random = fastrand::Rng::with_seed(seed);
            let (path, bytes) = &tests[random.usize(..tests.len())];
            read_test(path, &mutated(bytes, &mut random), &toolchain);
            let output = &outputs[random.usize(..outputs.len())];
            let texts = [mutated(output, &mut random), mutated(output, &mut random)];
            read_output(
                texts.each_ref().map(|text| String::from_utf8_lossy(text)).each_ref().map(|text| &**text),
                &mut random,
            );
        }
    });
    let last = std::iter::from_fn(|| watched.recv_timeout(Duration::from_secs(60)).ok()).last();
    assert!(last == Some(first + rounds - 1) && worker.join().is_ok(), "seed {last:?} panics or hangs");
}
