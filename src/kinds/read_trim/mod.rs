//! `read-trim`: what trimming and filtering do to each pair of some reads.

mod answer;
mod grade;
mod input;
mod record;

use std::borrow::Cow;
use std::path::Path;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

use self::input::Input;
pub use self::input::{Staged, stage};
use self::record::{CHANGES, PAIR, SUMMARY, summary};
use super::schema::{Schema, TableSchema, Units, names};
use super::{BuildContext, Kind, Recipe, RecipeReader};
use crate::drift::{Drift, Fraction};
use crate::error::{Error, Result};
use crate::gold::{GoldFiles, RecipeRecord};
use crate::reads::{TrimOptions, trim};
use crate::table::Table;

const OUTPUTS: [&str; 2] = [
    "trimmed_forward.fastqsanger.gz",
    "trimmed_reverse.fastqsanger.gz",
];
const REPORT: &str = "qc_report.json";

pub(super) struct ReadTrim;

impl Kind for ReadTrim {
    fn name(&self) -> &'static str {
        "read-trim"
    }

    fn default_pass_mark(&self) -> Fraction {
        Fraction::ONE
    }

    fn read_recipe(&self, reader: &mut RecipeReader<'_>) -> Option<Box<dyn Recipe>> {
        Some(Box::new(Trimming(Input::parse(reader)?)))
    }

    fn schema(&self, _: &RecipeRecord) -> Schema {
        Schema {
            tables: vec![
                TableSchema::new(CHANGES, &[PAIR]),
                TableSchema::new(SUMMARY, &["name"]),
            ],
            units: Box::new(PairUnits),
            scored: names(&record::COLUMNS),
            grader: Some(Box::new(grade::grade)),
            ..Schema::of_one_table(CHANGES, "pair", &[PAIR])
        }
    }
}

struct Trimming(Input);

impl Recipe for Trimming {
    fn hosts(&self) -> Vec<&'static str> {
        match self.0 {
            Input::Run { .. } => crate::fetch::HOSTS.into(),
            Input::Files(_) => Vec::new(),
        }
    }

    fn build<'a>(&'a self, context: &'a BuildContext<'a>) -> LocalBoxFuture<'a, Result<GoldFiles>> {
        async move {
            if self.0.is_vouched_for(context).await? {
                return Ok(context.previous.clone());
            }
            record::tables(&self.0.obtain(context).await?)
        }
        .boxed_local()
    }

    /// The task has no network, so its staged reads come first.
    fn solve<'a>(
        &'a self,
        context: &'a BuildContext<'a>,
        output: &'a Path,
    ) -> LocalBoxFuture<'a, Result<Vec<String>>> {
        async move {
            let inputs = match self.0.at_hand() {
                Some(paths) => paths,
                None => self.0.obtain(context).await?,
            };
            let options = TrimOptions {
                inputs,
                outputs: OUTPUTS.map(|name| output.join(name)),
                report: Some(output.join(REPORT)),
                ..TrimOptions::default()
            };
            let trimmed = trim(&options, context.http.progress())
                .map_err(|error| Error::failed(error.to_string()))?;
            trimmed
                .notes
                .into_iter()
                .for_each(|note| context.note(note));
            Ok(OUTPUTS
                .into_iter()
                .chain([REPORT])
                .map(Into::into)
                .collect())
        }
        .boxed_local()
    }

    fn is_solved_locally(&self) -> bool {
        self.0.at_hand().is_some()
    }
}

/// The input's pairs. One that is untouched has no row.
struct PairUnits;

impl Units for PairUnits {
    fn tables<'a>(&self, old: &'a GoldFiles, new: &'a GoldFiles) -> [Cow<'a, Table>; 2] {
        [old.table(CHANGES), new.table(CHANGES)]
    }

    fn drift(&self, old: &GoldFiles, new: &GoldFiles, key: &[String]) -> Drift {
        let mut drift = Drift::between(&old.table(CHANGES), &new.table(CHANGES), key);
        for files in [old, new] {
            let pairs = summary(files, "input_pairs").parse().unwrap_or_default();
            drift.total = drift.total.max(pairs);
        }
        drift
    }

    /// Other reads could pass for no drift at all.
    fn reasons_to_hold(&self, old: &GoldFiles, new: &GoldFiles) -> Vec<String> {
        let before = summary(old, "input_fingerprint");
        if before.is_empty() || before == summary(new, "input_fingerprint") {
            return Vec::new();
        }
        vec!["the input's reads have changed".into()]
    }

    fn digest_of_input_reads(&self, files: &GoldFiles) -> Option<String> {
        let digest = summary(files, "numbered_input");
        (!digest.is_empty()).then_some(digest)
    }
}
