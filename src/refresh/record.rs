//! Turning what the services said into fixtures, and proving that fixtures give a gold.

use std::rc::Rc;

use crate::error::{Error, Result};
use crate::fetch::save;
use crate::fixtures::{self, Files, Store, path_of_reads};
use crate::gold::{Checksums, Gold};
use crate::http::{Http, Session};
use crate::kinds::{BuildContext, LoadedTask};
use crate::services::finish_recording;
use crate::services::recording::ReadFile;
use crate::table::Tables;

/// The tables that `store` gives. Reads that it only lists are taken to be those that `gold` knows.
pub(super) async fn replay(
    plan: &LoadedTask,
    session: &Rc<Session>,
    store: Store,
    gold: &Gold,
) -> Result<Tables> {
    store.check()?;
    let known = only_unread(gold.known_runs(None), &store)?;
    let http = plan.replay(session, store);
    plan.build(&BuildContext::new(&http, &gold.tables, known))
        .await
}

/// Reads that fixtures hold are always read: that is cheap, and shows that they give the gold.
pub(super) fn only_unread(mut known: Vec<Checksums>, store: &Store) -> Result<Vec<Checksums>> {
    let unread = store.unread_runs()?;
    known
        .iter_mut()
        .for_each(|checksums| checksums.retain(|run, _| unread.contains(run)));
    Ok(known)
}

/// Whether the task's present fixtures are whole, real, and give `gold`.
pub(super) async fn is_current(plan: &LoadedTask, session: &Rc<Session>, gold: &Gold) -> bool {
    match Store::open(&plan.config.fixtures_dir) {
        Ok(Some(store))
            if store.source() != crate::drift::Source::Sample && store.lacks().is_empty() =>
        {
            replay(plan, session, store, gold)
                .await
                .is_ok_and(|tables| tables == gold.tables)
        }
        _ => false,
    }
}

/// The fixtures of the `gold` that was just made through `http`, and notes on what they lack.
pub(super) async fn record(
    plan: &LoadedTask,
    session: &Rc<Session>,
    http: &Http,
    gold: &Gold,
) -> Result<(Files, Vec<String>)> {
    let (recording, notes) = finish_recording(http, plan.records_gene_xml).await?;
    let (earlier, mut reads) = (
        Store::open(&plan.config.fixtures_dir).ok().flatten(),
        Files::new(),
    );
    let listed = earlier
        .as_ref()
        .and_then(|store| store.reads().ok())
        .unwrap_or_default();
    // After a batch, `http` replays the plan, which holds no reads.
    let archives = session.live(plan.config.hosts.clone())?;
    for (name, file) in fixtures::small_reads(&recording) {
        let holder = earlier
            .as_ref()
            .filter(|_| listed.get(name).is_some_and(|known| known.md5 == file.md5));
        let bytes = match holder.and_then(|store| store.bytes(&path_of_reads(name)).ok()?) {
            Some(bytes) => bytes,
            None => download(&archives, file).await?,
        };
        reads.insert(name.clone(), bytes);
    }
    let files = fixtures::render(http, &recording, reads)?;
    let cause = match replay(
        plan,
        session,
        Store::in_memory(&plan.config.fixtures_dir, &files)?,
        gold,
    )
    .await
    {
        Ok(tables) if tables == gold.tables => return Ok((files, notes)),
        Ok(_) => "they give other tables".into(),
        Err(error) => error.to_string(),
    };
    Err(Error::failed(format!(
        "the recorded answers do not give the gold again ({cause}); refresh again, since a service may have changed meanwhile"
    )))
}

async fn download(http: &Http, file: &ReadFile) -> Result<Vec<u8>> {
    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join("reads");
    save(http, &file.remote(), &path).await?;
    Ok(fs_err::read(path)?)
}
