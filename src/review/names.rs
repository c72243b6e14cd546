//! Gives the variables of a new text the names that they had in the old one.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::comparison::Comparison;
use super::side::Sides;
use super::view::View;
use crate::text::without_trailing_digits;

/// Mentions that must share a name. Under a shared prefix, one use may have a definition for each RUN line.
#[derive(Default)]
struct Family<'a> {
    name: &'a str,
    old_name: Option<&'a str>,
    regex: Option<&'a str>,
    /// For each RUN line, the first and the last of its blocks in which the name must mean nothing else.
    reach: Vec<(usize, [usize; 2])>,
}

pub struct Names<'a> {
    /// For each mention in the new text, an earlier one of its family, or itself.
    links: Vec<usize>,
    /// By a family's first mention, its name and its regex.
    chosen: FxHashMap<usize, (Cow<'a, str>, Option<&'a str>)>,
}

impl<'a> Names<'a> {
    pub fn new(sides: &'a Sides<'a>, lists: &[[Vec<&str>; 2]]) -> Self {
        let mut names = Self { links: (0..sides.sides[1].mentions.len()).collect(), chosen: FxHashMap::default() };
        let mut members: Vec<(usize, Family)> = Vec::new();
        for (run, list) in lists.iter().enumerate() {
            let views = [0, 1].map(|age| View::new(&sides.sides[age], &list[age]));
            let (counterparts, [old, new]) = (Comparison::new(&views, &sides.shapes).counterparts, &views);
            let mut member_of: FxHashMap<u32, usize> = FxHashMap::default();
            let positions = new
                .blocks
                .iter()
                .enumerate()
                .flat_map(|(at, it)| it.positions.clone().map(move |position| (at, position)));
            for (block, position) in positions {
                for (mention, &variable) in new.checks[position].mentions.clone().zip(new.variables_at(position)) {
                    let member = *member_of.entry(variable).or_insert_with(|| {
                        let old_name = counterparts[1][variable as usize].map(|it| old.variables[it as usize].name);
                        let (name, regex) =
                            (new.variables[variable as usize].name, new.variables[variable as usize].regex);
                        // No definition above may capture a variable that the RUN line gives.
                        let first = if regex.is_some() { block } else { 0 };
                        members.push((mention, Family { name, old_name, regex, reach: vec![(run, [first, block])] }));
                        members.len() - 1
                    });
                    members[member].1.reach[0].1[1] = block;
                    let [first, second] = [members[member].0, mention].map(|it| names.first_of(it));
                    names.links[first.max(second)] = first.min(second);
                }
            }
        }
        let mut families: BTreeMap<usize, Family> = BTreeMap::new();
        for (mention, member) in members {
            let family = families.entry(names.first_of(mention)).or_insert(Family { reach: Vec::new(), ..member });
            family.old_name = family.old_name.or(member.old_name);
            family.regex = member.regex.and(family.regex);
            family.reach.extend(member.reach);
        }
        names.choose(families.into_iter().collect());
        names
    }

    fn first_of(&self, mut mention: usize) -> usize {
        while self.links[mention] != mention {
            mention = self.links[mention];
        }
        mention
    }

    /// A variable gets its old name, or else its own, or else the next free number. One that the test does not
    /// define keeps its name.
    fn choose(&mut self, mut families: Vec<(usize, Family<'a>)>) {
        let mut taken = Taken::default();
        let mut take = |first: usize, family: &Family<'a>, name: Cow<'a, str>| {
            let is_free = taken.take(&name, &family.reach) || family.regex.is_none();
            self.chosen.extend(is_free.then_some((first, (name, family.regex))));
            is_free
        };
        families.retain(|(first, it)| !(it.regex.is_none() && take(*first, it, it.name.into())));
        let may_bear = |family: &Family, name: &str| name.starts_with('$') == family.name.starts_with('$');
        families
            .retain(|(first, it)| !it.old_name.is_some_and(|old| may_bear(it, old) && take(*first, it, old.into())));
        families.retain(|(first, it)| !take(*first, it, it.name.into()));
        let mut last_numbers = FxHashMap::default();
        for (first, family) in &families {
            let stem = without_trailing_digits(family.name);
            let number = last_numbers.entry((stem, family.reach[0])).or_insert(0);
            *number =
                (*number + 1..).find(|number| take(*first, family, format!("{stem}{number}").into())).unwrap_or(0);
        }
    }

    /// The name for a mention in the new text, and the regex that would define it.
    pub fn of(&self, mention: usize) -> (&str, Option<&'a str>) {
        let (name, regex) = &self.chosen[&self.first_of(mention)];
        (name, *regex)
    }
}

/// For each name, the stretches of blocks that have it: by RUN line and first block, the last block.
#[derive(Default)]
struct Taken(FxHashMap<String, BTreeMap<(usize, usize), usize>>);

impl Taken {
    fn take(&mut self, name: &str, reach: &[(usize, [usize; 2])]) -> bool {
        let stretches = self.0.entry(name.to_owned()).or_default();
        let is_free = reach.iter().all(|&(run, [first, last])| {
            stretches.range((run, 0)..=(run, last)).next_back().is_none_or(|(_, &end)| end < first)
        });
        if is_free {
            stretches.extend(reach.iter().map(|&(run, [first, last])| ((run, first), last)));
        }
        is_free
    }
}
