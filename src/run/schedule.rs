//! Runs a plan's lines in parallel, as far as the files that they share allow.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::lit::Plan;

/// Calls `run` for each of `lines` when the last of those that it must follow has ended.
pub fn run_in_parallel(plan: &Plan, lines: &[usize], run: &(dyn Fn(usize) + Sync)) {
    let mut followers = vec![Vec::new(); plan.lines.len()];
    let mut waits = vec![0; plan.lines.len()];
    let access = |index: usize| &plan.lines[index].access;
    let with_files: Vec<usize> = lines.iter().copied().filter(|&index| !access(index).is_empty()).collect();
    for (position, &later) in with_files.iter().enumerate() {
        for &earlier in with_files[..position].iter().filter(|&&it| access(later).must_follow(access(it))) {
            followers[earlier].push(later);
            waits[later] += 1;
        }
    }
    // Set-up lines go first, since others wait for them.
    let ready = lines.iter().copied().filter(|&index| waits[index] == 0);
    let (set_up, others): (Vec<_>, Vec<_>) = ready.partition(|&index| !followers[index].is_empty());
    let schedule = Schedule { run, followers, waits: waits.into_iter().map(AtomicUsize::new).collect() };
    rayon::scope_fifo(|scope| set_up.into_iter().chain(others).for_each(|index| schedule.start(scope, index)));
}

struct Schedule<'a> {
    run: &'a (dyn Fn(usize) + Sync),
    followers: Vec<Vec<usize>>,
    waits: Vec<AtomicUsize>,
}

impl Schedule<'_> {
    fn start<'s>(&'s self, scope: &rayon::ScopeFifo<'s>, index: usize) {
        scope.spawn_fifo(move |scope| {
            (self.run)(index);
            for &follower in &self.followers[index] {
                if self.waits[follower].fetch_sub(1, Ordering::SeqCst) == 1 {
                    self.start(scope, follower);
                }
            }
        });
    }
}
