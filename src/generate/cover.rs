//! Chooses prefixes so that as many RUN lines as possible have exactly one of them.

/// A search over real tests ends in a few steps. This bounds one over a contrived test.
const MAX_STEPS: usize = 10_000;

/// `candidates` gives the runs of each prefix that may be used. Returns the indices of those chosen, in the order of
/// their first runs. Prefixes that more runs share are preferred.
pub fn exact_cover(run_count: usize, candidates: &[&[usize]]) -> Vec<usize> {
    let mut by_size: Vec<usize> = (0..candidates.len()).collect();
    by_size.sort_by_key(|&index| std::cmp::Reverse(candidates[index].len()));
    let coverable = (0..run_count).filter(|run| candidates.iter().any(|runs| runs.contains(run))).count();
    let mut search = Search {
        candidates,
        by_size,
        is_covered: vec![false; run_count],
        chosen: Vec::new(),
        best: (0, Vec::new()),
        coverable,
        steps: 0,
    };
    search.extend(0, 0);
    search.best.1
}

struct Search<'a> {
    candidates: &'a [&'a [usize]],
    by_size: Vec<usize>,
    is_covered: Vec<bool>,
    chosen: Vec<usize>,
    best: (usize, Vec<usize>),
    coverable: usize,
    steps: usize,
}

impl Search<'_> {
    fn extend(&mut self, from: usize, covered: usize) {
        self.steps += 1;
        if covered > self.best.0 {
            self.best = (covered, self.chosen.clone());
        }
        let Some(run) = (from..self.is_covered.len()).find(|&run| !self.is_covered[run]) else { return };
        for position in 0..=self.by_size.len() {
            if self.best.0 == self.coverable || self.steps > MAX_STEPS {
                return;
            }
            let Some(&index) = self.by_size.get(position) else { return self.extend(run + 1, covered) };
            let runs = self.candidates[index];
            if runs.first() == Some(&run) && runs.iter().all(|&run| !self.is_covered[run]) {
                runs.iter().for_each(|&run| self.is_covered[run] = true);
                self.chosen.push(index);
                self.extend(run + 1, covered + runs.len());
                self.chosen.pop();
                runs.iter().for_each(|&run| self.is_covered[run] = false);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::exact_cover;

    #[test]
    fn the_widest_prefix_is_given_up_if_it_strands_a_run() {
        assert_eq!(exact_cover(2, &[&[0], &[0, 1], &[1]]), [1]);
        assert_eq!(exact_cover(4, &[&[0, 1, 2], &[0, 1], &[2, 3]]), [1, 2]);
        assert_eq!(exact_cover(3, &[&[1, 2]]), [0]);
    }
}
