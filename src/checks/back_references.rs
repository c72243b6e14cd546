//! FileCheck lets a line use a variable that it also defines only for its first nine.

use crate::text::regex;

const MAX_DEFINITIONS: usize = 9;

/// In a line with more definitions, each use of one of them matches what the definition may.
pub fn loosen_back_references(line: &mut String) {
    if line.matches("[[").count() <= MAX_DEFINITIONS {
        return;
    }
    let definitions = regex!(r"\[\[([0-9A-Za-z_]+):((?:[^\[\]]|\[[^\]]*\])*)\]\]").captures_iter(line);
    let uses: Vec<_> =
        definitions.map(|found| (format!("[[{}]]", &found[1]), format!("{{{{{}}}}}", &found[2]))).collect();
    if uses.len() > MAX_DEFINITIONS {
        uses.iter().for_each(|(variable, wildcard)| *line = line.replace(variable, wildcard));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_crowded_line_changes() {
        let loosened = |count: usize| {
            let mut line =
                (0..count).map(|index| format!("[[V{index}:%[0-9]+]] ")).collect::<String>() + "= [[V8]] [[OLD]]";
            super::loosen_back_references(&mut line);
            line.split_once('=').unwrap().1.to_owned()
        };
        assert_eq!([loosened(9), loosened(10)], [" [[V8]] [[OLD]]", " {{%[0-9]+}} [[OLD]]"]);
    }
}
