//! Each of upstream's scripts chooses prefixes in its own way, and the bytes show which.

use std::cmp::Reverse;

use crate::generate::prefixes::{Choice, Prefixes};

/// For functions and globals: each run takes the first of its prefixes that is usable, unless it meets one that is
/// already taken. `is_usable` is also told the prefixes that would be visible. Taking one that `is_hollow` does not
/// end a run's turn.
pub fn first_fit(
    prefixes: &Prefixes,
    prefers_common: bool,
    mut is_usable: impl FnMut(usize, &[usize]) -> bool,
    is_hollow: impl Fn(usize) -> bool,
) -> Vec<Choice> {
    let mut choices = Vec::new();
    let mut is_taken = vec![false; prefixes.names.len()];
    for mut own in prefixes.of_run.clone() {
        own.sort_by_key(|&prefix| prefers_common.then(|| Reverse(prefixes.runs_of[prefix].len())));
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

/// For llvm-mc: the prefixes of most runs go first. One that is turned down still uses up its runs.
pub fn widest_first(prefixes: &Prefixes, is_usable: impl Fn(usize) -> bool) -> Vec<Choice> {
    let mut usable: Vec<usize> = (0..prefixes.names.len()).filter(|&prefix| is_usable(prefix)).collect();
    usable.sort_by_key(|&prefix| Reverse(prefixes.runs_of[prefix].len()));
    let mut is_spent = vec![false; prefixes.of_run.len()];
    usable.retain(|&prefix| {
        prefixes.runs_of[prefix].iter().filter(|&&run| std::mem::replace(&mut is_spent[run], true)).count() == 0
    });
    usable.into_iter().map(Choice::alone).collect()
}

/// For llvm-mca: the runs of each class take the least prefix that they all have, or else each its own least.
pub fn alphabetical(prefixes: &Prefixes, classes: &[Vec<usize>], is_usable: impl Fn(usize) -> bool) -> Vec<Choice> {
    let least_of = |run: usize, holders: &[usize]| {
        let all_have = |prefix: &usize| holders.iter().all(|&holder| prefixes.of_run[holder].contains(prefix));
        let usable = prefixes.of_run[run].iter().copied().filter(|&prefix| is_usable(prefix));
        usable.filter(all_have).min_by_key(|&prefix| prefixes.names[prefix])
    };
    let chosen = classes.iter().flat_map(|class| match least_of(class[0], class) {
        Some(common) => vec![common],
        None => class.iter().filter_map(|&run| least_of(run, &[])).collect(),
    });
    chosen.map(Choice::alone).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(lists: &[&str], choose: impl Fn(&Prefixes) -> Vec<Choice>) -> String {
        let lists: Vec<Vec<String>> = lists.iter().map(|list| list.chars().map(String::from).collect()).collect();
        let prefixes = Prefixes::new(lists.iter().map(Vec::as_slice));
        choose(&prefixes).iter().map(|choice| prefixes.names[choice.prefix]).collect()
    }

    #[test]
    fn each_script_has_its_own_choice() {
        let lists = ["XCA", "YCA"];
        assert_eq!(chosen(&lists, |it| first_fit(it, false, |_, _| true, |_| false)), "XY");
        assert_eq!(chosen(&lists, |it| first_fit(it, true, |_, _| true, |_| false)), "C");
        assert_eq!(chosen(&lists, |it| widest_first(it, |prefix| it.names[prefix] != "C")), "A");
        assert_eq!(chosen(&lists, |it| alphabetical(it, &[vec![0, 1]], |_| true)), "A");
        assert_eq!(chosen(&lists, |it| alphabetical(it, &[vec![0, 1]], |prefix| it.names[prefix] > "C")), "XY");
    }

    #[test]
    fn our_choice_covers_what_widest_first_leaves_out() {
        assert_eq!(chosen(&["A", "AB", "BC"], |it| widest_first(it, |_| true)), "A");
        assert_eq!(chosen(&["A", "AB", "BC"], |it| it.choose(|_| true)), "AC");
    }
}
