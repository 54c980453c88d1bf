//! From accessions to runs, and from runs to verified reads.

mod cache;
mod census;
mod counts;
mod deliver;
mod delivery;
mod folder;
mod layout;
mod manifest;
mod stream;
mod survey;
mod ticket;
mod toolkit;
mod verified;
mod verifier;

pub use self::cache::{Cache, cache_dir};
pub use self::census::{Census, Run};
pub use self::deliver::{Order, deliver};
pub use self::delivery::{Delivery, Status};
pub use self::manifest::{MANIFEST, metadata_path};
pub use self::stream::save;
pub use self::survey::{Archives, Listing, survey};
pub use self::ticket::Ticket;
pub use self::verified::Verified;
pub use self::verifier::{Store, Verifier};

/// NCBI's and ENA's metadata, and ENA's FASTQ.
pub const HOSTS: [&str; 3] = [crate::upstream::eutils::HOST, crate::upstream::ena::HOST, "ftp.sra.ebi.ac.uk"];
/// Where NCBI keeps most of its archives.
pub const ARCHIVE_HOST: &str = "sra-pub-run-odp.s3.amazonaws.com";
