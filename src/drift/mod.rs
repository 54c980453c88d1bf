//! How far one gold is from another, and what follows from that.

mod fraction;
mod verdict;

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

pub use self::fraction::Fraction;
pub use self::verdict::{Comparison, Source, Verdict};
use crate::table::{Row, Table};

/// The rows that differ between two tables, out of the keys in either.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Drift {
    /// Keys that only the new table has.
    pub added: u64,
    /// Keys that only the old table has.
    pub removed: u64,
    /// Keys whose other cells differ.
    pub changed: u64,
    /// Keys in either table.
    pub total: u64,
}

impl Drift {
    pub(crate) fn between(old: &Table, new: &Table, key: &[&str]) -> Self {
        let mut drift = Self::default();
        for pair in differences(old, new, key) {
            match pair {
                (None, _) => drift.added += 1,
                (_, None) => drift.removed += 1,
                _ => drift.changed += 1,
            }
        }
        Self {
            total: old.rows().len() as u64 + drift.added,
            ..drift
        }
    }

    pub(crate) fn fraction(self) -> Fraction {
        Fraction::new(self.added + self.removed + self.changed, self.total.max(1))
    }

    /// `2 added, 1 removed, 0 changed of 18 features`.
    pub(crate) fn counts(self, unit: &str) -> String {
        let Self {
            added,
            removed,
            changed,
            total,
        } = self;
        format!(
            "{added} added, {removed} removed, {changed} changed of {}",
            crate::text::counted(total, unit)
        )
    }
}

/// The old and the new row of each key under which the tables differ, in the order of the keys.
pub fn differences<'a>(
    old: &'a Table,
    new: &'a Table,
    key: &[&str],
) -> impl Iterator<Item = (Option<Row<'a>>, Option<Row<'a>>)> + use<'a> {
    let [mut old, mut new] = old
        .unshared(new)
        .map(|rows| by_key(rows, key).into_iter().peekable());
    std::iter::from_fn(move || {
        let order = match (old.peek(), new.peek()) {
            (None, None) => return None,
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (Some((old_key, _)), Some((new_key, _))) => old_key.cmp(new_key),
        };
        let row = |(_, row)| row;
        Some((
            old.next_if(|_| order.is_le()).map(row),
            new.next_if(|_| order.is_ge()).map(row),
        ))
    })
    .filter(|(old, new)| !old.zip(*new).is_some_and(|(old, new)| old.same_as(new)))
}

fn by_key<'a>(rows: Vec<Row<'a>>, key: &[&str]) -> Vec<(String, Row<'a>)> {
    let mut rows: Vec<_> = rows.into_iter().map(|row| (row.key(key), row)).collect();
    rows.sort_by(|a, b| a.0.cmp(&b.0));
    rows
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use proptest::collection::btree_map;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn table(rows: &BTreeMap<u8, u8>, key_first: bool) -> Table {
        let cells = rows.iter().map(|(key, value)| {
            if key_first {
                [key, value]
            } else {
                [value, key]
            }
            .map(u8::to_string)
        });
        Table::new(
            if key_first {
                &["key", "value"]
            } else {
                &["value", "key"]
            },
            cells,
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn drift_equals_set_arithmetic(old in btree_map(0..40u8, 0..3u8, 0..30), new in btree_map(0..40u8, 0..3u8, 0..30), key_first: bool) {
            let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
            let expected = Drift {
                added: new.keys().filter(|key| !old.contains_key(key)).count() as u64,
                removed: old.keys().filter(|key| !new.contains_key(key)).count() as u64,
                changed: old.iter().filter(|(key, value)| new.get(key).is_some_and(|other| other != *value)).count() as u64,
                total: keys.len() as u64,
            };
            prop_assert_eq!(Drift::between(&table(&old, true), &table(&new, key_first), &["key"]), expected);
        }
    }
}
