//! FASTQ as a stream: parsing, compression and the fingerprint.

pub mod fastq;
mod fingerprint;
pub mod gzip;
mod summary;

pub use self::fingerprint::Fingerprint;
pub use self::summary::Summary;
