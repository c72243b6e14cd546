//! The whole report as text or as Markdown, and one screen of it.

use anstyle::Style;

use super::rows::Rows;
use crate::review::Digest;

struct Section {
    title: String,
    rows: Vec<String>,
}

fn section(title: impl Into<String>, rows: Vec<String>) -> Option<Section> {
    (!rows.is_empty()).then(|| Section { title: title.into(), rows })
}

fn sizes(rows: &Rows, limit: usize) -> Option<Section> {
    let groups = rows.digest.sizes();
    let title = if groups.len() > limit {
        "Functions whose instructions changed most"
    } else {
        "Functions whose instructions changed"
    };
    section(title, groups.into_iter().take(limit).flat_map(|group| rows.size(group)).collect())
}

fn sections(rows: &Rows) -> impl Iterator<Item = Section> {
    const FEW_FUNCTIONS: usize = 10;
    let groups = rows.digest.edits();
    let (once, repeated) = groups.split_at(groups.partition_point(|group| group.count == 1));
    let sections = [
        sizes(rows, if rows.digest.keeps_every_place { usize::MAX } else { FEW_FUNCTIONS }),
        section("Edits made once", rows.edits(once)),
        section("Repeated edits, the rarest first", rows.edits(repeated)),
        section("Other changes", rows.digest.files.iter().filter_map(|file| rows.outside(file)).collect()),
    ];
    sections.into_iter().flatten()
}

fn with_titles(rows: &Rows, sections: impl Iterator<Item = Section>) -> String {
    let titled =
        |it: Section| format!("\n{}\n{}\n", rows.styled(Style::new().bold(), &(it.title + ":")), it.rows.join("\n"));
    rows.headline() + "\n" + &sections.map(titled).collect::<String>()
}

/// Empty, as git's diff is, where no file differs.
pub fn text(digest: &Digest, has_colour: bool) -> String {
    let rows = Rows { digest, has_colour };
    if digest.files.is_empty() { String::new() } else { with_titles(&rows, sections(&rows)) }
}

/// The two ends of the report: what stands out, and what explains most of the diff.
pub fn screen(digest: &Digest, has_colour: bool) -> String {
    const FUNCTIONS: usize = 4;
    const RAREST: usize = 5;
    const COMMONEST: usize = 3;
    let (rows, groups) = (Rows { digest, has_colour }, digest.edits());
    let sections = match groups.len() > RAREST + COMMONEST {
        true => [
            section("Rarest edits", rows.edits(&groups[..RAREST])),
            section("Commonest edits (`utc diff` shows all)", rows.edits(&groups[groups.len() - COMMONEST..])),
        ],
        false => [section("Edits", rows.edits(&groups)), None],
    };
    with_titles(&rows, sizes(&rows, FUNCTIONS).into_iter().chain(sections.into_iter().flatten()))
}

/// All text from tests stands in code blocks, whose fences are longer than any run of backticks in it.
pub fn markdown(digest: &Digest) -> String {
    const MOST_ROWS_UNFOLDED: usize = 40;
    let rows = Rows { digest, has_colour: false };
    let sections = sections(&rows).map(|Section { title, rows }| {
        let body = rows.join("\n");
        let fence = "`".repeat(body.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        let open = if rows.len() <= MOST_ROWS_UNFOLDED { " open" } else { "" };
        format!("\n<details{open}><summary>{title}</summary>\n\n{fence}diff\n{body}\n{fence}\n\n</details>\n")
    });
    format!("{}\n{}", rows.headline(), sections.collect::<String>())
}
