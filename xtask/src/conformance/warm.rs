//! Updates the same tests with cold and with warm starts, and compares the results.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::Value;

use super::Comparison;
use super::sides::BATCH;
use crate::measure::children_cpu;
use crate::tree::Test;

const COLD: &[&str] = &["--no-warm-start"];
/// A tool whose output follows addresses differs from run to run however it starts.
const RETRIES: usize = 20;

/// A test's status in the report, and its bytes.
type Outcome = (Value, Vec<u8>);

impl Comparison<'_> {
    pub fn warm_against_cold(&self, tests: &[Test]) -> Result<ExitCode> {
        let utc = self.utc_under_test()?;
        let (mut varying, mut differing, mut done, mut seconds) = (0, 0, 0, [0.0; 2]);
        for (number, batch) in tests.iter().collect::<Vec<_>>().chunks(BATCH).enumerate() {
            eprintln!("{} of {} tests done", number * BATCH, tests.len());
            let mut side = |index: usize, options| {
                let before = children_cpu();
                let outcomes = self.outcomes(&utc, batch, options);
                seconds[index] += (children_cpu() - before).as_secs_f64();
                outcomes
            };
            let (cold, warm) = (side(0, COLD)?, side(1, &[])?);
            done += warm.iter().filter(|(status, _)| status == "updated" || status == "up-to-date").count();
            for ((test, cold), warm) in batch.iter().zip(cold).zip(warm).filter(|((_, cold), warm)| cold != warm) {
                let varies = self.varies_cold(&utc, test, &cold)?;
                let verdict = if varies { "varies with cold starts too" } else { "differs" };
                println!("{}: {verdict} (cold {}, warm {})", test.path.display(), cold.0, warm.0);
                *if varies { &mut varying } else { &mut differing } += 1;
            }
        }
        println!(
            "{} tests, of which {done} were updated or up to date: {} the same warm and cold, {varying} vary with \
             cold starts too, {differing} differ. CPU time: {:.0} s cold, {:.0} s warm.",
            tests.len(),
            tests.len() - varying - differing,
            seconds[0],
            seconds[1],
        );
        Ok(ExitCode::from(u8::from(differing > 0)))
    }

    fn outcomes(&self, utc: &Path, tests: &[&Test], options: &[&str]) -> Result<Vec<Outcome>> {
        let entries = self.update(utc, tests, options)?;
        let outcome = |test: &&Test| {
            let entry = entries.iter().find(|entry| entry["path"].as_str() == test.path.to_str());
            Ok((entry.map_or(Value::Null, |entry| entry["status"].clone()), fs::read(self.ours(test))?))
        };
        tests.iter().map(outcome).collect()
    }

    fn varies_cold(&self, utc: &Path, test: &Test, first: &Outcome) -> Result<bool> {
        for _ in 0..RETRIES {
            if self.outcomes(utc, &[test], COLD)?[0] != *first {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
