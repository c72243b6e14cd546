//! Chooses the prefixes under which a unit of output is checked, for every kind of test.

use rustc_hash::FxHashMap;

use super::cover::exact_cover;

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

    /// Each run gets at most one prefix, and as many runs as can be get one.
    pub fn choose(&self, is_usable: impl Fn(usize) -> bool) -> Vec<Choice> {
        let usable: Vec<usize> = (0..self.names.len()).filter(|&prefix| is_usable(prefix)).collect();
        let candidates: Vec<&[usize]> = usable.iter().map(|&prefix| self.runs_of[prefix].as_slice()).collect();
        exact_cover(self.of_run.len(), &candidates).into_iter().map(|index| Choice::alone(usable[index])).collect()
    }
}

/// Something in the outputs that some RUN lines are left without checks for.
#[derive(Clone, Debug)]
pub struct Gap {
    /// Such as "`f`".
    pub subject: String,
    /// Each run that was compared, with what it prints for the subject. Those that can share checks have equal texts.
    pub texts: Vec<(usize, Option<String>)>,
    /// Indices into `texts`.
    pub uncovered: Vec<usize>,
    /// The old test checked it, or a new one must.
    pub is_loss: bool,
}
