//! Results as text for a terminal.

mod batch;
mod delivery;
mod fixtures;
mod grade;
mod history;
mod leaderboard;
mod markdown;
mod reads;
mod refresh;
mod review;
mod setup;

use std::fmt;

use crate::text::some_of;

/// Shows text from users or services as text: no escape sequence or line break in it takes effect.
pub struct Inert<'a>(pub &'a str);

impl fmt::Display for Inert<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let acts = |c: char| {
            c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        let shown: String = self
            .0
            .chars()
            .map(|c| {
                if acts(c) {
                    c.escape_default().to_string()
                } else {
                    c.into()
                }
            })
            .collect();
        f.pad(&shown)
    }
}

/// An indented line under a heading.
fn detail(f: &mut fmt::Formatter<'_>, label: &str, text: &str) -> fmt::Result {
    writeln!(f, "    {}{}", console::style(label).dim(), Inert(text))
}

/// Rounded down, so that a score below a mark is never shown as on it.
fn score(value: f64) -> String {
    format!(
        "{:.4}",
        ((value * 1e4 + 1e-9).floor() / 1e4).min(if value < 1.0 { 0.9999 } else { 1.0 })
    )
}

fn short(commit: &str) -> &str {
    commit.get(..12).unwrap_or(commit)
}

fn moment(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

const SAMPLE: &str = "made from bundled fixtures that are partly made up";

impl fmt::Display for crate::kinds::Solution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{}: wrote {}",
            Inert(&self.task),
            Inert(&some_of(&self.files))
        )?;
        self.notes
            .iter()
            .try_for_each(|note| detail(f, "note: ", note))?;
        if self.source == crate::drift::Source::Sample {
            writeln!(f, "This answer is a sample, {SAMPLE}.")?;
        }
        Ok(())
    }
}
