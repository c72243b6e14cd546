//! The checks of a report's tables.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::filecheck::{Check, Directive, Pattern};
use crate::generate::upstream::prefix_choice::alphabetical;
use crate::generate::{Gap, Job, PinsByText, Prefixes, Repair};
use crate::syntax::NewLine;

/// An output is a list of paragraphs. Those at the same position in all outputs are compared, and each text is
/// written under prefixes that only its own runs have. Prefixes in `silenced` get no checks.
pub fn report_checks(job: &Job, outputs: &[&str], silenced: &[&str]) -> (Vec<NewLine>, Vec<Gap>) {
    let prefixes = Prefixes::new(job.members.iter().map(|member| &member.prefixes[..]));
    let common = prefixes
        .names
        .iter()
        .zip(&prefixes.runs_of)
        .filter(|(_, own)| own.len() == outputs.len())
        .map(|(name, _)| *name)
        .min();
    let width = prefixes.names.iter().map(|name| name.len()).max().unwrap_or(0);
    let pins = job.members.iter().zip(outputs).map(|(member, output)| PinsByText::new(member.run, output.lines()));
    let mut writer = Writer { lines: Vec::new(), prefixes: &prefixes, pins: pins.collect(), common, width, silenced };
    let paragraphs: Vec<Vec<String>> = outputs.iter().map(|output| paragraphs(output)).collect();
    let columns = aligned(&paragraphs);
    let mut gaps = Vec::new();
    for position in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
        let texts: Vec<&str> = columns.iter().map(|column| column.get(position).copied().unwrap_or_default()).collect();
        let (variants, uncovered) = variants(&texts, &prefixes, job.repairs.has(Repair::OneBlockPerRun));
        if let Some(&run) = uncovered.first() {
            let subject = format!("the table that starts `{}`", texts[run].lines().next().unwrap_or_default().trim());
            let is_loss = variants.iter().any(|(text, names)| !text.is_empty() && names.is_empty());
            gaps.push(Gap {
                subject,
                uncovered,
                texts: job
                    .members
                    .iter()
                    .zip(&texts)
                    .map(|(member, text)| (member.run, Some(text.to_string())))
                    .collect(),
                is_loss,
            });
        }
        match common.and_then(|common| interleaved(&variants, common)) {
            Some(rows) => writer.paragraph(rows),
            None => {
                let by_prefix: BTreeMap<&str, &str> =
                    variants.iter().flat_map(|(text, names)| names.iter().map(|&name| (name, *text))).collect();
                by_prefix
                    .into_iter()
                    .filter(|(_, text)| !text.is_empty())
                    .for_each(|(name, text)| writer.paragraph(text.lines().map(|line| (name, line))));
            }
        }
    }
    (writer.lines, gaps)
}

fn paragraphs(output: &str) -> Vec<String> {
    let text = output.lines().map(|line| if line.trim().is_empty() { "" } else { line }).collect::<Vec<_>>().join("\n");
    text.split("\n\n").map(|paragraph| paragraph.trim_start_matches('\n').trim_end().to_owned()).collect()
}

/// Pads the lists with empty paragraphs, so that each text stands as far down as it does in any list.
fn aligned(outputs: &[Vec<String>]) -> Vec<Vec<&str>> {
    /// Texts that two outputs have in opposite orders would chase each other down for ever.
    const MAX_GROWTH: usize = 8;
    let mut columns: Vec<Vec<&str>> = Vec::new();
    let mut lowest: FxHashMap<&str, usize> = FxHashMap::default();
    let limit = MAX_GROWTH * outputs.iter().map(Vec::len).sum::<usize>();
    for output in outputs {
        columns.push(output.iter().map(String::as_str).collect());
        let mut changed = vec![columns.len() - 1];
        while let Some(column) = changed.pop() {
            let first_places: FxHashMap<&str, usize> =
                columns[column].iter().enumerate().rev().map(|(at, text)| (*text, at)).collect();
            for (text, at) in first_places {
                lowest.entry(text).and_modify(|lowest| *lowest = at.max(*lowest)).or_insert(at);
            }
            let is_high = |texts: &[&str], at: usize| {
                !texts[at].is_empty() && !texts[at - 1].is_empty() && at < lowest[texts[at]]
            };
            let high = columns
                .iter()
                .enumerate()
                .find_map(|(index, texts)| Some((index, (1..texts.len()).find(|&at| is_high(texts, at))?)));
            if let Some((index, at)) = high.filter(|&(index, _)| columns[index].len() < limit) {
                let padding = vec![""; lowest[columns[index][at]] - at];
                columns[index].splice(at..at, padding);
                changed.push(index);
            }
        }
    }
    columns
}

type Variant<'a> = (&'a str, BTreeSet<&'a str>);

/// Each distinct text, with the prefixes to write it under, and the runs that have none of those.
fn variants<'a>(texts: &[&'a str], prefixes: &Prefixes<'a>, is_exact: bool) -> (Vec<Variant<'a>>, Vec<usize>) {
    let firsts = (0..texts.len()).filter(|&run| !texts[..run].contains(&texts[run]));
    let classes: Vec<Vec<usize>> =
        firsts.map(|first| (first..texts.len()).filter(|&run| texts[run] == texts[first]).collect()).collect();
    let agree = |prefix| prefixes.agree(prefix, |run| texts[run]);
    let chosen = if is_exact { prefixes.choose(agree) } else { alphabetical(prefixes, &classes, agree) };
    let variants = classes.iter().map(|class| {
        let own = chosen.iter().filter(|choice| class.contains(&prefixes.runs_of[choice.prefix][0]));
        (texts[class[0]], own.map(|choice| prefixes.names[choice.prefix]).collect())
    });
    (variants.collect(), prefixes.uncovered(&chosen).filter(|&run| !texts[run].is_empty()).collect())
}

/// Texts of one length and with one heading are written as one table, with the rows that differ repeated.
fn interleaved<'a>(variants: &[Variant<'a>], common: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
    let tables: Vec<Vec<&str>> = variants.iter().map(|(text, _)| text.lines().collect()).collect();
    let is_common = |row: usize| tables.iter().all(|table| table[row] == tables[0][row]);
    if tables.len() < 2
        || tables.iter().any(|table| table.len() != tables[0].len())
        || !is_common(0)
        || variants[0].1.is_empty()
    {
        return None;
    }
    let mut rows = Vec::new();
    for stretch in (0..tables[0].len()).collect::<Vec<_>>().chunk_by(|&a, &b| is_common(a) == is_common(b)) {
        let by_prefix: BTreeMap<&str, &Vec<&str>> = match is_common(stretch[0]) {
            true => BTreeMap::from([(common, &tables[0])]),
            false => variants
                .iter()
                .zip(&tables)
                .flat_map(|((_, names), table)| names.iter().map(move |&name| (name, table)))
                .collect(),
        };
        rows.extend(by_prefix.into_iter().flat_map(|(name, table)| stretch.iter().map(move |&row| (name, table[row]))));
    }
    Some(rows)
}

struct Writer<'a> {
    lines: Vec<NewLine>,
    prefixes: &'a Prefixes<'a>,
    pins: Vec<PinsByText<'a>>,
    common: Option<&'a str>,
    width: usize,
    silenced: &'a [&'a str],
}

impl<'a> Writer<'a> {
    /// An empty line parts two prefixes, unless neither is the common one and the first has a single row.
    fn paragraph(&mut self, rows: impl IntoIterator<Item = (&'a str, &'a str)>) {
        let mut previous: Option<(&str, usize)> = None;
        for (name, text) in rows.into_iter().filter(|(name, _)| !self.silenced.contains(name)) {
            let (directive, padding) =
                if previous.is_some() { (Directive::Next, " ") } else { (Directive::Plain, "      ") };
            previous = Some(match previous {
                Some((last, count)) if last == name => (name, count + 1),
                Some((last, count)) if count > 1 || [Some(last), Some(name)].contains(&self.common) => {
                    self.lines.push(NewLine::Text(String::new()));
                    (name, 1)
                }
                _ => (name, 1),
            });
            let pattern = Pattern::new(format!("{:1$}{text}", "", self.width - name.len()).trim_end().to_owned());
            let runs = self.prefixes.names.iter().zip(&self.prefixes.runs_of).filter(|(own, _)| **own == name);
            let pins = runs.flat_map(|(_, runs)| runs).filter_map(|&run| self.pins[run].take(text)).collect();
            self.lines.push(NewLine::Check(Check::new("#", name, directive, padding, pattern), pins));
        }
        self.lines.push(NewLine::Text(String::new()));
    }
}
