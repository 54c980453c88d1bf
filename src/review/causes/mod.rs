//! The likely causes of a change, told from its shape. Each detector goes by the roles of columns,
//! and keeps silent where a pattern could as well be chance.

mod cells;
mod ours;
mod positions;
mod subjects;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Changes, RowChange};
use crate::drift::Fraction;
use crate::gold::Gold;
use crate::kinds::{Role, Schema};
use crate::table::Table;
use crate::text::excerpt;

const MOST_CAUSES: usize = 6;

#[derive(Debug, Serialize)]
pub struct Cause {
    pub cause: &'static str,
    pub text: String,
    /// Of the added, removed and changed rows. Causes may overlap.
    pub share: Fraction,
}

/// A cause, and the places in [`Changes::rows`] that it explains.
struct Finding {
    cause: &'static str,
    text: String,
    rows: BTreeSet<usize>,
}

struct Case<'a> {
    schema: &'a Schema,
    changes: &'a Changes,
    old: &'a Table,
    new: &'a Table,
    /// The rows that are still to be explained.
    open: BTreeSet<usize>,
}

/// The causes, weightiest first, and the share of the change that none explains.
pub(super) fn find(
    schema: &Schema,
    changes: &Changes,
    [old, new]: [&Table; 2],
    golds: [&Gold; 2],
) -> (Vec<Cause>, Fraction) {
    let total = changes.rows.len();
    let mut case = Case {
        schema,
        changes,
        old,
        new,
        open: (0..total).collect(),
    };
    let mut findings = Vec::new();
    // Each of these settles its rows: a gene that we took off the list has not been discontinued.
    for detector in [
        &(|case: &Case<'_>| ours::input(case, golds)) as &dyn Fn(&Case<'_>) -> Vec<Finding>,
        &subjects::runs,
        &subjects::genes,
        &positions::shifts,
    ] {
        let found = detector(&case);
        case.open
            .retain(|row| !found.iter().any(|finding| finding.rows.contains(row)));
        findings.extend(found);
    }
    findings.extend(cells::patterns(&case));
    findings.extend(subjects::concentration(
        &Case {
            open: (0..total).collect(),
            ..case
        },
        &findings,
    ));
    findings.retain(|finding| !finding.rows.is_empty());
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.rows.len()));
    findings.splice(
        ..0,
        ours::recipe(total, golds).or_else(|| subjects::other_reads(schema, total, golds)),
    );
    findings.truncate(MOST_CAUSES);

    // Golds can differ in no row, as when untouched reads have changed.
    let share = |rows: usize| {
        if total == 0 {
            Fraction::ONE
        } else {
            Fraction::new(rows as u64, total as u64)
        }
    };
    let explained = findings
        .iter()
        .flat_map(|finding| &finding.rows)
        .collect::<BTreeSet<_>>()
        .len();
    (
        findings
            .into_iter()
            .map(|Finding { cause, text, rows }| Cause {
                cause,
                text,
                share: share(rows.len()),
            })
            .collect(),
        Fraction::new((total - explained) as u64, total.max(1) as u64),
    )
}

impl<'a> Case<'a> {
    /// The place of the first column that has `role`.
    fn place(&self, role: Role) -> Option<usize> {
        let mut columns = self.schema.columns_with(role);
        columns.find_map(|column| self.changes.place(column))
    }

    fn rows(&self) -> impl Iterator<Item = (usize, &'a RowChange)> {
        self.open
            .iter()
            .map(|index| (*index, &self.changes.rows[*index]))
    }

    /// The open rows by their cell in `column`.
    fn grouped(&self, column: usize) -> BTreeMap<&'a str, Vec<(usize, &'a RowChange)>> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.rows().for_each(|(index, row)| {
            groups
                .entry(row.cells()[column].as_str())
                .or_default()
                .push((index, row))
        });
        groups
    }
}

/// How many rows of `table` have each value in `column`.
fn tally<'t>(table: &'t Table, column: &str) -> BTreeMap<&'t str, usize> {
    let mut counts = BTreeMap::new();
    table
        .rows()
        .for_each(|row| *counts.entry(row.get(column)).or_default() += 1);
    counts
}

fn quoted(value: &str) -> String {
    if value.is_empty() {
        "nothing".into()
    } else {
        format!("`{}`", excerpt(value, 60))
    }
}

/// One finding over some items, each with a label and its rows.
fn gathered(
    cause: &'static str,
    items: Vec<(String, Vec<usize>)>,
    sentence: impl Fn(usize, String) -> String,
) -> Finding {
    let text = sentence(
        items.len(),
        crate::text::some_of(items.iter().map(|(label, _)| excerpt(label, 100))),
    );
    Finding {
        cause,
        text,
        rows: items.into_iter().flat_map(|(_, rows)| rows).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn causes(old: &Table, new: &Table, key: &[&str]) -> Vec<String> {
        let no_gold = Gold::default();
        // A script's schema has every role.
        let recipe = serde_json::json!({ "kind": "oracle", "pass_mark": 1 });
        let schema = crate::kinds::schema_of(&serde_json::from_value(recipe).unwrap()).unwrap();
        find(
            &schema,
            &Changes::between(old, new, key),
            [old, new],
            [&no_gold; 2],
        )
        .0
        .into_iter()
        .map(|cause| cause.text)
        .collect()
    }

    #[test]
    fn random_changes_are_given_no_cause() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut feature = || {
                let start = random.u32(1..800);
                [
                    format!("P0000{}", random.u8(..6)),
                    ["Helix", "Site", "Turn", "Domain"][random.usize(..4)].into(),
                    start.to_string(),
                    (start + random.u32(..30)).to_string(),
                ]
            };
            let features: Vec<_> = (0..260).map(|_| feature()).collect();
            let columns = ["accession", "type", "start", "end"];
            assert_eq!(
                causes(
                    &Table::new(&columns, &features[..230]),
                    &Table::new(&columns, &features[30..]),
                    &columns
                ),
                [""; 0],
                "seed {seed}"
            );

            let genes: Vec<[String; 4]> = (0..100)
                .map(|id| {
                    [id, random.u32(..), random.u32(..24), random.u32(..)]
                        .map(|value| format!("v{value}"))
                })
                .collect();
            let mut edited = genes.clone();
            (0..30).for_each(|_| {
                edited[random.usize(..100)][random.usize(1..4)] = format!("v{}", random.u32(..24))
            });
            let columns = ["gene_id", "symbol", "chromosome", "name"];
            assert_eq!(
                causes(
                    &Table::new(&columns, genes),
                    &Table::new(&columns, edited),
                    &["gene_id"]
                ),
                [""; 0],
                "seed {seed}"
            );
        }
    }
}
