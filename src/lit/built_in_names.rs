//! What LLVM's suites define, for a test whose suite is not loaded, and the names that are then left over.

use super::command::Word;
use super::paths::{READ_FILE, path_substitution_at};
use super::settings::Targets;
use super::substitution::Substitution;
use crate::text::{is_word, split_run};

const FIXED: [(&str, &str); 33] = [
    ("%clang_analyze_cc1", "%clang_cc1 -analyze -setup-static-analyzer"),
    ("%clang_cc1", "clang -cc1 -internal-isystem %resource_dir -nostdsysteminc"),
    ("%clang_cpp", "clang --driver-mode=cpp"),
    ("%clang_cl", "clang --driver-mode=cl"),
    ("%clang_dxc", "clang --driver-mode=dxc"),
    ("%clang_extdef_map", "clang-extdef-mapping"),
    ("%clangxx", "clang --driver-mode=g++"),
    ("%clang", "clang"),
    ("%llc_dwarf", "llc"),
    ("%lli", "lli"),
    ("%llvm-bitcode-strip", "llvm-bitcode-strip"),
    ("%llvm-install-name-tool", "llvm-install-name-tool"),
    ("%llvm-objcopy", "llvm-objcopy"),
    ("%llvm-strip", "llvm-strip"),
    ("%split-file", "split-file"),
    ("%python", "python3"),
    ("%shlibext", std::env::consts::DLL_SUFFIX),
    ("%pluginext", std::env::consts::DLL_SUFFIX),
    ("%exeext", std::env::consts::EXE_SUFFIX),
    ("%extract-encodings", "sed -n 's/.*encoding://p'"),
    ("%errc_ENOENT", "'No such file or directory'"),
    ("%errc_EISDIR", "'Is a directory'"),
    ("%errc_EINVAL", "'Invalid argument'"),
    ("%errc_EACCES", "'Permission denied'"),
    ("%std_cxx98-14", "-std=c++14"),
    ("%std_cxx11-14", "-std=c++14"),
    ("%std_cxx17-20", "-std=c++20"),
    ("%std_cxx98-", "-std=c++2b"),
    ("%std_cxx11-", "-std=c++2b"),
    ("%std_cxx14-", "-std=c++2b"),
    ("%std_cxx17-", "-std=c++2b"),
    ("%std_cxx20-", "-std=c++2b"),
    ("%std_cxx23-", "-std=c++2b"),
];

/// Those that `text` may need, in the order in which they apply.
pub fn substitutions_for(text: &str, targets: &dyn Targets) -> Vec<Substitution> {
    let is_wanted = |name: &str| text.contains(name) || (name == "%clang_cc1" && text.contains("%clang_analyze"));
    let wanted = FIXED.iter().filter(|(name, _)| is_wanted(name));
    let mut substitutions: Vec<_> = wanted.map(|(name, value)| Substitution::of_name(name, *value)).collect();
    if text.contains("_triple")
        && let Some(triple) = targets.default_triple()
    {
        let microsoft = match triple.split('-').collect::<Vec<_>>()[..] {
            [x86 @ ("x86_64" | "i386" | "i686"), vendor, ..] => format!("{x86}-{vendor}-windows-msvc"),
            _ => "i686-pc-windows-msvc".into(),
        };
        substitutions.extend([
            Substitution::new("%itanium_abi_triple", triple),
            Substitution::new("%target_itanium_abi_host_triple", format!("--target={triple}")),
            Substitution::new("%target_triple", triple),
            Substitution::new("%ms_abi_triple", microsoft),
        ]);
    }
    substitutions
}

/// The substitution in `word` that nothing defines. Elsewhere a `%` is an IR value, a register or a format.
pub fn unknown_in(word: &Word) -> Option<&str> {
    let text = word.text.as_str();
    text.match_indices('%').find_map(|(at, _)| {
        let rest = &text[at..];
        let known = path_substitution_at(rest).map_or(0, |(name, ..)| name.len());
        if rest.starts_with(READ_FILE) {
            return None;
        } else if rest.starts_with("%{") && known == 0 {
            return rest.find('}').map(|end| &rest[..=end]);
        }
        let name = &rest[..=split_run(&rest[1..], |byte| is_word(byte) || (byte == b'-' && known == 0)).0.len()];
        let is_temporary =
            rest.starts_with("%t") && !["%target", "%test_", "%tool"].iter().any(|it| rest.starts_with(it));
        let is_named = name.len() > known.max(1) && !is_temporary && name.as_bytes()[1].is_ascii_alphabetic();
        let is_in_path = text[..at].ends_with('/') || rest[name.len()..].starts_with('/');
        (is_named && !word.is_quoted && (at == 0 || (is_in_path && !text.starts_with("s/")))).then_some(name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_look_like_substitutions_are_unknown() {
        let unknown = |text: &str| unknown_in(&Word::new(text)).map(str::to_owned);
        for known in ["%s", "%t-host.bc", "%tout", "%S/a.h", "-DR=%eax", "s/%a/%b/", "%0", "%{s:real}"] {
            assert_eq!(unknown(known), None, "{known}");
        }
        for (text, name) in
            [("%my-opt", "%my-opt"), ("-p=%{x}", "%{x}"), ("-load=%libs/a.so", "%libs"), ("%sed", "%sed")]
        {
            assert_eq!(unknown(text).as_deref(), Some(name));
        }
    }
}
