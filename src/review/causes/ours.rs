//! Changes that come from our own side, and not from upstream.

use std::collections::BTreeSet;

use super::{Case, Finding, tally};
use crate::gold::Gold;
use crate::text::{excerpt, joined, some_of};

/// Recipe keys that only mirror the input file.
const ABOUT_INPUT: [&str; 2] = ["input", "accessions"];

/// Whatever was asked about on one side only, if the input has changed.
pub(super) fn input(case: &Case<'_>, [old, new]: [&Gold; 2]) -> Vec<Finding> {
    let Some((before, after)) = old.provenance.as_ref().zip(new.provenance.as_ref()) else {
        return Vec::new();
    };
    let mut listed = case
        .schema
        .subjects
        .iter()
        .filter(|subject| subject.is_listed);
    let column =
        listed.find_map(|subject| Some((&subject.column, case.changes.place(&subject.column)?)));
    let Some((name, place)) = column.filter(|_| !before.inputs.values().eq(after.inputs.values()))
    else {
        return Vec::new();
    };
    let (was, is) = (tally(case.old, name), tally(case.new, name));
    let (mut gained, mut lost, mut rows) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (subject, group) in case.grouped(place) {
        match (was.contains_key(subject), is.contains_key(subject)) {
            (false, _) => gained.push(subject),
            (_, false) => lost.push(subject),
            _ => continue,
        }
        rows.extend(group.iter().map(|(index, _)| index));
    }
    let parts = [("now lists", gained), ("no longer lists", lost)]
        .into_iter()
        .filter(|(_, subjects)| !subjects.is_empty());
    let text = format!(
        "Our own input changed, not upstream: it {}.",
        joined(
            parts.map(|(how, subjects)| format!("{how} {}", some_of(subjects))),
            ", and "
        )
    );
    vec![Finding {
        cause: "input_changed",
        text,
        rows,
    }]
}

/// Another recipe asks another question, so no row can be laid at upstream's door for certain.
pub(super) fn recipe(total: usize, [old, new]: [&Gold; 2]) -> Option<Finding> {
    let (before, after) = (
        &old.provenance.as_ref()?.recipe,
        &new.provenance.as_ref()?.recipe,
    );
    let keys: BTreeSet<&String> = before
        .settings
        .keys()
        .chain(after.settings.keys())
        .filter(|key| !ABOUT_INPUT.contains(&key.as_str()))
        .collect();
    let shown = |value: Option<&serde_json::Value>| {
        value.map_or("unset".into(), |value| excerpt(&value.to_string(), 120))
    };
    let differing = keys
        .into_iter()
        .map(|key| {
            (
                key.as_str(),
                before.settings.get(key),
                after.settings.get(key),
            )
        })
        .filter(|(_, was, is)| was != is);
    let mut edits: Vec<String> = differing
        .map(|(key, was, is)| format!("`{key}` was {} and is {}", shown(was), shown(is)))
        .collect();
    edits.extend(
        (before.kind != after.kind)
            .then(|| format!("`kind` was {} and is {}", before.kind, after.kind)),
    );
    let text = format!(
        "Our own recipe changed, so the two golds answer different questions: {}.",
        edits.join("; ")
    );
    (!edits.is_empty()).then(|| Finding {
        cause: "recipe_changed",
        text,
        rows: (0..total).collect(),
    })
}
