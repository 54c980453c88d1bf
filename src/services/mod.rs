//! The public databases that goldref knows: a folder for each.

mod extras;
pub mod ids;
mod metadata;
mod organisms;

pub mod emulator;
pub mod ena;
pub mod ensembl;
pub mod eutils;
mod id_type;
pub mod mygene;
pub mod ncbi_gene;
pub mod probe;
pub mod recording;
mod replay;
pub mod sra;
pub mod uniprot;

pub use self::extras::finish_recording;
pub use self::id_type::{Id, IdType};
pub use self::metadata::{Column, Description, Metadata};
pub use self::recording::{Index, Recording};

/// No query that a benchmark would make has more pages; a service that goes on is at fault.
const MOST_PAGES: usize = 2_000;
