//! The public databases that goldref knows: a folder for each.

mod extras;
pub mod ids;
mod metadata;
mod organisms;

pub mod ena;
pub mod ensembl;
pub mod eutils;
pub mod exists;
pub mod ncbi_gene;
pub mod emulator;
mod replay;
pub mod mygene;
pub mod probe;
pub mod recording;
pub mod sra;
pub mod uniprot;

pub use self::extras::finish_recording;
pub use self::metadata::{Column, Description, Metadata};
pub use self::recording::{Index, Recording};

/// No query that a benchmark would make has more pages; a service that goes on is at fault.
const MOST_PAGES: usize = 2_000;
