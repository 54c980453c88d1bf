//! The rules that decide whether rebuilt gold replaces the gold that is there.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Drift, Fraction};

/// What a refresh decided for one task.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// The tables are the same.
    Unchanged,
    /// There was no gold, or only the sample.
    Created,
    /// Drift is within the threshold.
    Accepted,
    /// The gold is untouched, and the candidate waits for a person.
    Review,
    /// The gold is untouched, and there is no candidate.
    Failed,
}

/// Where the data behind a gold came from, the most trusted first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Source {
    /// The services, or a mirror of them.
    Live,
    /// Recorded responses.
    Fixtures,
    /// Fixtures that are partly made up.
    Sample,
}

/// Rebuilt gold beside the gold that is there.
pub struct Comparison {
    /// `None` where there is no gold yet.
    pub old: Option<Source>,
    pub new: Source,
    pub same_tables: bool,
    pub drift: Drift,
    pub threshold: Fraction,
    /// Changes that need a person however few they are.
    pub alarms: Vec<String>,
}

impl Comparison {
    /// Whether the size of the change decides, as opposed to there being none or where the data came from.
    pub fn is_weighed(&self) -> bool {
        !self.same_tables
            && self
                .old
                .is_some_and(|old| (old == Source::Sample) == (self.new == Source::Sample))
    }

    /// The verdict, and the reasons for it that the counts do not give.
    pub fn decide(self) -> (Verdict, Vec<String>) {
        let because = |verdict, reason: &str| (verdict, vec![reason.to_owned()]);
        match (self.old, self.new) {
            (None, _) => (Verdict::Created, Vec::new()),
            _ if self.same_tables => (Verdict::Unchanged, Vec::new()),
            (Some(Source::Sample), Source::Live | Source::Fixtures) => {
                because(Verdict::Created, "real data replaces the sample")
            }
            (Some(Source::Live | Source::Fixtures), Source::Sample) => because(
                Verdict::Failed,
                "the fixtures are a sample, and sample data never replaces real gold; refresh without --offline",
            ),
            _ => self.weigh(),
        }
    }

    fn weigh(self) -> (Verdict, Vec<String>) {
        let mut reasons = Vec::new();
        if self.drift.fraction() > self.threshold {
            reasons.push(format!(
                "drift of {} is over the threshold of {}",
                self.drift.fraction(),
                self.threshold
            ));
        }
        reasons.extend(self.alarms);
        if (self.old, self.new) == (Some(Source::Live), Source::Fixtures) {
            reasons.push("recorded data would replace live gold".into());
        }
        (
            if reasons.is_empty() {
                Verdict::Accepted
            } else {
                Verdict::Review
            },
            reasons,
        )
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Unchanged => "unchanged",
            Self::Created => "created",
            Self::Accepted => "accepted",
            Self::Review => "review",
            Self::Failed => "failed",
        })
    }
}
