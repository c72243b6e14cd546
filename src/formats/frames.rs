//! What lines of output mean for coverage, in any of the formats.

use crate::text::{is_word, regex, split_run, without_trailing_digits};

/// Whether the line only starts or ends a function, or says nothing.
pub fn is_frame(line: &str) -> bool {
    let text = line.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (word, rest) = split_run(text, is_word);
    let is_directive = line.trim_start().starts_with('.');
    match without_trailing_digits(word) {
        "" => text.is_empty(),
        "cfi_startproc" | "cfi_endproc" | "end" | "ent" | "fnstart" | "fnend" | "seh_endproc" => is_directive,
        // That of a variable is a number.
        "size" => is_directive && rest.contains('-'),
        "func_begin" | "func_end" | "Lfunc_begin" | "Lfunc_end" | "body" => rest.starts_with(':'),
        "Begin" | "End" => rest.starts_with(" function"),
        "bb" => matches!(rest.trim_end(), ".0:" | ".0.entry:" | ".0 (%ir-block.0):"),
        "module" => rest.trim() == "{",
        _ => word == "end_function",
    }
}

/// Whether the line names a function above its label, so that a check on the mere name matches there.
pub fn announces_function(line: &str) -> bool {
    regex!(r"^\s*\.(globl|type|def|weak|hidden|protected|section|functype)|Begin function").is_match(line)
}

/// Whether the line stands outside any function, where a compiler may add another at any time.
pub fn is_global(line: &str) -> bool {
    line.starts_with(['@', '!']) || ["attributes ", "; Function Attrs"].iter().any(|start| line.starts_with(start))
}

/// Whether a pattern is about something that compilers put at the start or the end of an instruction.
pub fn is_about_line_ends(pattern: &str) -> bool {
    regex!(concat!(
        r"^[,#]|\((?:volatile )?(?:load|store)|(?:^|\s)::|@[A-Z]{3,}$|\{%k|\{z\}|![a-z]|!DIAssignID [!{\[]|\[ ?\x22| #[0-9{\[]|\$\}\}|(?-u:\b)(?:",
        // IR: markers of calls, and metadata written without its `!`.
        r"(?:must|no)?tail|nontemporal|tbaa|dbg|prof|invariant\.(?:load|group)|alias\.scope|llvm\.loop|access\.group|",
        r"srcloc|fpmath|branch_weights|nonnull|noalias|noundef|range|unpredictable|annotation|nosanitize|callees|",
        r"heapallocsite|make\.implicit|memprof|callsite|pcsections|mmra|deopt|funclet|gc-live|kcfi|ptrauth|",
        // Assembly and MIR: prefixes and trailing modifiers.
        r"lock|rep[nez]*|notrack|[gsd]lc|sc[01]|clamp|offen|idxen|op_sel|sae|v0\.t|implicit(?:-def)?|debug-location|",
        r"frame-(?:setup|destroy)|ls[lr]|asr|ror|[su]xt[bhwx]|PLT|GOT[A-Z]*|TLS[A-Z]*|[DN]?T?POFF|notoc|neg_(?:lo|hi)|",
        r"offset:|gds|nt|mul:[24]|div:2|pre-instr-symbol|post-instr-symbol|debug-instr-number",
        r")(?-u:\b)"
    ))
    .is_match(pattern)
}

/// Whether the line could come to match the pattern as its first or last word grows: `vaddss`, or `align 16`.
pub fn may_grow_into(line: &str, pattern: &str) -> bool {
    let mut own = line.split([' ', '\t']).filter(|word| !word.is_empty());
    let (first, last) = (own.next().unwrap_or_default(), own.next_back().unwrap_or_default());
    let is_number = !last.is_empty() && last.trim_start_matches(['#', '$']).bytes().all(|byte| byte.is_ascii_digit());
    let is_longer = |word: &str| {
        (first.len() > 2 && word.len() > first.len() && word.ends_with(first))
            || (is_number && word.len() > last.len() && word.starts_with(last))
    };
    pattern.split([' ', '\t']).any(is_longer)
}

/// If a pattern is about the definition of the attributes or the metadata that a variable holds, what starts such a line.
pub fn defined_by(pattern: &str) -> Option<&'static str> {
    let lead = regex!(r"^(attributes #?|!?)\[\[\$?\w+\]\] = (distinct|!|\{)").captures(pattern)?;
    Some(if lead[1].starts_with('a') { "attributes " } else { "!" })
}

/// Whether a pattern is about an assembler's directive or local label, other than that of a basic block.
pub fn is_about_directives(pattern: &str) -> bool {
    regex!(r"(?:^|\s)\.L?[a-z]|cfi_|seh_|func_(?:begin|end)|\$local").is_match(pattern)
}

/// Whether a pattern may be about an attribute in MLIR, since it does not name an operation or a symbol.
pub fn may_be_mlir_attribute(pattern: &str) -> bool {
    !regex!(r#"^(?:[^{#<]*= )?"?[a-z_0-9]+\.[a-z_][^={]*$|@|^%"#).is_match(pattern)
}

/// In MLIR, attributes stand before an operation's types, so only a line without those can gain one at its end.
pub fn may_gain_mlir_attribute(line: &str) -> bool {
    !line.trim_end().ends_with(['{', ':']) && !line.contains(" : ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lines_that_say_nothing_are_frames() {
        let frames = ["", "}", ".Lfunc_end12:", "\t.size\tf, .Lfunc_end0-f", "  ; -- End function", "body:  |"];
        let others = ["\t.size\tv, 4", "\tend", "  bb.0 (align 16):", "\t.cfi_offset 1, 2", "0"];
        assert!(frames.into_iter().all(is_frame) && !others.into_iter().any(is_frame));
    }

    #[test]
    fn opcodes_are_not_about_line_ends() {
        assert!(["tail call", "!range", ", align 8", "glc", "nontemporal"].into_iter().all(is_about_line_ends));
        assert!(may_grow_into("\taddss\t%xmm1, %xmm0", "vaddss") && may_grow_into("  load i8, align 1", "align 16"));
        assert!(!may_grow_into("\tb\t.LBB0_1", "sub") && !may_grow_into("  store i8 1", "store"));
        assert!(!["call void", "movl", "@detail", "%block"].into_iter().any(is_about_line_ends));
    }
}
