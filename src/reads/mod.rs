//! FASTQ as a stream: parsing, compression and the fingerprint.

pub mod fastq;
mod files;
mod fingerprint;
pub mod gzip;
mod summary;

pub use self::files::{Fingerprinted, fingerprint};
pub use self::fingerprint::Fingerprint;
pub use self::summary::Summary;
