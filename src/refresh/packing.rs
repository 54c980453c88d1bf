//! Packing the fixtures that give their gold, with the reads that git does not hold.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::Serialize;

use super::verify::{Standing, Verification, open, verify_all};
use crate::config::Settings;
use crate::error::{Error, Problem, Result};
use crate::fetch::{cache_dir, save};
use crate::files::digest_of_file;
use crate::fixtures::pack::{Folder, Packer};
use crate::fixtures::{Content, Store, path_of_reads};
use crate::http::Session;
use crate::kinds::LoadedTask;
use crate::progress::Event;

/// What [`pack_fixtures`] did.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Packed {
    /// The pack. There is none if any fixtures are stale or damaged.
    pub file: Option<PathBuf>,
    /// Its size.
    pub bytes: Option<u64>,
    /// Its SHA-256, to compare on the other side of the gap.
    pub digest: Option<String>,
    /// The finding for each task. Those that have no fixtures are left out of the pack.
    #[serde(flatten)]
    pub verification: Verification,
}

/// Writes the fixtures of the tasks called `only`, or of all, to one file, if each gives its gold.
pub fn pack_fixtures(settings: &Settings, only: &[String], file: &Path) -> Result<Packed> {
    if settings.pack.is_some() {
        return Err(Problem::new(
            "a pack is made from a benchmark; leave out --pack and GOLDREF_PACK",
        )
        .into());
    }
    let (plans, session) = open(settings, only)?;
    let path = settings.dir.join(file);
    Settings::block_on(async {
        let verification = verify_all(settings, &plans, &session).await?;
        if verification.has_failure() {
            return Ok(Packed {
                file: None,
                bytes: None,
                digest: None,
                verification,
            });
        }
        let verified = plans
            .iter()
            .zip(&verification.tasks)
            .filter(|(_, task)| task.status == Standing::Verified);
        write(
            settings,
            &session,
            &Vec::from_iter(verified.map(|(plan, _)| plan)),
            &path,
        )
        .await?;
        let (bytes, digest) = (fs_err::metadata(&path)?.len(), digest_of_file(&path)?);
        Ok(Packed {
            file: Some(file.into()),
            bytes: Some(bytes),
            digest: Some(digest),
            verification,
        })
    })
}

async fn write(
    settings: &Settings,
    session: &Rc<Session>,
    plans: &[&LoadedTask],
    path: &Path,
) -> Result<()> {
    let digest = |plan: &&LoadedTask| Ok((plan.config.name.clone(), plan.gold()?.digest()));
    let mut packer = Packer::new(path, plans.iter().map(digest).collect::<Result<_>>()?)?;
    let mut downloads = Vec::new();
    for plan in plans {
        let (task, store) = (&plan.config, plan.fixtures(settings)?);
        settings.progress.emit(Event::Stage(&task.name));
        for source in ["task.toml"]
            .into_iter()
            .chain(plan.inputs.keys().map(String::as_str))
        {
            packer.add(
                &task.name,
                Folder::Recipe,
                source,
                &Content::File(task.dir.join(source)),
            )?;
        }
        for name in store.paths("") {
            store
                .content(name)?
                .map(|content| packer.add(&task.name, Folder::Fixtures, name, content))
                .transpose()?;
        }
        for (name, file) in large_reads(settings, session, plan, &store).await? {
            packer.add(
                &task.name,
                Folder::Fixtures,
                &name,
                &Content::File(file.clone()),
            )?;
            downloads.push(file);
        }
    }
    packer.finish()?;
    // Kept until now, so that a pack which fails late need not download them all again.
    downloads
        .iter()
        .for_each(|file| drop(fs_err::remove_file(file)));
    Ok(())
}

/// Downloads the reads that `store` only lists, and gives each one's path in the fixtures and on disk.
async fn large_reads(
    settings: &Settings,
    session: &Rc<Session>,
    plan: &LoadedTask,
    store: &Store,
) -> Result<Vec<(String, PathBuf)>> {
    let lacking = store.lacking_reads()?;
    if lacking.is_empty() {
        return Ok(Vec::new());
    }
    if settings.offline {
        return Err(Error::failed(format!(
            "the reads of {} must be downloaded; pack without --offline and BIOTERM_OFFLINE",
            plan.config.name
        )));
    }
    let (http, dir) = (
        session.live(plan.config.hosts.clone())?,
        cache_dir().join("packing"),
    );
    fs_err::create_dir_all(&dir)?;
    settings.progress.emit(Event::Planned(
        lacking.len(),
        lacking.values().map(|file| file.bytes).sum(),
    ));
    let download = async |(name, file): (&String, &crate::services::recording::ReadFile)| {
        let path = dir.join(file.md5.to_string());
        save(&http, &file.remote(), &path)
            .await
            .map(|()| (path_of_reads(name), path))
    };
    futures_util::future::try_join_all(lacking.iter().map(download)).await
}
