//! Getting one run's reads as they were submitted: ENA's FASTQ if it passes every check, and
//! otherwise NCBI's archive.

use std::collections::BTreeSet;
use std::io::{self, BufRead};

use futures_util::future;

use super::{Scratch, Verifier};
use crate::error::{Error, Result};
use crate::fetch::counts::{self, Bases};
use crate::fetch::layout::{ReadFile, ReadSet, Role};
use crate::fetch::run_error::RunError;
use crate::fetch::stream::receive;
use crate::fetch::toolkit::{self, Conversion};
use crate::fetch::verified::{Archive, Listed, Qualities};
use crate::fetch::{Run, Verified};
use crate::http::RemoteFile;
use crate::reads::{ReadTags, Summary};
use crate::services::Column;
use crate::services::sra::Details;

impl Verifier<'_> {
    pub(super) async fn obtain(
        &self,
        run: &Run,
        scratch: &mut Option<Scratch>,
    ) -> Result<(Verified, ReadSet), RunError> {
        let mut lite_at_ena = None;
        let ena_error = match self.ena_reads(run, scratch.as_ref()).await {
            Ok(reads) if reads.total().has_real_qualities => {
                let listed = Listed::of(run, None);
                let record = Verified::new(listed, Archive::Ena, Qualities::Submitted, &reads);
                return Ok((record, reads));
            }
            Ok(reads) => {
                lite_at_ena = Some(reads);
                RunError::content("its qualities look like SRA Lite")
            }
            Err(error @ RunError::Local(_)) => return Err(error),
            Err(error) => error,
        };

        // ENA may well have the full qualities of a file that did not arrive, so Lite must not stand in for it.
        let may_be_lite = self.allow_lite && matches!(ena_error, RunError::Content(_));
        let takes_ncbis_lite = may_be_lite && lite_at_ena.is_none();
        let details = run.details()?;
        let at_ncbi = self
            .ncbi_reads(run, &details, takes_ncbis_lite, scratch)
            .await;
        let (source, qualities, reads) = match (at_ncbi, lite_at_ena) {
            (Ok(Some((qualities, reads))), _) => (Archive::Ncbi, qualities, reads),
            (Ok(None), Some(reads)) if may_be_lite => (Archive::Ena, Qualities::Lite, reads),
            (Ok(None), lite_at_ena) => {
                let ncbi_error = self.no_full_archive(run, &details, lite_at_ena.is_some());
                return Err(RunError::at_both(ena_error, ncbi_error));
            }
            (Err(ncbi_error), _) => return Err(RunError::at_both(ena_error, ncbi_error)),
        };
        if source == Archive::Ncbi && run.ena_files.is_some() {
            let note = format!("taken from NCBI's archive, because at ENA {ena_error}");
            self.note_download(run, note);
        }
        let listed = Listed::of(run, Some(&details));
        Ok((Verified::new(listed, source, qualities, &reads), reads))
    }

    async fn ena_reads(&self, run: &Run, scratch: Option<&Scratch>) -> Result<ReadSet, RunError> {
        let files = match &run.ena_files {
            Some(Ok(files)) if !files.is_empty() => files,
            Some(Err(fault)) => return Err(RunError::content(fault.to_string())),
            _ => return Err(RunError::content("no FASTQ is listed")),
        };
        let roles = Role::of_all(files.iter().map(RemoteFile::name)).map_err(RunError::content)?;
        let checksums: BTreeSet<_> = files.iter().map(|file| &file.md5).collect();
        if checksums.len() < files.len() {
            return Err(RunError::content("the same file is listed twice"));
        }

        let downloads = files
            .iter()
            .zip(roles)
            .map(|(file, role)| self.ena_file(file, role, scratch));
        let downloaded = future::join_all(downloads).await;
        let files = downloaded.into_iter().collect::<Result<_, _>>()?;
        let reads = ReadSet::new(files).map_err(RunError::content)?;

        let bases = counts::check(run, &reads).map_err(RunError::content)?;
        if let Bases::Fewer { found, stated } = bases {
            let slots = run.details()?.slots;
            counts::check_shortfall(found, stated, &slots).map_err(RunError::content)?;
        }
        Ok(reads)
    }

    async fn ena_file(
        &self,
        file: &RemoteFile,
        role: Role,
        scratch: Option<&Scratch>,
    ) -> Result<ReadFile, RunError> {
        let path = scratch.map(|scratch| scratch.part(file));
        // Reads that are not kept can later be compared only by their digests.
        let wants_tags = !self.store.keeps_reads() && role.is_first_or_second_mate();
        let inspect = move |input: &mut (dyn BufRead + Send)| {
            let mut tags = wants_tags.then(ReadTags::default);
            let summary = Summary::of(input, tags.as_mut()).map_err(|fault| fault.to_string())?;
            Ok((summary, tags))
        };
        let (summary, tags) = receive(self.http, file, path.as_deref(), inspect).await?;
        Ok(ReadFile {
            role,
            summary,
            tags,
            path,
        })
    }

    /// `None` if NCBI has no archive, or only Lite and that is not wanted.
    async fn ncbi_reads(
        &self,
        run: &Run,
        details: &Details,
        takes_lite: bool,
        scratch: &mut Option<Scratch>,
    ) -> Result<Option<(Qualities, ReadSet)>, RunError> {
        let lite = details.lite.as_ref().filter(|_| takes_lite);
        let Some(file) = details.normalized.as_ref().or(lite) else {
            return Ok(None);
        };
        toolkit::require()?;
        let scratch = match scratch {
            Some(scratch) => scratch,
            None => scratch.insert(self.store.scratch(run)?),
        };
        let archive = scratch.part(file);
        receive(self.http, file, Some(&archive), |_| Ok(())).await?;

        let id = run.id.clone();
        let spots = run.metadata.count(Column::Spots);
        let keeps_reads = self.store.keeps_reads();
        let convert = move || {
            let conversion = Conversion::prepare(&id, &archive)?;
            let qualities = conversion.qualities()?;
            if qualities == Qualities::Lite && !takes_lite {
                return Ok(None);
            }
            let reads = conversion.reads(spots, keeps_reads)?;
            Ok(Some((qualities, reads)))
        };
        let _only_conversion = self.converting.lock().await;
        let converted = tokio::task::spawn_blocking(convert).await;
        converted.map_err(io::Error::other)?
    }

    fn no_full_archive(&self, run: &Run, details: &Details, is_lite_at_ena: bool) -> RunError {
        // An archive that is listed as Normalized has by now turned out to be Lite.
        let is_lite_at_ncbi = details.normalized.is_some() || details.lite.is_some();
        let cause = match (run.is_at_ncbi(), is_lite_at_ncbi) {
            (false, _) => "the run is not listed",
            (true, false) => "no archive is listed",
            (true, true) => "only SRA Lite is to be had, which lacks the submitted qualities",
        };
        let hint = if !self.allow_lite && (is_lite_at_ncbi || is_lite_at_ena) {
            self.lite_hint
        } else {
            "try again later"
        };
        RunError::Content(Error::data(cause).hint(hint))
    }
}
