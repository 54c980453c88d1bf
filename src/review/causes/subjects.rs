//! What happened to runs and genes, and changes that gather in one protein, query, database or project.

use std::collections::BTreeMap;

use super::{Case, Finding, gathered, quoted, tally};
use crate::gold::Gold;
use crate::kinds::{Role, Schema};
use crate::review::RowChange;
use crate::table::NA;
use crate::text::counted;

/// The odds below which a gathering is not put down to chance.
const CHANCE: f64 = 0.02;

pub(super) fn runs(case: &Case<'_>) -> Vec<Finding> {
    let (Some(run), Some(fingerprint)) = (case.place(Role::Run), case.place(Role::ReadFingerprint))
    else {
        return Vec::new();
    };
    let those = |test: &dyn Fn(&RowChange) -> bool| {
        case.rows()
            .filter(|(_, row)| test(row))
            .map(|(index, row)| (row.cells()[run].clone(), vec![index]))
            .collect()
    };
    let has_other_reads = |row: &RowChange| {
        row.before()
            .zip(row.after())
            .is_some_and(|(before, after)| before[fingerprint] != after[fingerprint])
    };
    vec![
        gathered(
            "runs_added",
            those(&|row| row.before().is_none()),
            |count, runs| format!("The archive has added {}: {runs}.", counted(count, "run")),
        ),
        gathered(
            "runs_withdrawn",
            those(&|row| row.after().is_none()),
            |count, runs| {
                format!(
                    "The archive has withdrawn, or no longer makes public, {}: {runs}.",
                    counted(count, "run")
                )
            },
        ),
        gathered("reads_changed", those(&has_other_reads), |count, runs| {
            format!(
                "The reads of {} changed under the same accession: {runs}. Archives seldom do that, so look before you accept.",
                counted(count, "run")
            )
        }),
    ]
}

/// A trimming task's gold follows from its input alone.
pub(super) fn other_reads(schema: &Schema, total: usize, golds: [&Gold; 2]) -> Option<Finding> {
    let [before, after] = golds.map(|gold| schema.units.digest_of_input_reads(&gold.files));
    let is_fetched = golds[1].provenance.as_ref()?.inputs.is_empty();
    let (cause, text) = match is_fetched {
        true => (
            "reads_changed",
            "The reads changed under the same accession. Archives seldom do that, so look before you accept.",
        ),
        false => (
            "input_changed",
            "Our own input changed, not upstream: its files hold other reads.",
        ),
    };
    (before? != after?).then(|| Finding {
        cause,
        text: text.into(),
        rows: (0..total).collect(),
    })
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Replaced,
    Gone,
    Found,
    Renamed,
}

/// A gene is followed by the query that it answers or, in a table without queries, by its symbol.
pub(super) fn genes(case: &Case<'_>) -> Vec<Finding> {
    let name = case.place(Role::GeneQuery).or(case.place(Role::GeneSymbol));
    let (Some(name), Some(id)) = (name, case.place(Role::GeneId)) else {
        return Vec::new();
    };
    let mut groups: BTreeMap<String, Vec<(usize, &RowChange)>> = BTreeMap::new();
    for (index, row) in case.rows().filter(|(_, row)| row.cells()[name] != NA) {
        let database = case
            .place(Role::Database)
            .map_or(String::new(), |database| {
                format!(" in {}", row.cells()[database])
            });
        groups
            .entry(format!("{}{database}", row.cells()[name]))
            .or_default()
            .push((index, row));
    }
    let mut fates: BTreeMap<Fate, Vec<(String, Vec<usize>)>> = BTreeMap::new();
    for (label, group) in groups {
        if let Some((fate, detail)) = fate_of(case, &group, id) {
            fates.entry(fate).or_default().push((
                format!("{label} ({detail})"),
                group.iter().map(|(index, _)| *index).collect(),
            ));
        }
    }
    let finding = |(fate, items)| {
        let (cause, what) = match fate {
            Fate::Replaced => ("genes_replaced", "Replaced, and now under another id"),
            Fate::Gone => (
                "genes_discontinued",
                "No longer found, so discontinued or stripped of that name",
            ),
            Fate::Found => (
                "genes_found",
                "Found now and not before, so new or given that name",
            ),
            Fate::Renamed => (
                "genes_renamed",
                "Renamed, with the old symbol kept as an alias",
            ),
        };
        gathered(cause, items, |_, genes| format!("{what}: {genes}."))
    };
    fates.into_iter().map(finding).collect()
}

fn fate_of(case: &Case<'_>, group: &[(usize, &RowChange)], id: usize) -> Option<(Fate, String)> {
    let ids = |is_kind: fn(&RowChange) -> bool| {
        crate::text::joined(
            group
                .iter()
                .filter(|(_, row)| is_kind(row))
                .map(|(_, row)| &row.cells()[id]),
            " and ",
        )
    };
    let (lost, gained) = (
        ids(|row| row.after().is_none()),
        ids(|row| row.before().is_none()),
    );
    let symbol = |cells: &[String]| {
        case.place(Role::GeneSymbol)
            .map(|symbol| cells[symbol].clone())
    };
    match (lost.as_str(), gained.as_str()) {
        ("", "") => {
            let (status, (before, after)) = (
                case.place(Role::MatchStatus)?,
                group[0].1.before().zip(group[0].1.after())?,
            );
            (before[status] == "exact" && after[status] == "alias")
                .then_some((Fate::Renamed, format!("now {}", symbol(after)?)))
        }
        ("", _) | (_, "") => None,
        (_, NA) => Some((Fate::Gone, format!("was {lost}"))),
        (NA, _) => {
            let symbols = group
                .iter()
                .filter_map(|(_, row)| symbol(row.after()?))
                .map(|symbol| format!(", {symbol}"));
            Some((
                Fate::Found,
                format!("now {gained}{}", symbols.collect::<String>()),
            ))
        }
        _ => Some((Fate::Replaced, format!("{lost} became {gained}"))),
    }
}

/// One subject with most of the change, and far more of it than its size would give it.
pub(super) fn concentration(case: &Case<'_>, others: &[Finding]) -> Option<Finding> {
    let total = case.open.len();
    case.schema.subjects.iter().find_map(|subject| {
        let column = &subject.column;
        let noun = subject.noun;
        let (subject, group) = case
            .grouped(case.changes.place(column)?)
            .into_iter()
            .max_by_key(|(_, group)| group.len())?;
        let (was, is) = (tally(case.old, column), tally(case.new, column));
        // By the old table, so that rows which pour into one subject do not make it large.
        let expected = (was.get(subject)? + 1) as f64 / (case.old.rows().len() + 1) as f64;
        let observed = group.len() as f64 / total as f64;
        let is_striking = group.len() >= 3
            && observed >= 0.6
            && odds(total, observed, expected) * was.len().max(is.len()) as f64 <= CHANCE;
        let is_told = others.iter().any(|other| {
            ["input_changed", "positions_shifted", "value_renamed"].contains(&other.cause)
                && group.iter().all(|(index, _)| other.rows.contains(index))
        });
        let text = format!(
            "One {noun}, {}, accounts for {} of the {total} rows that differ.",
            quoted(subject),
            group.len()
        );
        (is_striking && !is_told).then(|| Finding {
            cause: "concentrated",
            text,
            rows: group.iter().map(|(index, _)| *index).collect(),
        })
    })
}

/// Chernoff's bound on the chance that so large a share of `count` draws falls on a subject.
fn odds(count: usize, observed: f64, expected: f64) -> f64 {
    let term = |seen: f64, due: f64| {
        if seen > 0.0 {
            seen * (seen / due).ln()
        } else {
            0.0
        }
    };
    if observed <= expected {
        1.0
    } else {
        (-(count as f64) * (term(observed, expected) + term(1.0 - observed, 1.0 - expected))).exp()
    }
}
