//! A review as one page that needs no network, and reads without scripts.

use askama::Template;

use super::rows::{self, Group, Piece};
use crate::drift::Verdict;
use crate::review::{Review, TaskReview};

/// Of the whole page. A browser lays out this many in well under a second.
const MOST_ROWS: usize = 3_000;

#[derive(Template)]
#[template(path = "review.html")]
struct Page<'a> {
    review: &'a Review,
    summary: Vec<&'a TaskReview>,
    /// The top of the scale that the summary's gauges share.
    top: f64,
    panels: Vec<Panel<'a>>,
}

struct Panel<'a> {
    task: &'a TaskReview,
    groups: Vec<Group>,
    /// The command that gives the rows that are left out, if any are.
    for_all: Option<String>,
    chart: Option<Chart>,
}

/// Places are percentages of the width or the height.
struct Gauge {
    drift: f64,
    threshold: f64,
}

struct Chart {
    bars: Vec<Bar>,
    threshold: f64,
}

struct Bar {
    height: f64,
    value: String,
    label: String,
    is_over: bool,
    is_candidate: bool,
}

impl Review {
    /// The report as one self-contained HTML page.
    pub fn to_html(&self) -> String {
        let groups = self
            .tasks
            .iter()
            .map(|task| rows::groups(task, 0).len())
            .sum::<usize>();
        let panel = |task| {
            let groups = rows::groups(task, MOST_ROWS / groups.max(1));
            Panel {
                task,
                for_all: rows::is_partial(&groups).then(|| self.command_for_all(task)),
                groups,
                chart: chart(task),
            }
        };
        let summary: Vec<_> = self.tasks.iter().chain(&self.others).collect();
        let top = summary.iter().map(|task| task.top()).fold(0.0, f64::max);
        Page {
            review: self,
            summary,
            top,
            panels: self.tasks.iter().map(panel).collect(),
        }
        .to_string()
    }
}

/// The top of a scale that has room for `values` and for the threshold.
fn scale(task: &TaskReview, values: impl Iterator<Item = f64>) -> f64 {
    (values.fold(task.threshold.as_f64() * 1.6, f64::max) * 1.1).clamp(0.01, 1.0)
}

impl TaskReview {
    fn top(&self) -> f64 {
        scale(self, [self.drift.as_f64()].into_iter())
    }

    fn gauge(&self, top: impl std::borrow::Borrow<f64>) -> Gauge {
        let top = top.borrow();
        Gauge {
            drift: 100.0 * self.drift.as_f64() / top,
            threshold: 100.0 * self.threshold.as_f64() / top,
        }
    }

    /// A class for the style sheet, and a sign that tells the same without colour.
    fn tone(&self) -> (&'static str, &'static str) {
        match self.verdict {
            Some(Verdict::Failed) => ("failed", "\u{d7}"),
            Some(Verdict::Review) => ("held", "!"),
            Some(Verdict::Unchanged) => ("plain", "="),
            None if self.drift > self.threshold => ("held", "!"),
            _ => ("good", "\u{2713}"),
        }
    }
}

/// Gold that was made from nothing has a drift of 100%, which would only flatten the rest.
fn chart(task: &TaskReview) -> Option<Chart> {
    let past = task.history.iter().filter(|step| {
        step.verdict != Some(Verdict::Created) && step.counts.added < step.counts.total
    });
    let mut points: Vec<_> = past
        .map(|step| {
            (
                step.drift,
                step.time.strftime("%Y-%m-%d").to_string(),
                false,
            )
        })
        .collect();
    points.extend(task.is_held.then(|| (task.drift, "candidate".into(), true)));
    let top = scale(task, points.iter().map(|(drift, ..)| drift.as_f64()));
    let bar = |(drift, label, is_candidate): (crate::drift::Fraction, _, _)| Bar {
        height: 100.0 * drift.as_f64() / top,
        value: drift.to_string(),
        label,
        is_over: drift > task.threshold,
        is_candidate,
    };
    (!points.is_empty()).then(|| Chart {
        bars: points.into_iter().map(bar).collect(),
        threshold: 100.0 * task.threshold.as_f64() / top,
    })
}
