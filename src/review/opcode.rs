//! Tells which instruction a check is about, from the looks of IR, MIR and assembly.

use crate::text::{is_ir_name, split_run};

/// Stands for a variable in a template.
pub const VARIABLE: char = '\0';

/// Nothing for a label, a comment, a directive, a global, or the later lines of an instruction.
pub fn opcode(template: &str) -> Option<String> {
    const NOT_INSTRUCTIONS: [&str; 7] =
        ["Function Attrs", "attributes ", "define ", "declare ", "bb.", "to label ", "{{"];
    let text = template.trim_start_matches("{{.*}}").trim_start();
    let is_label = text.split(' ').next().is_none_or(|first| first.ends_with(':')) && !text.contains(" = ");
    let is_case = text.split(' ').nth(2) == Some("label") && text.starts_with('i');
    if is_label
        || is_case
        || text.starts_with(['#', ';', '@', '.', '!', '/'])
        || NOT_INSTRUCTIONS.iter().any(|start| text.starts_with(start))
    {
        return None;
    }
    let has_result = !text.starts_with(|c: char| c.is_ascii_alphabetic())
        || ["renamable ", "dead ", "undef ", "early-clobber "].iter().any(|flag| text.starts_with(flag));
    let operation = text.split_once(" = ").filter(|_| has_result).map_or(text, |(_, operation)| operation);
    let mut words = operation.split(' ').filter(|word| !["tail", "musttail", "notail"].contains(word));
    // In MIR, flags come before the opcode, which has capitals.
    let is_flag = |word: &&str| word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    let is_machine_opcode = |word: &&str| word.starts_with(|c: char| c.is_ascii_uppercase()) && word.len() > 3;
    let machine_opcode = words.clone().find(|word| !is_flag(word)).filter(is_machine_opcode);
    let has_flags = text.starts_with("frame-") || (has_result && !operation.contains("!"));
    let word = machine_opcode.filter(|_| has_flags).or(words.next())?;
    let name = split_run(word, is_ir_name).0;
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || operation.starts_with("distinct !") {
        return None;
    }
    let callee = operation.split_once('@').filter(|_| name == "call").map(|(_, rest)| split_run(rest, is_ir_name).0);
    Some(match callee.filter(|callee| callee.starts_with("llvm.")) {
        Some(intrinsic) => without_types(intrinsic),
        None if is_on_vectors(operation) && !name.ends_with("vector") && !name.ends_with("element") => {
            format!("vector {name}")
        }
        None => name.to_owned(),
    })
}

/// `llvm.umax.i64` is `llvm.umax`. The second part may be a target, such as `x86`.
fn without_types(intrinsic: &str) -> String {
    let is_type = |part: &str| {
        let size = ["nxv", "bf", "v", "i", "f", "p"].iter().find_map(|start| part.strip_prefix(start));
        size.is_some_and(|size| size.starts_with(|c: char| c.is_ascii_digit()))
    };
    intrinsic.split('.').take_while(|part| !is_type(part)).collect::<Vec<_>>().join(".")
}

fn is_on_vectors(operation: &str) -> bool {
    operation.split(" <").skip(1).any(|rest| rest.split(' ').nth(1) == Some("x"))
}

#[cfg(test)]
mod tests {
    use super::opcode;

    #[test]
    fn instructions_of_every_format_have_an_opcode() {
        for (template, expected) in [
            ("\0 = add nsw i32 \0, 1", "add"),
            ("store <vscale x 4 x i32> \0, ptr \0", "vector store"),
            ("\0 = tail call <4 x i8> @llvm.umax.v4i8(<4 x i8> \0)", "llvm.umax"),
            ("call void @f()", "call"),
            ("\0:_(p4) = nuw inbounds G_PTR_ADD \0, \0(s64)", "G_PTR_ADD"),
            ("renamable $eax = COPY $edi", "COPY"),
            ("pshufd {{.*#+}} xmm0 = xmm0[1,1]", "pshufd"),
            ("jmp LBB0_1", "jmp"),
        ] {
            assert_eq!(opcode(template).as_deref(), Some(expected), "{template}");
        }
        for template in ["", "\0", "\0:", "entry:", "# %bb.0:", "\0 = !{i32 1}", "i8 0, label \0", "liveins: $x0", "]"]
        {
            assert_eq!(opcode(template), None, "{template}");
        }
    }
}
