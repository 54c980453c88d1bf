//! All that it takes to verify one run on another machine, with no request for metadata.

use serde::{Deserialize, Serialize};

use super::{Cache, Run, Verified, Verifier};
use crate::error::{Error, Result};
use crate::http::Http;
use crate::services::ids::RunId;

#[derive(Serialize, Deserialize)]
pub struct VerifyJob {
    /// With NCBI's details, in case ENA's files do not pass.
    pub(super) run: Run,
    pub(super) allow_lite: bool,
    /// Of the files that are likely to be needed.
    pub bytes: u64,
}

impl VerifyJob {
    pub fn run(&self) -> &RunId {
        &self.run.id
    }

    /// Also tells why NCBI's archive stood in for ENA's FASTQ, if it did.
    pub async fn verify(
        &self,
        http: &Http,
        lite_remedy: &'static str,
    ) -> Result<(Verified, Option<String>)> {
        let (cache, id) = (Cache::new(&[], http.is_live()), self.run());
        let verifier = Verifier::new(http, &cache, self.allow_lite, lite_remedy);
        let (mut verified, mut failed) = verifier.run(verifier.plan([&self.run].into_iter())).await;
        let unverified = || {
            Error::failed(format!(
                "{id} could not be verified: {}",
                failed.remove(id).unwrap_or_default()
            ))
        };
        Ok((
            verified.remove(id).ok_or_else(unverified)?,
            verifier.fallback(id),
        ))
    }
}
