//! What is particular to a refresh of gold that a script makes.

use super::RefreshOptions;
use crate::error::{Problem, Result};
use crate::git::Repository;
use crate::gold::{Gold, PROVENANCE};
use crate::kinds::LoadedTask;
use crate::text::some_of;

/// Files that it has not written may be the very gold that the script should have written, so the task is not new.
pub(super) fn may_have_other_gold(plan: &LoadedTask, old: &Gold, new: &Gold) -> bool {
    !plan.strays(&[old, new]).is_empty()
}

pub(super) fn notes(
    plan: &LoadedTask,
    old: &Gold,
    new: &Gold,
    is_only_rearranged: bool,
    options: &RefreshOptions,
) -> Vec<String> {
    let others = some_of(plan.strays(&[old, new]));
    let notes = [
        (!others.is_empty()).then(|| {
            format!("kept, and not compared, since the script does not write them: {others}")
        }),
        is_only_rearranged
            .then(|| "the same rows and lines come in another order or layout".into()),
        options
            .fixtures
            .then(|| "a script's own requests are not recorded as fixtures".into()),
    ];
    notes
        .into_iter()
        .flatten()
        .filter(|_| plan.is_script())
        .collect()
}

/// A file of the user's that git ignores could not be got back, were a new output to take its place.
pub(super) fn refuse_ignored(
    repository: &Repository,
    plan: &LoadedTask,
    old: &Gold,
    new: &Gold,
) -> Result<()> {
    let dir = &plan.config.gold_dir;
    for (name, table) in new
        .tables
        .iter()
        .filter(|(name, _)| !old.tables.contains_key(*name))
    {
        let (file, is_other) = (
            dir.join(name),
            std::fs::read(dir.join(name)).is_ok_and(|bytes| bytes != table.bytes()),
        );
        if is_other
            && !repository.can_track(&file)?
            && repository.can_track(&dir.join(PROVENANCE))?
        {
            return Err(Problem::in_file(
                &file,
                "is ignored by git, and the script now writes a file of that name; move it away",
            )
            .into());
        }
    }
    Ok(())
}
