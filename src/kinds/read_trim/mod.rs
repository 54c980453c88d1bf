//! `read-trim`: what trimming and filtering do to each pair of some reads.

mod answer;
mod grade;
mod input;
mod record;

use std::path::Path;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

use self::input::Input;
pub use self::input::{Staged, stage};
use self::record::{CHANGES, PAIR, SUMMARY, summary};
use super::{BuildContext, Kind, Recipe, RecipeReader, table};
use crate::drift::Fraction;
use crate::error::{Error, Result};
use crate::reads::{TrimOptions, trim};
use crate::table::Tables;

const OUTPUTS: [&str; 2] = [
    "trimmed_forward.fastqsanger.gz",
    "trimmed_reverse.fastqsanger.gz",
];
const REPORT: &str = "qc_report.json";

pub(super) const KIND: Kind = Kind {
    name: "read-trim",
    pass_mark: Fraction::ONE,
    parse,
    is_table: |name| name == CHANGES || name == SUMMARY,
    unit: "pair",
    units: |tables| table(tables, CHANGES),
    key: &[PAIR],
    population: |tables| summary(tables, "input_pairs").parse().ok(),
    alarms,
    grade: grade::grade,
};

struct Trimming(Input);

fn parse(recipe: &mut RecipeReader<'_>) -> Option<Box<dyn Recipe>> {
    Some(Box::new(Trimming(Input::parse(recipe)?)))
}

impl Recipe for Trimming {
    fn table_names(&self) -> Vec<String> {
        vec![CHANGES.into(), SUMMARY.into()]
    }

    fn hosts(&self) -> Vec<&'static str> {
        if self.needs_services() {
            crate::fetch::HOSTS.into()
        } else {
            Vec::new()
        }
    }

    fn build<'a>(&'a self, job: &'a BuildContext<'a>) -> LocalBoxFuture<'a, Result<Tables>> {
        async move {
            if self.0.is_vouched_for(job).await? {
                return Ok(job.previous.clone());
            }
            record::tables(&self.0.obtain(job).await?)
        }
        .boxed_local()
    }

    /// The task has no network, so its staged reads come first.
    fn solve<'a>(
        &'a self,
        job: &'a BuildContext<'a>,
        output: &'a Path,
    ) -> LocalBoxFuture<'a, Result<Vec<String>>> {
        async move {
            let inputs = match self.0.at_hand() {
                Some(paths) => paths,
                None => self.0.obtain(job).await?,
            };
            let options = TrimOptions {
                inputs,
                outputs: OUTPUTS.map(|name| output.join(name)),
                report: Some(output.join(REPORT)),
                ..TrimOptions::default()
            };
            let trimmed = trim(&options, job.http.progress())
                .map_err(|error| Error::failed(error.to_string()))?;
            trimmed.notes.into_iter().for_each(|note| job.note(note));
            Ok(OUTPUTS
                .into_iter()
                .chain([REPORT])
                .map(Into::into)
                .collect())
        }
        .boxed_local()
    }

    fn needs_services(&self) -> bool {
        matches!(self.0, Input::Run { .. })
    }

    fn is_solved_locally(&self) -> bool {
        self.0.at_hand().is_some()
    }
}

/// An untouched pair has no row, so other reads could pass for no drift at all.
fn alarms(old: &Tables, new: &Tables) -> Vec<String> {
    let [before, after] = [old, new].map(|tables| summary(tables, "input_fingerprint"));
    (!before.is_empty() && before != after)
        .then(|| "the input's reads have changed".into())
        .into_iter()
        .collect()
}
