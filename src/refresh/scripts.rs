//! What is particular to a refresh of gold that a script makes.

use super::RefreshOptions;
use crate::files::visible_files;
use crate::gold::Gold;
use crate::recipes::Plan;
use crate::text::some_of;

/// The files that a script's first refresh finds in the gold folder, and that the script did not write.
fn unwritten(plan: &Plan, old: &Gold, new: &Gold) -> Vec<String> {
    let dir = &plan.task.gold_dir;
    let files = if plan.is_script() && old.provenance.is_none() { visible_files(dir) } else { Vec::new() };
    let names = files.iter().filter_map(|file| Some(file.strip_prefix(dir).ok()?.to_str()?.to_owned()));
    names.filter(|name| !new.tables.contains_key(name)).collect()
}

/// Such files may be the very gold that the script should have written, so the task is not new.
pub(super) fn may_have_other_gold(plan: &Plan, old: &Gold, new: &Gold) -> bool {
    unwritten(plan, old, new).iter().any(|name| !name.to_uppercase().starts_with("README") && !name.ends_with(".md"))
}

pub(super) fn notes(
    plan: &Plan,
    old: &Gold,
    new: &Gold,
    is_only_rearranged: bool,
    options: &RefreshOptions,
) -> Vec<String> {
    let others = some_of(unwritten(plan, old, new));
    let notes = [
        (!others.is_empty()).then(|| format!("kept, and not compared, since the script does not write them: {others}")),
        is_only_rearranged.then(|| "the same rows and lines come in another order or layout".into()),
        options.fixtures.then(|| "a script's own requests are not recorded as fixtures".into()),
    ];
    notes.into_iter().flatten().filter(|_| plan.is_script()).collect()
}
