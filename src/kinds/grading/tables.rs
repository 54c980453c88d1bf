//! The graders of the kinds whose answer is one table. They score the columns that the schema names.

use std::collections::BTreeSet;

use super::{GradeInput, GradeResult, Sets};
use crate::drift::Fraction;
use crate::error::Result;
use crate::kinds::schema::{Grader, Schema};
use crate::services::Id;
use crate::table::NA;
use crate::text::some_of;

/// Jaccard over the rows.
pub struct RowJaccard {
    pub file: &'static str,
    /// What a row is called in the reasons.
    pub noun: &'static str,
}

impl Grader for RowJaccard {
    fn grade(&self, input: &GradeInput<'_>) -> Result<GradeResult> {
        let rows = match Sets::read(input, self.file) {
            Ok(rows) => rows,
            Err(fault) => return Ok(GradeResult::zero(["jaccard"], fault)),
        };
        let jaccard = rows.overlap().jaccard();
        let reasons = rows.explain(self.noun, 1);
        let mut result = GradeResult::new(jaccard, [("jaccard", jaccard)], reasons);
        result.extra_ids = extra_ids(input.schema, &rows);
        Ok(result)
    }
}

/// Jaccard over rows of (query, database, id). What a database lacks is scored apart, so that an
/// answer of nothing but `NA` earns nothing.
pub struct IdJaccard {
    pub file: &'static str,
}

impl Grader for IdJaccard {
    fn grade(&self, input: &GradeInput<'_>) -> Result<GradeResult> {
        let rows = match Sets::read(input, self.file) {
            Ok(rows) => rows,
            Err(fault) => return Ok(GradeResult::zero(["jaccard", "na_jaccard"], fault)),
        };
        let found = rows.select(|row| (row[2] != NA).then_some(row));
        let lacking = rows.select(|row| (row[2] == NA).then_some(&row[..2]));
        let jaccard = found.overlap().jaccard();
        let components = [
            ("jaccard", jaccard),
            ("na_jaccard", lacking.overlap().jaccard()),
        ];
        let mut reasons = found.explain("id", 2);
        reasons.extend(lacking.explain("unscored NA row", 2));

        let mut result = GradeResult::new(jaccard, components, reasons);
        result.extra_ids = extra_ids(input.schema, &rows);
        Ok(result)
    }
}

/// Jaccard over each protein's rows of (accession, start, end). The worst protein gives the score.
pub struct WorstProtein {
    pub file: &'static str,
    /// The setting in the gold's recipe that lists the proteins. One without features has no row.
    pub listed_in: &'static str,
}

impl Grader for WorstProtein {
    fn grade(&self, input: &GradeInput<'_>) -> Result<GradeResult> {
        let gold = input.gold.files.table(self.file);
        let mut asked: BTreeSet<&str> = gold.rows().map(|row| row.get("accession")).collect();
        if let Some(provenance) = &input.gold.provenance {
            asked.extend(provenance.recipe.list(self.listed_in));
        }
        let positions = match Sets::read(input, self.file) {
            Ok(positions) => positions,
            Err(fault) => return Ok(GradeResult::zero(asked, fault)),
        };

        let mut jaccards = Vec::new();
        for accession in &asked {
            jaccards.push((*accession, positions.overlap_under(accession).jaccard()));
        }
        let lowest = jaccards.iter().map(|(_, jaccard)| *jaccard).min();

        let is_asked = |row: &[String]| asked.contains(row[0].as_str());
        let mut reasons = positions
            .select(|row| is_asked(row).then_some(row))
            .explain("position", 3);
        let unasked = positions.select(|row| (!is_asked(row)).then_some(&row[..1]));
        let accessions = some_of(unasked.extra().map(|row| &row[0]));
        if !accessions.is_empty() {
            reasons.push(format!("not asked for, and not scored: {accessions}"));
        }
        let mut result = GradeResult::new(lowest.unwrap_or(Fraction::ZERO), jaccards, reasons);
        result.extra_ids = extra_ids(input.schema, &unasked);
        Ok(result)
    }
}

/// The identifiers that the answer's rows have and the gold's lack.
fn extra_ids(schema: &Schema, rows: &Sets) -> Vec<Id> {
    let place = |column: &String| schema.scored.iter().position(|scored| scored == column);
    let mut ids = Vec::new();
    for column in &schema.ids {
        let Some(id) = place(&column.column) else {
            continue;
        };
        let is_of_type = |row: &[String]| match &column.only_where {
            Some((other, value)) => {
                place(other).is_some_and(|other| row[other].eq_ignore_ascii_case(value))
            }
            None => true,
        };
        let values = rows.select(|row| (is_of_type(row) && row[id] != NA).then_some(&row[id..=id]));
        ids.extend(values.extra().map(|row| Id::new(column.id_type, &row[0])));
    }
    ids
}
