//! Whether a candidate replaces the gold. It is a pure function of the facts and the rules.

use super::{Drift, Fraction, Measured, ReviewTriggers, Source, Verdict};

/// The facts about a candidate beside the gold.
pub struct Comparison {
    /// `None` where there is no gold yet.
    pub old_source: Option<Source>,
    pub new_source: Source,
    pub has_same_files: bool,
    /// Whether the gold was made from another recipe or input than the candidate.
    pub has_other_origin: bool,
    pub drift: Drift,
    /// Changes that need a person, however small they are.
    pub reasons_to_hold: Vec<String>,
    /// They count only if [`Self::is_weighed`].
    pub triggers: ReviewTriggers,
}

/// What the user has set.
#[derive(Debug, Clone, Copy)]
pub struct Rules {
    pub threshold: Fraction,
    pub holds_slow_drift: bool,
    pub holds_if_old_gold_fails: bool,
}

#[derive(Debug)]
pub struct Ruling {
    pub verdict: Verdict,
    /// Those that the counts do not give.
    pub reasons: Vec<String>,
    /// What is worth knowing, and by the rules holds nothing.
    pub notes: Vec<String>,
}

impl Comparison {
    /// Whether the change itself decides, and not that there is none or where the data came from.
    pub fn is_weighed(&self) -> bool {
        let Some(old_source) = self.old_source else {
            return false;
        };
        let only_one_is_sample =
            (old_source == Source::Sample) != (self.new_source == Source::Sample);
        !self.has_same_files && !only_one_is_sample
    }
}

pub fn decide(comparison: &Comparison, rules: Rules) -> Ruling {
    let mut ruling = match comparison.old_source {
        None => Ruling::new(Verdict::Created),
        Some(_) if comparison.has_same_files => return Ruling::new(Verdict::Unchanged),
        Some(_) if comparison.is_weighed() => weigh(comparison, rules),
        Some(Source::Sample) => Ruling::new(Verdict::Created).because("real data replaces the sample"),
        Some(Source::Live | Source::Fixtures) => Ruling::new(Verdict::Failed)
            .because("the fixtures are a sample, and sample data never replaces real gold; refresh without --offline"),
    };
    if comparison.has_other_origin {
        ruling = ruling.because("the recipe or its input has changed since the gold was made");
    }
    ruling
}

fn weigh(comparison: &Comparison, rules: Rules) -> Ruling {
    let threshold = rules.threshold;
    let triggers = &comparison.triggers;
    let mut ruling = Ruling::new(Verdict::Accepted);

    let drift = comparison.drift.fraction();
    if drift > threshold {
        ruling.hold(format!(
            "drift of {drift} is over the threshold of {threshold}"
        ));
    }
    for reason in &comparison.reasons_to_hold {
        ruling.hold(reason);
    }
    weigh_slow_drift(&mut ruling, triggers, rules);
    weigh_old_gold(&mut ruling, triggers, rules);
    if let Some(at) = triggers.rejected_before {
        ruling.hold(format!(
            "this very candidate was rejected before, on {}",
            at.strftime("%Y-%m-%d")
        ));
    }
    // Refreshes that were not committed end up in one commit, so the threshold holds for them together.
    if let Some(drift) = triggers.uncommitted_drift
        && drift > threshold
    {
        ruling.hold(format!(
            "with the changes that are not yet committed, drift is {drift}, which is over the threshold of {threshold}"
        ));
    }
    if comparison.old_source == Some(Source::Live) && comparison.new_source == Source::Fixtures {
        ruling.hold("recorded data would replace live gold");
    }
    ruling
}

fn weigh_slow_drift(ruling: &mut Ruling, triggers: &ReviewTriggers, rules: Rules) {
    let holds = rules.holds_slow_drift;
    let unknown = |why| format!("slow drift cannot be measured: {why}");
    match &triggers.slow_drift {
        Measured::Known(slow) if slow.spans_cycles && slow.drift > rules.threshold => {
            ruling.hold_or_note(
                holds,
                format!("{slow}, which is over the threshold of {}", rules.threshold),
            );
        }
        Measured::Unavailable(why) if holds => ruling.hold(unknown(why)),
        Measured::Failed(why) => ruling.hold_or_note(holds, unknown(why)),
        Measured::Known(_) | Measured::Unavailable(_) | Measured::NotTried => {}
    }
}

fn weigh_old_gold(ruling: &mut Ruling, triggers: &ReviewTriggers, rules: Rules) {
    let holds = rules.holds_if_old_gold_fails;
    let unknown = |why| {
        format!(
            "it is not known whether an answer that matches the old gold would still pass: {why}"
        )
    };
    match &triggers.old_gold {
        Measured::Known(grade) if !grade.passed => {
            ruling.hold_or_note(holds, "an answer that matches the old gold would now fail");
        }
        Measured::Unavailable(why) if holds => ruling.hold(unknown(why)),
        Measured::Failed(why) => ruling.hold_or_note(holds, unknown(why)),
        Measured::Known(_) | Measured::Unavailable(_) | Measured::NotTried => {}
    }
}

impl Ruling {
    fn new(verdict: Verdict) -> Self {
        Self {
            verdict,
            reasons: Vec::new(),
            notes: Vec::new(),
        }
    }

    fn because(mut self, reason: &str) -> Self {
        self.reasons.push(reason.into());
        self
    }

    fn hold(&mut self, reason: impl Into<String>) {
        self.verdict = Verdict::Review;
        self.reasons.push(reason.into());
    }

    fn hold_or_note(&mut self, holds: bool, text: impl Into<String>) {
        if holds {
            self.hold(text);
        } else {
            self.notes.push(text.into());
        }
    }
}

#[cfg(test)]
mod tests;
