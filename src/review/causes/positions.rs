//! Features that all moved by the same amount, as when a protein's sequence gets another start.

use std::collections::{BTreeMap, BTreeSet};

use super::{Case, Finding, quoted};
use crate::kinds::Role;
use crate::review::RowChange;

/// So many removed features propose a shift, each against so many added ones of its type and length.
const PROPOSERS: usize = 50;
const PROPOSALS: usize = 200;

/// By type and length, then by start: the row's place.
type Features<'a> = BTreeMap<(&'a str, i64), BTreeMap<i64, usize>>;

pub(super) fn shifts(case: &Case<'_>) -> Vec<Finding> {
    let [Some(protein), Some(kind), Some(start), Some(end)] = [
        Role::Protein,
        Role::FeatureType,
        Role::FeatureStart,
        Role::FeatureEnd,
    ]
    .map(|role| case.place(role)) else {
        return Vec::new();
    };
    let shift_of = |(accession, group): (&str, Vec<(usize, &RowChange)>)| {
        let (mut removed, mut added) = (Features::new(), Features::new());
        for (index, row) in &group {
            let (cells, side) = (
                row.cells(),
                if row.before().is_some() {
                    &mut removed
                } else {
                    &mut added
                },
            );
            if let (Ok(from), Ok(to)) = (cells[start].parse::<i32>(), cells[end].parse::<i32>()) {
                side.entry((&cells[kind], i64::from(to) - i64::from(from)))
                    .or_default()
                    .insert(from.into(), *index);
            }
        }
        let (shift, rows) = best_shift(&removed, &added)?;
        let text = format!(
            "The positions of {} features of {} shifted by {shift:+}, as when a sequence is corrected.",
            rows.len() / 2,
            quoted(accession)
        );
        (rows.len() >= 6 && rows.len() * 2 >= group.len()).then_some(Finding {
            cause: "positions_shifted",
            text,
            rows,
        })
    };
    case.grouped(protein)
        .into_iter()
        .filter_map(shift_of)
        .collect()
}

fn best_shift(removed: &Features<'_>, added: &Features<'_>) -> Option<(i64, BTreeSet<usize>)> {
    let pairs = || {
        removed
            .iter()
            .filter_map(|(shape, starts)| Some((starts, added.get(shape)?)))
    };
    let mut votes: BTreeMap<i64, usize> = BTreeMap::new();
    for (from, targets) in pairs()
        .flat_map(|(starts, targets)| starts.keys().map(move |from| (from, targets)))
        .take(PROPOSERS)
    {
        targets
            .keys()
            .take(PROPOSALS)
            .for_each(|to| *votes.entry(to - from).or_default() += 1);
    }
    let (shift, _) = votes
        .into_iter()
        .max_by_key(|(shift, votes)| (*votes, -shift.abs()))?;
    let moved = pairs().flat_map(|(starts, targets)| {
        starts
            .iter()
            .filter_map(move |(from, row)| Some([*row, *targets.get(&(from + shift))?]))
    });
    Some((shift, moved.flatten().collect()))
}
