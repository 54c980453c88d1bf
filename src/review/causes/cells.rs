//! Patterns in how single cells changed.

use std::collections::{BTreeMap, BTreeSet};

use super::{Case, Finding, quoted, tally};
use crate::kinds::Role;
use crate::review::RowChange;
use crate::table::{Table, is_missing};
use crate::text::{counted, some_of};

/// One cell's change. Where the cell is part of the key, that shows as a removed and an added row.
struct Edit<'a> {
    from: &'a str,
    to: &'a str,
    rows: Vec<usize>,
}

struct Column<'a> {
    case: &'a Case<'a>,
    name: &'a str,
    edits: Vec<Edit<'a>>,
}

pub(super) fn patterns(case: &Case<'_>) -> Vec<Finding> {
    let findings = case
        .changes
        .columns
        .iter()
        .enumerate()
        .flat_map(|(place, name)| {
            let column = Column {
                case,
                name,
                edits: if case.changes.key.contains(&place) {
                    key_edits(case, place)
                } else {
                    cell_edits(case, place)
                },
            };
            let wholesale = [
                column.emptied(),
                column.filled(),
                column.moved(),
                column.reworded(),
                column.list_changed(),
            ]
            .into_iter()
            .flatten();
            wholesale.chain(column.renames()).collect::<Vec<_>>()
        });
    findings.collect()
}

fn cell_edits<'a>(case: &Case<'a>, place: usize) -> Vec<Edit<'a>> {
    let edit = |(index, row): (usize, &'a RowChange)| {
        Some(Edit {
            from: &row.before()?[place],
            to: &row.after()?[place],
            rows: vec![index],
        })
    };
    case.rows()
        .filter_map(edit)
        .filter(|edit| edit.from != edit.to)
        .collect()
}

/// A removed and an added row that agree in the rest of the key, and in that with no other such row.
fn key_edits<'a>(case: &Case<'a>, place: usize) -> Vec<Edit<'a>> {
    let mut alike: BTreeMap<Vec<&str>, Vec<(usize, &RowChange)>> = BTreeMap::new();
    for (index, row) in case
        .rows()
        .filter(|(_, row)| !matches!(row, RowChange::Changed { .. }))
    {
        let rest: Vec<&str> = case
            .changes
            .key
            .iter()
            .filter(|other| **other != place)
            .map(|other| row.cells()[*other].as_str())
            .collect();
        alike.entry(rest).or_default().push((index, row));
    }
    let edit = |rows: Vec<(usize, &'a RowChange)>| match rows[..] {
        [
            (one, RowChange::Removed(before)),
            (other, RowChange::Added(after)),
        ]
        | [
            (one, RowChange::Added(after)),
            (other, RowChange::Removed(before)),
        ] => Some(Edit {
            from: &before[place],
            to: &after[place],
            rows: vec![one, other],
        }),
        _ => None,
    };
    alike
        .into_iter()
        .filter(|(rest, _)| !rest.is_empty())
        .filter_map(|(_, rows)| edit(rows))
        .collect()
}

fn finding<'a>(
    cause: &'static str,
    text: String,
    edits: impl IntoIterator<Item = &'a Edit<'a>>,
) -> Finding {
    Finding {
        cause,
        text,
        rows: edits
            .into_iter()
            .flat_map(|edit| edit.rows.iter().copied())
            .collect(),
    }
}

impl Column<'_> {
    fn is_position(&self) -> bool {
        matches!(self.name.rsplit('.').next(), Some("start" | "end"))
    }

    fn filled_in(&self, table: &Table) -> usize {
        table
            .rows()
            .filter(|row| !is_missing(row.get(self.name)))
            .count()
    }

    /// Either most of what could have changed so did, or a good many did and they are most of the change.
    fn is_wholesale(&self, edits: &[&Edit<'_>], possible: usize) -> bool {
        let rows: usize = edits.iter().map(|edit| edit.rows.len()).sum();
        !edits.is_empty()
            && (edits.len() * 5 >= possible * 4
                || (edits.len() >= 5 && rows * 5 >= self.case.open.len() * 3))
    }

    fn emptied(&self) -> Option<Finding> {
        let (edits, had): (Vec<_>, _) = (
            self.edits
                .iter()
                .filter(|edit| !is_missing(edit.from) && is_missing(edit.to))
                .collect(),
            self.filled_in(self.case.old),
        );
        let text = format!(
            "The column `{}` went empty in {} of {} that had a value. That is often a fault upstream, and may pass.",
            self.name,
            edits.len(),
            counted(had, "row")
        );
        self.is_wholesale(&edits, had)
            .then(|| finding("column_emptied", text, edits))
    }

    fn filled(&self) -> Option<Finding> {
        let edits: Vec<_> = self
            .edits
            .iter()
            .filter(|edit| is_missing(edit.from) && !is_missing(edit.to))
            .collect();
        let text = format!(
            "The column `{}` has a value in {} where it was empty.",
            self.name,
            counted(edits.len(), "row")
        );
        self.is_wholesale(&edits, self.filled_in(self.case.new))
            .then(|| finding("column_filled", text, edits))
    }

    /// Coordinates that all moved by the same amount.
    fn moved(&self) -> Option<Finding> {
        let shift = |edit: &Edit<'_>| {
            edit.to
                .parse::<i64>()
                .ok()?
                .checked_sub(edit.from.parse().ok()?)
        };
        let amount = shift(self.edits.first()?).filter(|_| self.is_position())?;
        let edits: Vec<_> = self
            .edits
            .iter()
            .filter(|edit| shift(edit) == Some(amount))
            .collect();
        let text = format!(
            "The position `{}` shifted by {amount:+} in {}.",
            self.name,
            counted(edits.len(), "row")
        );
        self.is_wholesale(&edits, self.filled_in(self.case.old))
            .then(|| finding("positions_shifted", text, edits))
    }

    /// Lists that kept some of their values, and gained or lost others.
    fn list_changed(&self) -> Option<Finding> {
        let (mut edits, mut gained, mut lost) = (Vec::new(), Vec::new(), Vec::new());
        for edit in &self.edits {
            let [before, after] =
                [edit.from, edit.to].map(|list| list.split('|').collect::<BTreeSet<_>>());
            if !before.is_disjoint(&after) {
                gained.extend(after.difference(&before).copied().map(quoted));
                lost.extend(before.difference(&after).copied().map(quoted));
                edits.push(edit);
            }
        }
        let parts = [("gained", gained), ("lost", lost)]
            .into_iter()
            .filter(|(_, values)| !values.is_empty());
        let parts: Vec<_> = parts
            .map(|(how, values)| {
                format!(
                    "{how} {} ({})",
                    counted(values.len(), "value"),
                    some_of(&values)
                )
            })
            .collect();
        let text = format!(
            "The list `{}` {} in {}, and kept the rest.",
            self.name,
            parts.join(" and "),
            counted(edits.len(), "row")
        );
        (edits.len() * 2 >= self.case.open.len().max(1))
            .then(|| finding("list_changed", text, edits))
    }

    /// The same words replaced within many longer values.
    fn reworded(&self) -> Option<Finding> {
        let mut alike: BTreeMap<(String, String), Vec<&Edit<'_>>> = BTreeMap::new();
        for edit in &self.edits {
            let [from, to] = [edit.from, edit.to].map(|text| text.split(' ').collect::<Vec<_>>());
            let start = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            let end = from[start..]
                .iter()
                .rev()
                .zip(to[start..].iter().rev())
                .take_while(|(a, b)| a == b)
                .count();
            let [from, to] = [from, to].map(|words| words[start..words.len() - end].join(" "));
            alike.entry((from, to)).or_default().push(edit);
        }
        let ((from, to), edits) = alike.into_iter().max_by_key(|(_, edits)| edits.len())?;
        let text = format!(
            "Within `{}`, {} became {} in {}.",
            self.name,
            quoted(&from),
            quoted(&to),
            counted(edits.len(), "row")
        );
        let spans_values = edits.iter().any(|edit| edit.from != edits[0].from);
        (spans_values && self.is_wholesale(&edits, self.case.old.rows().len()))
            .then(|| finding("value_renamed", text, edits))
    }

    fn renames(&self) -> Vec<Finding> {
        let mut alike: BTreeMap<(&str, &str), Vec<&Edit<'_>>> = BTreeMap::new();
        let is_name = |value: &str| !is_missing(value) && !self.is_position();
        self.edits
            .iter()
            .filter(|edit| is_name(edit.from) && is_name(edit.to))
            .for_each(|edit| alike.entry((edit.from, edit.to)).or_default().push(edit));
        alike.retain(|_, edits| edits.len() >= 2);
        let had = if alike.is_empty() {
            BTreeMap::new()
        } else {
            tally(self.case.old, self.name)
        };
        let rename = |((from, to), edits): ((&str, &str), Vec<&Edit<'_>>)| {
            let stayed = if self.case.place(Role::FeatureType) == self.case.changes.place(self.name)
                && self.case.place(Role::FeatureStart).is_some()
            {
                "; their positions did not move"
            } else {
                ""
            };
            let text = format!(
                "In `{}`, {} became {} in {}{stayed}.",
                self.name,
                quoted(from),
                quoted(to),
                counted(edits.len(), "row")
            );
            let is_weighty = edits.iter().map(|edit| edit.rows.len()).sum::<usize>() * 10
                >= self.case.open.len();
            (is_weighty && self.is_wholesale(&edits, had.get(from).copied().unwrap_or_default()))
                .then(|| finding("value_renamed", text, edits))
        };
        alike.into_iter().filter_map(rename).collect()
    }
}
