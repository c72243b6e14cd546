//! Runs tests of an LLVM tree with lit and with utc's own runner, under the tree's real configuration.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{setup, stdout_of, tree};

/// Each suite's name, its project, and its folder in a build.
const SUITES: [(&str, &str, &str); 3] =
    [("LLVM", "llvm", "test"), ("Clang", "clang", "tools/clang/test"), ("MLIR", "mlir", "tools/mlir/test")];
/// Each shell gets half of the tests, with this value for `LIT_USE_INTERNAL_SHELL`.
const SHELLS: [(&str, &str); 2] = [("bash", "0"), ("lit", "1")];
const GOAL: f64 = 0.995;

#[derive(clap::Args)]
pub struct Options {
    /// The root of an LLVM source tree. Its release need not be that of the tools
    tree: PathBuf,
    #[arg(long, default_value_t = 3000)]
    sample: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Draw only tests whose text matches
    #[arg(long, value_name = "REGEX", default_value = "")]
    containing: regex::bytes::Regex,
    /// The utc to judge [default: a release build]
    #[arg(long)]
    utc: Option<PathBuf>,
    /// Keeps the build folder, and lit's verdicts for the next run
    #[arg(long, default_value = "target/agreement")]
    work: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Pass,
    Fail,
    Unsupported,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let (tools, source) = (setup::llvm_bin()?, options.tree.canonicalize()?);
    let utc = crate::given_or_built(options.utc.as_deref())?;
    let build = std::path::absolute(&options.work)?;
    write_sites(&source, &build, &tools)?;
    let tests = sample(&source, &build, &tools, options)?;

    let mut counts: BTreeMap<(Verdict, Verdict), usize> = BTreeMap::new();
    for (half, (shell, is_internal)) in SHELLS.into_iter().enumerate() {
        let tests: Vec<&Test> = tests.iter().skip(half).step_by(SHELLS.len()).collect();
        let with_list = |program: &Path, paths: Vec<&Path>| -> Result<Command> {
            let list = build.join("list.txt");
            fs::write(&list, paths.iter().map(|path| format!("{}\n", path.display())).collect::<String>())?;
            let mut command = Command::new(program);
            command.env("LIT_USE_INTERNAL_SHELL", is_internal).env("PATH", tree::path_with(&[&tools])?);
            command.env("PYTHONDONTWRITEBYTECODE", "1").env_remove("UTC_LLVM_BIN").stderr(Stdio::null());
            Ok(command)
        };
        let list = format!("@{}", build.join("list.txt").display());
        let results = build.join(format!("lit-{shell}-{:x}.json", hash_of(&tests)));
        if !results.exists() {
            let mut lit = with_list(&tools.join("lit"), tests.iter().map(|test| &*test.in_build).collect())?;
            lit.args(["--timeout=300", &list, "-o"]).arg(&results).output()?;
        }
        let by_lit: Value =
            serde_json::from_slice(&fs::read(&results).context("lit failed; it needs Python's psutil")?)?;
        let mut own = with_list(&utc, tests.iter().map(|test| &*test.source).collect())?;
        let by_utc: Value = serde_json::from_slice(
            &own.args(["run", "--format=json", &list, "--build-dir"]).arg(&build).output()?.stdout,
        )?;
        let (by_lit, by_utc) = (by_key(&by_lit, "name"), by_key(&by_utc, "path"));
        for test in tests {
            let (theirs, ours) = (by_lit[test.name.as_str()], by_utc[&*test.source.to_string_lossy()]);
            let verdicts = (verdict(&theirs["code"]), verdict(&ours["status"]));
            *counts.entry(verdicts).or_default() += 1;
            if verdicts.0 != verdicts.1 {
                let reason = ours["error"]["message"].as_str().or(ours["reason"].as_str()).unwrap_or_default();
                println!("{} ({shell}): lit {:?}, utc {:?} {reason}", test.source.display(), verdicts.0, verdicts.1);
            }
        }
    }
    counts.iter().for_each(|((lit, utc), count)| println!("{count:6}  lit {lit:?}, utc {utc:?}"));
    let agreeing: usize = counts.iter().filter(|((lit, utc), _)| lit == utc).map(|(_, count)| count).sum();
    println!("{agreeing} of {} agree", tests.len());
    let is_met = agreeing as f64 >= GOAL * tests.len() as f64 && !counts.contains_key(&(Verdict::Fail, Verdict::Pass));
    Ok(if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn hash_of(tests: &[&Test]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(tests)
}

fn by_key<'a>(report: &'a Value, key: &str) -> BTreeMap<&'a str, &'a Value> {
    report["tests"].as_array().into_iter().flatten().filter_map(|test| Some((test[key].as_str()?, test))).collect()
}

fn verdict(word: &Value) -> Verdict {
    match word.as_str().unwrap_or_default() {
        "PASS" | "FLAKYPASS" | "XFAIL" | "up-to-date" => Verdict::Pass,
        "UNSUPPORTED" | "skipped" => Verdict::Unsupported,
        _ => Verdict::Fail,
    }
}

#[derive(Hash)]
struct Test {
    /// As lit reports it.
    name: String,
    source: PathBuf,
    in_build: PathBuf,
}

fn sample(source: &Path, build: &Path, tools: &Path, options: &Options) -> Result<Vec<Test>> {
    let mut lit = Command::new(tools.join("lit"));
    let sites = SUITES.map(|(_, _, folder)| build.join(folder)).into_iter().filter(|site| site.exists());
    let listing = stdout_of(lit.arg("--show-tests").args(sites).env("PYTHONDONTWRITEBYTECODE", "1"))?;
    let tests = listing.lines().map(str::trim).filter_map(|name| {
        let (suite, path) = name.split_once(" :: ")?;
        let (_, project, folder) = SUITES.iter().find(|(own, ..)| *own == suite)?;
        let (source, in_build) = (source.join(project).join("test").join(path), build.join(folder).join(path));
        Some(Test { name: name.into(), source, in_build })
    });
    let mut tests: Vec<Test> = tests.collect();
    fastrand::Rng::with_seed(options.seed).shuffle(&mut tests);
    let online = regex::bytes::Regex::new("DEBUGINFOD_URLS")?;
    let is_wanted = |test: &Test| {
        fs::read(&test.source).is_ok_and(|text| options.containing.is_match(&text) && !online.is_match(&text))
    };
    Ok(tests.into_iter().filter(is_wanted).take(options.sample).collect())
}

/// Fills in the tree's own templates, as CMake would for a build that has these tools and no optional part.
pub fn write_sites(source: &Path, build: &Path, tools: &Path) -> Result<()> {
    let ask = |option| stdout_of(Command::new(tools.join("llvm-config")).arg(option)).map(|it| it.trim().to_owned());
    let shown = |path: &Path| path.display().to_string();
    let (triple, libraries, targets, version) =
        (ask("--host-target")?, ask("--libdir")?, ask("--targets-built")?, ask("--version")?);
    let python = shown(&tree::python()?);
    let unset = regex::Regex::new(r#"(= *)?@(\w+)@"#)?;
    for (_, project, folder) in SUITES {
        let Ok(template) = fs::read_to_string(source.join(project).join("test/lit.site.cfg.py.in")) else { continue };
        let value = |name: &str| {
            Some(match name {
                "LIT_SITE_CFG_IN_HEADER" => "def path(given): return given".into(),
                "LLVM_HOST_TRIPLE" | "LLVM_TARGET_TRIPLE" => triple.clone(),
                "LLVM_SOURCE_DIR" => shown(&source.join("llvm")),
                "CLANG_SOURCE_DIR" | "MLIR_SOURCE_DIR" => shown(&source.join(project)),
                "LLVM_BINARY_DIR" => shown(build),
                "CLANG_BINARY_DIR" | "MLIR_BINARY_DIR" => shown(&build.join("tools").join(project)),
                "LLVM_TOOLS_DIR" | "CURRENT_TOOLS_DIR" | "MLIR_TOOLS_DIR" => shown(tools),
                "LLVM_LIBS_DIR" | "SHLIBDIR" | "MLIR_LIB_DIR" => libraries.clone(),
                "SHLIBEXT" | "LLVM_PLUGIN_EXT" => std::env::consts::DLL_SUFFIX.into(),
                "GOLD_EXECUTABLE" => "true".into(),
                "LLVM_EXTERNAL_LIT" => shown(&tools.join("lit")),
                "TARGETS_TO_BUILD" => targets.clone(),
                "HOST_ARCH" => std::env::consts::ARCH.into(),
                "LLVM_VERSION_MAJOR" => version.split('.').next()?.into(),
                "Python3_EXECUTABLE" => python.clone(),
                "LLVM_ENABLE_ZLIB"
                | "LLVM_ENABLE_THREADS"
                | "CLANG_ENABLE_STATIC_ANALYZER"
                | "LLVM_LINK_LLVM_DYLIB" => "1".into(),
                _ => return None,
            })
        };
        let site = unset.replace_all(&template, |found: &regex::Captures| match found.get(1) {
            Some(_) => format!("= {}", value(&found[2]).unwrap_or("0".into())),
            None => value(&found[2]).unwrap_or_default(),
        });
        tree::write(&build.join(folder).join("lit.site.cfg.py"), site.as_bytes())?;
        // The unit tests are programs of a real build.
        tree::write(
            &build.join(folder).join("Unit/lit.site.cfg.py"),
            b"config.test_source_root = config.test_exec_root = __file__\n",
        )?;
    }
    Ok(())
}
