//! Asking again before believing that something is gone. Every service has failures that look like
//! a miss, and a miss that is wrongly believed becomes wrong gold.

use std::collections::BTreeMap;
use std::fmt::Display;

use crate::drift::differences;
use crate::error::{Error, Result};
use crate::table::{Row, Table, is_missing};
use crate::text::some_of;

const MOST_REPEATS: usize = 3;
/// Faults come in bursts, so the same answer a moment later would prove little.
const PAUSE_IN_RETRY_DELAYS: u32 = 5;

/// The answers to `queries`. One that `is_loss` is asked for again, until it is no loss or the
/// service has said the same twice in a row.
pub(super) async fn confirmed<Q, A>(
    job: &super::BuildContext<'_>,
    queries: &[Q],
    ask: impl AsyncFn(&[Q]) -> Result<BTreeMap<Q, A>>,
    is_loss: impl Fn(&Q, &A) -> bool,
) -> Result<BTreeMap<Q, A>>
where
    Q: Ord + Clone + Display,
    A: PartialEq,
{
    let mut answers = ask(queries).await?;
    let mut doubted: Vec<Q> = answers
        .iter()
        .filter(|(query, answer)| is_loss(query, answer))
        .map(|(query, _)| query.clone())
        .collect();
    for _ in 0..MOST_REPEATS {
        if doubted.is_empty() {
            break;
        }
        tokio::time::sleep(job.http.policy().retry_delay * PAUSE_IN_RETRY_DELAYS).await;
        let again = ask(&doubted).await?;
        doubted.retain(|query| {
            again
                .get(query)
                .is_none_or(|answer| is_loss(query, answer) && Some(answer) != answers.get(query))
        });
        answers.extend(again);
    }
    if doubted.is_empty() {
        return Ok(answers);
    }
    Err(Error::failed(format!(
        "the service answers differently each time for {}; try again later",
        some_of(doubted)
    )))
}

/// Whether `new` lacks a row or a value that `old` has, or has a new row with `NA` in its key.
pub(super) fn loses(old: &Table, new: &Table, key: &[&str]) -> bool {
    differences(old, new, key).any(|pair| match pair {
        (Some(old), Some(new)) => new
            .cells()
            .any(|(column, value)| is_missing(value) && !is_missing(old.get(column))),
        (None, Some(new)) => key.iter().any(|column| is_missing(new.get(column))),
        (_, None) => true,
    })
}

/// The old gold's rows, by the query that they answer.
pub(super) struct Before(BTreeMap<String, Table>);

impl Before {
    pub(super) fn new<'a>(rows: impl Iterator<Item = Row<'a>>, query_column: &str) -> Self {
        let mut groups: BTreeMap<String, Vec<Row<'_>>> = BTreeMap::new();
        for row in rows {
            groups
                .entry(row.get(query_column).to_uppercase())
                .or_default()
                .push(row);
        }
        Self(
            groups
                .into_iter()
                .map(|(query, rows)| (query, Table::of_rows(&rows)))
                .collect(),
        )
    }

    pub(super) fn of(&self, query: impl Display) -> Option<&Table> {
        self.0.get(&query.to_string().to_uppercase())
    }

    pub(super) fn loses(&self, query: impl Display, new: &Table, key: &[&str]) -> bool {
        loses(self.of(query).unwrap_or(&Table::default()), new, key)
    }
}
