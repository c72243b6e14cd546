//! Chooses the prefixes under which a unit of output is checked, for every kind of test.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Care;
use super::cover::exact_cover;

/// Each of upstream's scripts chooses in its own way, and the bytes show which.
#[derive(Clone, Copy)]
pub enum Strategy<'s> {
    /// Functions and globals: each run takes the first of its prefixes that is usable, unless it meets one that is already taken.
    FirstFit {
        /// A run's prefixes are tried widest first, and not in the order written.
        prefers_common: bool,
        /// Taking such a prefix does not end a run's turn.
        is_hollow: &'s dyn Fn(usize) -> bool,
    },
    /// llvm-mc: the prefixes of most runs go first. One that is turned down still uses up its runs.
    WidestFirst,
    /// llvm-mca: the runs of each class take the least prefix that they all have, or else each its own least.
    Alphabetical { classes: &'s [Vec<usize>] },
    /// The repair of all three: each run gets at most one prefix, and as many runs as can be get one.
    ExactCover,
}

impl Strategy<'_> {
    pub fn unless_repaired(self, care: Care) -> Self {
        if care.one_block_per_run { Self::ExactCover } else { self }
    }
}

/// A prefix to write checks under.
pub struct Choice {
    pub prefix: usize,
    /// The prefixes whose variables those checks may use.
    pub visible: Vec<usize>,
}

impl Choice {
    pub fn alone(prefix: usize) -> Self {
        Self { prefix, visible: vec![prefix] }
    }
}

/// The prefixes of some runs, each once, in the order met.
#[derive(Clone)]
pub struct Prefixes<'a> {
    pub names: Vec<&'a str>,
    pub runs_of: Vec<Vec<usize>>,
    pub of_run: Vec<Vec<usize>>,
}

impl<'a> Prefixes<'a> {
    pub fn new(lists: impl Iterator<Item = &'a [String]>) -> Self {
        let mut prefixes = Self { names: Vec::new(), runs_of: Vec::new(), of_run: Vec::new() };
        let mut index_of = FxHashMap::default();
        for (run, list) in lists.enumerate() {
            let mut own = Vec::new();
            for name in list {
                let index = *index_of.entry(name).or_insert_with(|| {
                    prefixes.names.push(name);
                    prefixes.runs_of.push(Vec::new());
                    prefixes.names.len() - 1
                });
                if !own.contains(&index) {
                    prefixes.runs_of[index].push(run);
                    own.push(index);
                }
            }
            prefixes.of_run.push(own);
        }
        prefixes
    }

    /// Whether the runs of `prefix` all have the same value.
    pub fn agree<T: PartialEq>(&self, prefix: usize, value_of: impl Fn(usize) -> T) -> bool {
        self.runs_of[prefix].windows(2).all(|pair| value_of(pair[0]) == value_of(pair[1]))
    }

    /// The runs that have none of the chosen prefixes.
    pub fn uncovered(&self, choices: &[Choice]) -> impl Iterator<Item = usize> {
        (0..self.of_run.len()).filter(|&run| choices.iter().all(|it| !self.of_run[run].contains(&it.prefix)))
    }

    /// `is_usable` is also told the prefixes that would be visible. First fit takes each that it accepts, at once.
    pub fn choose(&self, strategy: Strategy, mut is_usable: impl FnMut(usize, &[usize]) -> bool) -> Vec<Choice> {
        let mut usable = || Vec::from_iter((0..self.names.len()).filter(|&prefix| is_usable(prefix, &[prefix])));
        let chosen = match strategy {
            Strategy::FirstFit { prefers_common, is_hollow } => {
                return self.first_fit(prefers_common, is_usable, is_hollow);
            }
            Strategy::WidestFirst => self.widest_first(usable()),
            Strategy::Alphabetical { classes } => {
                let usable = usable();
                classes.iter().flat_map(|class| self.alphabetical(class, &usable)).collect()
            }
            Strategy::ExactCover => self.exact_cover(usable()),
        };
        chosen.into_iter().map(Choice::alone).collect()
    }

    fn sort_by_width(&self, prefixes: &mut [usize]) {
        prefixes.sort_by_key(|&prefix| Reverse(self.runs_of[prefix].len()));
    }

    fn first_fit(
        &self,
        prefers_common: bool,
        mut is_usable: impl FnMut(usize, &[usize]) -> bool,
        is_hollow: impl Fn(usize) -> bool,
    ) -> Vec<Choice> {
        let mut choices = Vec::new();
        let mut is_taken = vec![false; self.names.len()];
        for own in &self.of_run {
            let mut own = own.clone();
            if prefers_common {
                self.sort_by_width(&mut own);
            }
            for (position, &prefix) in own.iter().enumerate() {
                if is_taken[prefix] {
                    break;
                } else if is_usable(prefix, &own[..=position]) {
                    is_taken[prefix] = true;
                    choices.push(Choice { prefix, visible: own[..=position].to_vec() });
                    if !is_hollow(prefix) {
                        break;
                    }
                }
            }
        }
        choices
    }

    fn widest_first(&self, mut usable: Vec<usize>) -> Vec<usize> {
        self.sort_by_width(&mut usable);
        let mut is_spent = vec![false; self.of_run.len()];
        usable.retain(|&prefix| {
            self.runs_of[prefix].iter().filter(|&&run| std::mem::replace(&mut is_spent[run], true)).count() == 0
        });
        usable
    }

    fn alphabetical(&self, class: &[usize], usable: &[usize]) -> Vec<usize> {
        let least_of = |run: usize, holders: &[usize]| {
            let all_have = |prefix: &usize| holders.iter().all(|&holder| self.of_run[holder].contains(prefix));
            self.of_run[run]
                .iter()
                .copied()
                .filter(|it| usable.contains(it))
                .filter(all_have)
                .min_by_key(|&it| self.names[it])
        };
        match least_of(class[0], class) {
            Some(common) => vec![common],
            None => class.iter().filter_map(|&run| least_of(run, &[])).collect(),
        }
    }

    fn exact_cover(&self, usable: Vec<usize>) -> Vec<usize> {
        let candidates: Vec<&[usize]> = usable.iter().map(|&prefix| self.runs_of[prefix].as_slice()).collect();
        exact_cover(self.of_run.len(), &candidates).into_iter().map(|index| usable[index]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(lists: &[&str], strategy: Strategy, unusable: &str) -> String {
        let lists: Vec<Vec<String>> = lists.iter().map(|list| list.chars().map(String::from).collect()).collect();
        let prefixes = Prefixes::new(lists.iter().map(Vec::as_slice));
        let choices = prefixes.choose(strategy, |prefix, _| !unusable.contains(prefixes.names[prefix]));
        choices.iter().map(|choice| prefixes.names[choice.prefix]).collect()
    }

    #[test]
    fn each_strategy_has_its_own_choice() {
        let lists = ["XCA", "YCA"];
        let first_fit = |prefers_common| Strategy::FirstFit { prefers_common, is_hollow: &|_| false };
        assert_eq!(chosen(&lists, first_fit(false), ""), "XY");
        assert_eq!(chosen(&lists, first_fit(true), ""), "C");
        assert_eq!(chosen(&lists, Strategy::WidestFirst, "C"), "A");
        assert_eq!(chosen(&lists, Strategy::Alphabetical { classes: &[vec![0, 1]] }, ""), "A");
        assert_eq!(chosen(&lists, Strategy::Alphabetical { classes: &[vec![0, 1]] }, "AC"), "XY");
    }

    #[test]
    fn the_repair_covers_what_widest_first_leaves_out() {
        let lists = ["A", "AB", "BC"];
        assert_eq!(chosen(&lists, Strategy::WidestFirst, ""), "A");
        assert_eq!(chosen(&lists, Strategy::ExactCover, ""), "AC");
    }
}
