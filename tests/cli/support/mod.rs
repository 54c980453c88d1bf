pub mod archives;
pub mod benchmark;
pub mod pairs;
pub mod reads;
pub mod served;
pub mod server;
pub mod services;

pub use archives::Run;
pub use benchmark::{Benchmark, Outcome};
pub use serde_json::{Value, json};
pub use served::Served;
pub use server::{Reply, Server};
pub use services::{gene, protein};

pub const ALWAYS: usize = usize::MAX;

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
