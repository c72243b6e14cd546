//! The order in which a batch's tests are started.

use std::cmp::Reverse;
use std::fs::File;
use std::io::Read;

use bstr::ByteSlice;
use rayon::prelude::*;

use super::select::Candidate;

/// The long tests first, longest first, so that no core idles at the end. The rest go in path order, so that their
/// reports need not wait.
pub fn work_order(candidates: &[Candidate], jobs: usize) -> Vec<usize> {
    if jobs == 1 || candidates.len() <= jobs {
        return (0..candidates.len()).collect();
    }
    let of_candidate = |candidate: &Candidate| {
        const RUN_LINES_WITHIN: u64 = 8 << 10;
        let mut start = Vec::with_capacity(RUN_LINES_WITHIN as usize);
        // One that cannot be read is reported when its turn comes.
        let _ = File::open(&candidate.path).and_then(|file| file.take(RUN_LINES_WITHIN).read_to_end(&mut start));
        likely_milliseconds(&start, candidate.size)
    };
    order_by_cost(&candidates.par_iter().map(of_candidate).collect::<Vec<_>>(), jobs)
}

/// The size stands for the work, since the checks of every RUN line add to it. A header such as `arm_sve.h` does not.
fn likely_milliseconds(start: &[u8], size: u64) -> u64 {
    let of_run = if start.contains_str("#include <") { 100 } else { 8 };
    start.find_iter("FileCheck").count().max(1) as u64 * of_run + size / 500
}

fn order_by_cost(costs: &[u64], jobs: usize) -> Vec<usize> {
    // A test that takes less than a hundredth of the batch's time can end it.
    let short = costs.iter().sum::<u64>() / jobs as u64 / 100;
    let mut order: Vec<usize> = (0..costs.len()).collect();
    order.sort_by_key(|&index| Reverse(costs[index].max(short)));
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_tests_go_first_and_short_ones_in_path_order() {
        assert_eq!(order_by_cost(&[3, 500, 9, 1, 2000, 5], 2), [4, 1, 0, 2, 3, 5]);
    }

    #[test]
    fn run_lines_and_headers_can_outweigh_size() {
        let run = "// RUN: %clang_cc1 %s | FileCheck %s\n";
        let large = likely_milliseconds(run.as_bytes(), 40_000);
        assert!(likely_milliseconds(run.repeat(20).as_bytes(), 2_000) > large);
        assert!(likely_milliseconds(format!("{run}#include <arm_sve.h>").as_bytes(), 2_000) > large);
    }
}
