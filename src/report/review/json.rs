//! The document of `utc diff --format json`. `docs/reviewing.md` gives its schema.

use serde_json::{Value, json};

use crate::review::{Digest, Mark, demangled};

pub fn json(digest: &Digest) -> String {
    let path = |file: usize| digest.files[file].path.to_string_lossy();
    let files = digest.files.iter().map(|file| {
        let outside = file.outside.iter().map(|(part, line)| json!({"part": part, "line": line}));
        json!({
            "path": file.path.to_string_lossy(),
            "checks_before": file.checks[0],
            "checks_after": file.checks[1],
            "outside": outside.collect::<Value>(),
        })
    });
    let edits = digest.edits().into_iter().map(|group| {
        let edit = &group.edit;
        let words = edit.example.iter().map(|(mark, text): &(Mark, String)| json!({"mark": mark, "text": text}));
        let places = group
            .places
            .iter()
            .map(|(file, it)| json!({"path": path(*file), "line": it.line, "function": it.function}));
        json!({
            "kind": edit.kind,
            "count": group.count,
            "words": words.collect::<Value>(),
            "remark": edit.remark,
            "places": places.collect::<Value>(),
        })
    });
    let functions = digest.sizes().into_iter().flat_map(|group| &group.functions).map(|(file, function)| {
        json!({
            "path": path(*file),
            "line": function.line,
            "prefix": function.prefix,
            "name": function.name,
            "demangled": demangled(&function.name),
            "change": function.change,
            "before": function.instructions[0],
            "after": function.instructions[1],
            "opcodes": function.opcodes.iter().cloned().collect::<Value>(),
        })
    });
    let list =
        |values: &mut dyn Iterator<Item = Value>| values.map(|it| format!("\n{it}")).collect::<Vec<_>>().join(",");
    format!(
        "{{\"schema\":1,\"renamed_checks\":{},\"files\":[{}],\"functions\":[{}],\"edits\":[{}]}}\n",
        digest.renamed_checks,
        list(&mut { files }),
        list(&mut { functions }),
        list(&mut { edits }),
    )
}
