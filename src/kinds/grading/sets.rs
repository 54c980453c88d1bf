//! An answer's rows and the gold's as two sets, in which order and repeats make no difference.

use std::collections::{BTreeMap, BTreeSet};

use super::{Answer, GradeInput};
use crate::scoring::Overlap;
use crate::text::{counted, excerpt, joined, some_joined};

/// Columns that hold identifiers, whose letter case means nothing.
const IDENTIFIERS: [&str; 6] = [
    "query",
    "accession",
    "database",
    "id",
    "gene_id",
    "run_accession",
];

pub type Items = BTreeSet<Vec<String>>;

pub struct Sets {
    pub answer: Items,
    pub gold: Items,
}

impl Sets {
    /// The rows of the table `name` on both sides, cut down to the scored columns.
    pub fn read(input: &GradeInput<'_>, name: &str) -> Result<Self, String> {
        let columns: Vec<&str> = input.schema.scored.iter().map(String::as_str).collect();
        let columns = columns.as_slice();
        let items = |side: Answer<'_>| {
            let fold = |(value, column): (String, &&str)| {
                if IDENTIFIERS.contains(column) {
                    value.to_uppercase()
                } else {
                    value
                }
            };
            let rows = side.table(name, columns, columns)?.rows;
            Ok::<Items, String>(
                rows.into_iter()
                    .map(|row| row.into_iter().zip(columns).map(fold).collect())
                    .collect(),
            )
        };
        Ok(Self {
            answer: items(input.answer)?,
            gold: items(Answer::Gold(&input.gold.files))?,
        })
    }

    /// The items that `keep` turns into something.
    pub fn select(&self, keep: impl Fn(&[String]) -> Option<&[String]>) -> Self {
        let select = |items: &Items| {
            items
                .iter()
                .filter_map(|item| keep(item).map(<[String]>::to_vec))
                .collect()
        };
        Self {
            answer: select(&self.answer),
            gold: select(&self.gold),
        }
    }

    pub fn overlap(&self) -> Overlap {
        Overlap::of(&self.answer, &self.gold)
    }

    /// Of the items whose first cell is `first`.
    pub fn overlap_under(&self, first: &str) -> Overlap {
        let [answer, gold] = [&self.answer, &self.gold].map(|items| {
            items
                .range(vec![first.to_owned()]..)
                .take_while(|item| item[0] == first)
                .collect()
        });
        Overlap::of(&answer, &gold)
    }

    /// The items that only the answer has.
    pub fn extra(&self) -> impl Iterator<Item = &Vec<String>> {
        self.answer.difference(&self.gold)
    }

    /// What is missing, extra or different, with examples. Items that agree in their first `key`
    /// cells are taken to be one item with different values.
    pub fn explain(&self, noun: &str, key: usize) -> Vec<String> {
        let mut extra: BTreeMap<&[String], Vec<&[String]>> = BTreeMap::new();
        self.extra()
            .for_each(|item| extra.entry(&item[..key]).or_default().push(&item[key..]));
        let (mut missing, mut different) = (Vec::new(), Vec::new());
        for item in self.gold.difference(&self.answer) {
            let (name, expected) = item.split_at(key);
            match extra.get_mut(name).and_then(Vec::pop) {
                Some(given) => different.push(format!(
                    "{} is `{}`, not `{}`",
                    shown(name),
                    shown(expected),
                    shown(given)
                )),
                None => missing.push(shown(item)),
            }
        }
        let extra = extra
            .iter()
            .flat_map(|(name, rests)| rests.iter().map(move |rest| shown(&[name, *rest].concat())));
        let lists = [
            ("missing", missing),
            ("extra", extra.collect()),
            ("different", different),
        ];
        let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
        lists
            .map(|(how, items)| {
                format!(
                    "{} {how}: {}",
                    counted(items.len(), noun),
                    some_joined(items, "; ")
                )
            })
            .collect()
    }
}

fn shown(cells: &[String]) -> String {
    joined(cells.iter().map(|cell| excerpt(cell, 60)), " ")
}
