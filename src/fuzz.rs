//! Feeds every parser mutations of the fixtures and of the tools' outputs for them. Nothing may panic or hang,
//! and the code must survive.
//!
//! The seed is fixed. `UTC_FUZZ_ROUNDS` and `UTC_FUZZ_SEED` make a longer or another run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;

use crate::error::{Result, ToolFailure};
use crate::formats::{Candidate, Kind, Memo, Printed, Tools};
use crate::generate::{self, Job, Member, Reader, Reading, Repair, Repairs, Slots};
use crate::lit::{Command, Plan, Settings};
use crate::options::{Options, Timeline, parse_settings};
use crate::release::Release;
use crate::review::{Keeping, Review, merged};
use crate::run::{Runner, Start, Toolchain, ToolchainRequest, Workspace};
use crate::syntax::{self, Language, OldChecks, Placement, Preamble, Source};

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "\n", "\r\n", "\"", "'", "\\", " ", "\t", ":", ";", "é", "\u{a0}", "{", "}", "{{", "[[", "]]", "(", ")", "%", "@",
    "!", "#", "|", "&&", "2>&1", "%if a %{", "%}", "%else", "%{x}", "%(line", "RUN:", "DEFINE: %{x} =", "REQUIRES:",
    "UTC_ARGS:", "--filter", "-LABEL:", "R\"(", "/*", "<<<<<<< a\n", ">>>>>>> b\n", "...\n", "---\n", "name:",
    "define ", "label %", "99999999999999999999", "//  INSTS=\n", ".Lfunc_end0:\n",
];
#[rustfmt::skip]
const TRIPLES: &[&str] = &[
    "x86", "aarch64", "arm", "armv7-apple-darwin", "arm64e", "amdgcn", "mips", "powerpc", "riscv32", "wasm32", "nvptx",
    "spirv64", "other",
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

/// Answers every question with the same two texts.
struct Parrot<'a> {
    test: &'a [u8],
    outputs: [&'a str; 2],
    memo: Memo,
}

impl Tools for Parrot<'_> {
    fn text(&self) -> &[u8] {
        self.test
    }

    fn stderr(&self, _: usize) -> &[u8] {
        self.outputs[1].as_bytes()
    }

    fn path(&self, word: &str) -> PathBuf {
        word.into()
    }

    fn print(&self, _: usize, _: &[Command], _: &str) -> Result<Printed> {
        Ok(Printed { stdout: self.outputs[0].into(), stderr: self.outputs[1].into() })
    }

    fn stream(&self, _: usize, _: &[Command], sink: &mut dyn FnMut(Option<&[u8]>)) -> Result<Option<ToolFailure>> {
        sink(Some(self.outputs[1].as_bytes()));
        Ok(None)
    }

    fn output_again(&self, _: usize) -> Result<Option<String>> {
        Ok(None)
    }

    fn memo(&self) -> &Memo {
        &self.memo
    }
}

fn plan_of(bytes: &[u8], toolchain: &Toolchain) -> Option<Plan> {
    Plan::new(syntax::script_of(Source::new(bytes).text()).ok()?, &Settings::default(), toolchain).ok()
}

/// Gives the test checks for the outputs, as its own kind of test or as any other. Nothing if it would be refused.
fn regenerate(path: &Path, tools: &Parrot, toolchain: &Toolchain, random: &mut fastrand::Rng) -> Option<()> {
    let own = Kind::of_test(&Preamble::of(tools.test)).unwrap_or_default();
    let (source, language) = (Source::new(tools.test), Language::of(path, Some(own.about().language)));
    let kind = random
        .choice(Vec::from_iter(Kind::all().filter(|it| it.about().language == language || it.script_name().is_none())))
        .unwrap_or(own);
    let (file, arrangement) = (&source.parse(language), kind.about().arrangement);
    assert_eq!(file.edited(|_, line| Some(line.bytes.into())), tools.test);
    drop(syntax::without_conflict_markers(tools.test, language, arrangement));
    drop(syntax::with_template_expanded(tools.test, language));

    let extra =
        ["", "--check-globals all --check-attributes", "--filter-out a", "--scrub-attributes --print-fixed-stack"];
    let settings = parse_settings(&format!("--version {} {}", random.u8(1..=7), random.choice(extra)?)).unwrap();
    let options = &Options::default().with(&settings).unwrap();
    let timeline = &Timeline::new(options.clone(), &[], &file.option_changes().ok()?).ok()?;
    let (plan, release) = (&plan_of(tools.test, toolchain)?, Release::nearest(random.u32(21..=24)));
    let repairs = &Repairs::default().with(Repair::LADDER.into_iter().filter(|_| random.u8(..4) == 0));
    let (file_name, source_functions) = ("t", &file.defined_functions().map(|(_, name)| name).collect());
    let reading = Reading {
        options,
        release,
        is_verbatim: random.bool(),
        triple: random.choice(TRIPLES).copied(),
        source_functions,
    };
    let members = plan.runs.iter().zip(tools.outputs).enumerate().filter_map(|(index, (run, output))| {
        let candidate = Candidate {
            run,
            tool: "",
            output,
            file,
            file_name,
            release,
            targets: toolchain,
            looks: Default::default(),
        };
        let reader: Reader = kind.reader(&candidate, options)?;
        let listing = reader.notation.listing(output, reading).unwrap().into();
        Some(Member { run: index, prefixes: run.filecheck.prefixes.clone(), output, reader, listing })
    });
    let members = &members.collect::<Vec<_>>();
    let job =
        Job { file, file_name, plan, members, timeline, release, repairs, is_new: random.bool(), is_at_end: false };
    let placement = &Placement {
        file,
        old: &OldChecks::new(file, arrangement, |_| None),
        source_functions: &kind.source_functions(&job, tools).ok()?,
        timeline,
        release,
        prefixes: &members.iter().flat_map(|member| &member.prefixes).map(String::as_str).collect(),
        headers: &[],
        wants: &|_| job.is_new,
        replaces_strays: random.bool(),
        replaces_trailer: true,
    };
    let mut layout = kind.layout(placement);
    let replaced = &placement.replaced_blocks(&layout);
    kind.fill(&job, tools, Slots { layout: &mut layout, placement, replaced }).ok()?;
    generate::defuse_keywords(&mut Vec::from_iter(layout.new_checks_mut().map(|check| &mut check.pattern)), &["A"]);
    let rendered = layout.render();
    let rendered = Source::new(&rendered);
    let mut rest = rendered.text().lines();
    // The engine parts a check from the code before it.
    let is_mere_code = |index: usize| file.check_at(index, |prefix| placement.prefixes.contains(prefix)).is_none();
    let mut code = file.code_lines().filter(|(index, _)| is_mere_code(*index)).map(|(_, line)| line.text.trim());
    assert_eq!(code.find(|line| !rest.any(|other| other.trim() == *line)), None, "this line is lost");
    Some(())
}

/// Giving variables their old names back must be a mere renaming.
fn review([old, new]: [&[u8]; 2]) {
    drop((Review::new(old, new), merged(old, new, &Keeping { blocks: true, layout: true, ..Keeping::default() })));
    let renamed = merged(old, new, &Keeping::default()).bytes;
    let edits = Review::new(new, &renamed).edits;
    assert!(edits.is_empty() || !new.is_utf8(), "{}\n{}", new.as_bstr(), renamed.as_bstr());
}

#[test]
fn nothing_panics_hangs_or_loses_code() {
    let number = |name, default| std::env::var(name).map_or(default, |value: String| value.parse().unwrap());
    let folder = PathBuf::from(std::env::var_os("UTC_LLVM_BIN").unwrap_or("/usr/lib/llvm-22/bin".into()));
    let toolchain =
        Toolchain::locate(&ToolchainRequest { folder: Some(folder), ..ToolchainRequest::default() }).unwrap();
    let pattern = format!("{}/fixtures/[oclmat]*/*", glob::Pattern::escape(env!("CARGO_MANIFEST_DIR")));
    let tests: Vec<(PathBuf, Vec<u8>)> =
        glob::glob(&pattern).unwrap().flatten().map(|path| (path.clone(), std::fs::read(path).unwrap())).collect();
    let mut outputs: Vec<Vec<Vec<u8>>> = Vec::new();
    let dump = "// RUN: %clang_cc1 -ast-dump=json -ast-dump-filter=one %s | FileCheck %s\n";
    for (path, bytes) in tests.iter().cloned().chain(
        tests.iter().find(|(path, _)| path.ends_with("functions.c")).map(|(path, _)| (path.clone(), dump.into())),
    ) {
        let (plan, workspace) = (plan_of(&bytes, &toolchain).unwrap(), Workspace::new(&path, None).unwrap());
        let runner = Runner {
            toolchain: &toolchain,
            paths: &workspace.paths,
            timeout: Duration::from_secs(60),
            start: Start::Cold,
            trace: None,
            clang_arguments: &[],
        };
        outputs
            .push(runner.execute(&plan).outputs.into_iter().map(|output| output.unwrap().unwrap().to_vec()).collect());
    }

    let (first, rounds): (u64, u64) = (number("UTC_FUZZ_SEED", 0), number("UTC_FUZZ_ROUNDS", 300));
    let (progress, watched) = std::sync::mpsc::channel();
    let worker = std::thread::spawn(move || {
        for seed in first..first + rounds {
            progress.send(seed).unwrap();
            let mut random = fastrand::Rng::with_seed(seed);
            let index = random.usize(..tests.len());
            let (path, bytes) = &tests[index];
            // Half of the time, the output is the test's own.
            let own = &outputs[if random.bool() { index } else { random.usize(..outputs.len()) }];
            let texts = [(); 2].map(|()| mutated(&own[random.usize(..own.len())], &mut random));
            let texts = texts.each_ref().map(|text| String::from_utf8_lossy(text));
            let (test, outputs) = (&mutated(bytes, &mut random), [&*texts[0], &*texts[1]]);
            review([bytes, test]);
            review([test, bytes]);
            regenerate(path, &Parrot { test, outputs, memo: Memo::default() }, &toolchain, &mut random);
        }
    });
    let last = std::iter::from_fn(|| watched.recv_timeout(Duration::from_secs(60)).ok()).last();
    assert!(last == Some(first + rounds - 1) && worker.join().is_ok(), "seed {last:?} fails");
}
