//! Getting one run's reads as they were submitted: ENA's FASTQ if it passes every check, and
//! otherwise NCBI's archive.

use super::{Scratch, Verifier};
use crate::error::Result;
use crate::fetch::counts::{self, Bases};
use crate::fetch::layout::{ReadFile, ReadSet, Role};
use crate::fetch::stream::{Trouble, receive};
use crate::fetch::toolkit::{self, Conversion};
use crate::fetch::verified::{Archive, Listed, Qualities};
use crate::fetch::{Run, Verified};
use crate::http::RemoteFile;
use crate::reads::Summary;
use crate::services::Column;
use crate::services::sra::Details;
use futures_util::future;

impl Verifier<'_> {
    pub(super) async fn obtain(
        &self,
        run: &Run,
        scratch: &mut Option<Scratch>,
    ) -> Result<(Verified, ReadSet), Trouble> {
        let (flat, trouble) = match self.ena_reads(run, scratch.as_ref()).await {
            Ok(reads) if reads.total(|_| true).has_real_qualities => {
                return Ok((
                    Verified::new(
                        Listed::of(run, None),
                        Archive::Ena,
                        Qualities::Submitted,
                        &reads,
                    ),
                    reads,
                ));
            }
            Ok(reads) => (
                Some(reads),
                Trouble::Content("its qualities look like SRA Lite".into()),
            ),
            Err(trouble @ Trouble::Local(_)) => return Err(trouble),
            Err(trouble) => (None, trouble),
        };
        // ENA may well have the full qualities of a file that did not arrive, so Lite must not stand in for it.
        let may_be_lite = self.allow_lite && matches!(trouble, Trouble::Content(_));
        let details = run.details()?;
        let at_ncbi = self
            .ncbi_reads(run, &details, may_be_lite && flat.is_none(), scratch)
            .await;
        let (source, qualities, reads) = match (at_ncbi, flat) {
            (Ok(Some((qualities, reads))), _) => (Archive::Ncbi, qualities, reads),
            (Ok(None), Some(flat)) if may_be_lite => (Archive::Ena, Qualities::Lite, flat),
            (Ok(None), flat) => {
                return Err(both(
                    trouble,
                    self.no_full_archive(run, &details, flat.is_some()),
                ));
            }
            (Err(second), _) => return Err(both(trouble, second)),
        };
        if source == Archive::Ncbi && run.ena_files.is_some() {
            self.fallbacks
                .borrow_mut()
                .insert(run.id.clone(), trouble.to_string());
        }
        Ok((
            Verified::new(Listed::of(run, Some(&details)), source, qualities, &reads),
            reads,
        ))
    }

    async fn ena_reads(&self, run: &Run, scratch: Option<&Scratch>) -> Result<ReadSet, Trouble> {
        let files = match &run.ena_files {
            Some(Ok(files)) if !files.is_empty() => files,
            Some(Err(fault)) => return Err(Trouble::Content(fault.to_string())),
            _ => return Err(Trouble::Content("no FASTQ is listed".into())),
        };
        let roles = Role::of_all(files.iter().map(RemoteFile::name)).map_err(Trouble::Content)?;
        if files
            .iter()
            .map(|file| &file.md5)
            .collect::<std::collections::BTreeSet<_>>()
            .len()
            < files.len()
        {
            return Err(Trouble::Content("the same file is listed twice".into()));
        }
        let read = async |(file, role): (&RemoteFile, Role)| {
            let path = scratch.map(|scratch| scratch.part(file));
            let summary = receive(self.http, file, path.as_deref(), |input| {
                Summary::of(input).map_err(|fault| fault.to_string())
            })
            .await?;
            Ok::<_, Trouble>(ReadFile {
                role,
                summary,
                path,
            })
        };
        let files = future::join_all(files.iter().zip(roles).map(read))
            .await
            .into_iter()
            .collect::<Result<_, _>>()?;
        let reads = ReadSet::new(files).map_err(Trouble::Content)?;
        if let Bases::Fewer { found, stated } =
            counts::check(run, &reads).map_err(Trouble::Content)?
        {
            counts::explain(found, stated, &run.details()?.slots).map_err(Trouble::Content)?;
        }
        Ok(reads)
    }

    /// `None` if NCBI has no archive, or only Lite and that is not wanted.
    async fn ncbi_reads(
        &self,
        run: &Run,
        details: &Details,
        takes_lite: bool,
        scratch: &mut Option<Scratch>,
    ) -> Result<Option<(Qualities, ReadSet)>, Trouble> {
        let Some(file) = details
            .normalized
            .as_ref()
            .or(details.lite.as_ref().filter(|_| takes_lite))
        else {
            return Ok(None);
        };
        toolkit::require()?;
        let archive = match scratch {
            Some(scratch) => scratch.part(file),
            None => scratch.insert(self.store.scratch(run)?).part(file),
        };
        receive(self.http, file, Some(&archive), |_| Ok(())).await?;
        let _turn = self.converting.lock().await;
        let (id, spots, keep) = (
            run.id.clone(),
            run.metadata.count(Column::Spots),
            self.store.keeps_reads(),
        );
        let convert = move || {
            let conversion = Conversion::prepare(&id, &archive)?;
            let qualities = if conversion.is_lite()? {
                Qualities::Lite
            } else {
                Qualities::Submitted
            };
            (takes_lite || qualities == Qualities::Submitted)
                .then(|| Ok((qualities, conversion.reads(spots, keep)?)))
                .transpose()
        };
        tokio::task::spawn_blocking(convert)
            .await
            .map_err(std::io::Error::other)?
    }

    fn no_full_archive(&self, run: &Run, details: &Details, is_flat_at_ena: bool) -> Trouble {
        let has_lite = details.normalized.is_some() || details.lite.is_some();
        let state = match (run.is_at_ncbi(), has_lite) {
            (false, _) => "the run is not listed",
            (true, false) => "no archive is listed",
            (true, true) => "only SRA Lite is to be had, which lacks the submitted qualities",
        };
        let remedy = if !self.allow_lite && (has_lite || is_flat_at_ena) {
            self.lite_remedy
        } else {
            "try again later"
        };
        Trouble::Content(format!("{state}; {remedy}"))
    }
}

/// The trouble at both archives, of the kind that leaves the most hope.
fn both(ena: Trouble, ncbi: Trouble) -> Trouble {
    let cause = format!("at ENA, {ena}. At NCBI, {ncbi}");
    match (ena, ncbi) {
        (_, Trouble::Local(_)) => Trouble::Local(crate::error::Error::local(cause)),
        (_, Trouble::Transfer { is_outage, .. }) | (Trouble::Transfer { is_outage, .. }, _) => {
            Trouble::Transfer { cause, is_outage }
        }
        _ => Trouble::Content(cause),
    }
}
