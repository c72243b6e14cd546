//! Which RUN lines agree on a function, and so which of their prefixes its checks may be written under.

use rustc_hash::{FxHashMap, FxHashSet};

use super::block::Shared;
use super::job::Member;
use super::notation::Notation;
use super::prefixes::{Choice, Prefixes};
use super::unit::{Signature, Unit};
use super::upstream::prefix_choice::first_fit;

/// Runs are counted here as the members are.
pub struct Sharing<'a> {
    pub notation: &'static Notation,
    pub members: Vec<&'a Member<'a>>,
    pub prefixes: Prefixes<'a>,
    /// For each prefix. A unit that its runs disagree on has no value.
    shared: Vec<FxHashMap<&'a str, Option<Shared<'a>>>>,
    /// For each run, the units that may get checks.
    pub units: Vec<Vec<&'a Unit>>,
    by_name: Vec<FxHashMap<&'a str, &'a Unit>>,
}

impl<'a> Sharing<'a> {
    /// Unless `is_exact`, a function that upstream finds in some outputs is shared among those alone.
    pub fn new(members: Vec<&'a Member<'a>>, is_exact: bool, is_wanted: impl Fn(&Unit) -> bool) -> Self {
        let notation = members[0].reader.notation;
        let prefixes = Prefixes::new(members.iter().map(|member| &member.prefixes[..]));
        let units: Vec<Vec<&Unit>> =
            members.iter().map(|it| it.listing.units.iter().filter(|it| is_wanted(it)).collect()).collect();
        let found = units.iter().flatten().filter(|it| !is_exact && !it.is_passed_over);
        let found: FxHashSet<&str> = found.map(|unit| unit.name.as_str()).collect();
        let shared = prefixes.runs_of.iter().map(|runs| {
            let mut shared = FxHashMap::default();
            for (position, &run) in runs.iter().enumerate() {
                let may_be_new = position == 0 || notation.upstream.shares_late_functions;
                for &unit in units[run].iter().filter(|it| !it.is_passed_over || !found.contains(it.name.as_str())) {
                    let own = Shared { unit, arguments: &unit.signature.arguments, body: &unit.body, is_loose: false };
                    let merge =
                        |known: &mut Option<Shared<'a>>| *known = known.and_then(|it| merged(notation, it, unit));
                    shared.entry(unit.name.as_str()).and_modify(merge).or_insert(may_be_new.then_some(own));
                }
            }
            shared
        });
        let shared = shared.collect();
        let by_name = units.iter().map(|units| units.iter().map(|&it| (it.name.as_str(), it)).collect()).collect();
        Self { notation, members, prefixes, shared, units, by_name }
    }

    pub fn shared(&self, prefix: usize, name: &str) -> Option<Shared<'a>> {
        *self.shared[prefix].get(name)?
    }

    pub fn unit_of(&self, run: usize, name: &str) -> Option<&'a Unit> {
        self.by_name[run].get(name).copied()
    }

    pub fn choose_as_upstream(&self, name: &str, prefers_common: bool) -> Vec<Choice> {
        let is_wary = self.notation.upstream.is_wary_of_missing_bodies;
        let mut is_excluded = vec![false; self.shared.len()];
        for own in self.prefixes.of_run.iter().filter(|_| is_wary) {
            if own.iter().any(|&prefix| !self.shared[prefix].contains_key(name)) {
                own.iter().for_each(|&prefix| is_excluded[prefix] = true);
            }
        }
        let is_hollow = |prefix| is_wary && self.shared(prefix, name).is_some_and(|it| it.body.is_empty());
        let is_usable = |prefix: usize, _: &[usize]| !is_excluded[prefix] && self.shared(prefix, name).is_some();
        first_fit(&self.prefixes, prefers_common, is_usable, is_hollow)
    }

    pub fn choose_exactly(&self, name: &str) -> Vec<Choice> {
        let all_have_it =
            |prefix: usize| self.prefixes.runs_of[prefix].iter().all(|&run| self.by_name[run].contains_key(name));
        self.prefixes.choose(|prefix| self.shared(prefix, name).is_some() && all_have_it(prefix))
    }

    /// What each run prints for the unit, with one text for all that could share their checks.
    pub fn texts(&self, name: &str) -> Vec<(usize, Option<String>)> {
        let units: Vec<Option<&Unit>> = (0..self.members.len()).map(|run| self.unit_of(run, name)).collect();
        let text = |unit: &Unit| {
            let agrees = |other: &&Unit| can_share(self.notation, other, &other.signature.arguments, unit);
            let unit = units.iter().flatten().copied().find(agrees).unwrap_or(unit);
            let Signature { attributes, return_type, arguments } = &unit.signature;
            format!("{}\n{return_type}{}{arguments}\n{}", &**attributes, unit.label, &*unit.body)
        };
        self.members.iter().zip(&units).map(|(member, unit)| (member.run, unit.map(text))).collect()
    }
}

fn start_alike(first: &Signature, second: &Signature) -> bool {
    (&first.attributes, &first.return_type) == (&second.attributes, &second.return_type)
}

fn merged<'a>(notation: &Notation, known: Shared<'a>, other: &'a Unit) -> Option<Shared<'a>> {
    let arguments = &other.signature.arguments;
    if *known.body == other.body && known.arguments == arguments && start_alike(&known.unit.signature, &other.signature)
    {
        return Some(known);
    }
    let loose = Shared { arguments, body: other.loose_body(), is_loose: true, ..known };
    can_share(notation, known.unit, known.arguments, other).then_some(loose)
}

fn can_share(notation: &Notation, first: &Unit, first_arguments: &str, second: &Unit) -> bool {
    start_alike(&first.signature, &second.signature) && (notation.are_alike)(first, first_arguments, second)
}
