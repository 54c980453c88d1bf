//! Made-up reads, and an account of any reads that owes nothing to goldref's own code.

use std::io::{Read, Write};
use std::path::Path;

use sha2::Digest;

/// `count` random reads of 50 bases. Mates share a seed.
pub fn fastq(seed: u64, mate: u64, count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed * 10 + mate);
    let mut draw = |letters: &[u8]| {
        (0..50)
            .map(|_| letters[random.usize(..letters.len())] as char)
            .collect::<String>()
    };
    (1..=count)
        .map(|spot| {
            format!(
                "@made-up.{spot} {spot}/{mate}\n{}\n+\n{}\n",
                draw(b"ACGT"),
                draw(b"#+5<AFIJ")
            )
        })
        .collect()
}

/// The same reads as SRA Lite has them.
pub fn lite(fastq: &str) -> String {
    fastq
        .lines()
        .enumerate()
        .map(|(index, line)| if index % 4 == 3 { "?".repeat(line.len()) } else { line.into() } + "\n")
        .collect()
}

pub fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn gunzip(path: impl AsRef<Path>) -> String {
    let mut text = String::new();
    flate2::read::MultiGzDecoder::new(std::fs::File::open(path).unwrap())
        .read_to_string(&mut text)
        .unwrap();
    text
}

pub fn md5(bytes: &[u8]) -> String {
    hex::encode(md5::Md5::digest(bytes))
}

/// Each read as `sequence TAB quality`.
pub fn pairs(fastq: &str) -> Vec<String> {
    fastq
        .lines()
        .collect::<Vec<_>>()
        .chunks(4)
        .map(|record| format!("{}\t{}", record[1], record[3]))
        .collect()
}

pub fn bases(fastq: &str) -> u64 {
    fastq
        .lines()
        .skip(1)
        .step_by(4)
        .map(|sequence| sequence.len() as u64)
        .sum()
}

/// By the formula in the docs.
pub fn fingerprint(fastq: &str) -> String {
    let sum = pairs(fastq)
        .iter()
        .map(|read| xxhash_rust::xxh3::xxh3_128(read.as_bytes()))
        .fold(0, u128::wrapping_add);
    format!("xxh3sum-v1:{sum:032x}")
}

/// As in the corpus's `expected.tsv`.
pub fn sorted_sha256(fastq: &str) -> String {
    let mut reads = pairs(fastq);
    reads.sort();
    hex::encode(sha2::Sha256::digest(reads.join("\n") + "\n"))
}
