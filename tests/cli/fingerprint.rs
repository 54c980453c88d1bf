//! `goldref fingerprint`.

use crate::support::reads::{fastq, fingerprint, gzip};
use crate::support::*;

fn of(b: &Benchmark, files: &[Vec<u8>]) -> Outcome {
    let names: Vec<String> = (0..files.len())
        .map(|index| format!("{index}.fq"))
        .collect();
    names
        .iter()
        .zip(files)
        .for_each(|(name, bytes)| b.write(name, bytes));
    b.run(&format!("fingerprint --json {}", names.join(" ")))
}

#[test]
fn the_value_is_that_of_the_reference_xxh3() {
    let transcript = Transcript::new("fingerprint");
    // From `printf 'ACGT\tIIII' | xxh128sum`, and the same for `TT\t#!`; the two added modulo 2^128.
    let b = Benchmark::without_git();
    b.write("0.fq", "@a\nACGT\n+\nIIII\n@b\nTT\n+\n#!\n");
    let outcome = transcript.both_forms(&b, "fingerprint 0.fq").exits(0);
    assert_eq!(
        outcome.json(),
        json!({ "fingerprint": "xxh3sum-v1:19452d5bd1f621c25312d1087fc306e8", "records": 2, "bases": 6 })
    );
}

#[test]
fn order_names_line_ends_and_compression_make_no_difference() {
    let b = Benchmark::without_git();
    for seed in 0..8 {
        let (text, mut random) = (fastq(seed, 1, 3000), fastrand::Rng::with_seed(seed));
        let mut records: Vec<String> = text
            .split_inclusive('\n')
            .collect::<Vec<_>>()
            .chunks(4)
            .map(|lines| format!("@x\n{}+x\n{}", lines[1], lines[3]))
            .collect();
        random.shuffle(&mut records);
        let (first, second) = records.split_at(random.usize(1..3000));
        let (first, second) = (first.concat(), second.concat().replace('\n', "\r\n"));
        let cut = random.usize(..first.len());
        let members = [gzip(&first[..cut]), gzip(""), gzip(&first[cut..])].concat();
        let outcome = of(&b, &[members, second.trim_end().into(), Vec::new()]).exits(0);
        assert_eq!(
            outcome.json(),
            json!({ "fingerprint": fingerprint(&text), "records": 3000, "bases": 150_000 })
        );
    }
}

#[test]
fn a_repeated_missing_or_altered_read_does() {
    let b = Benchmark::without_git();
    let (one, two) = ("@a\nAC\n+\nII\n", "@b\nGT\n+\n#I\n");
    let forms = [
        [one, two].concat(),
        one.into(),
        [one, two, two].concat(),
        [one, two, two, two].concat(),
        [one, &two.replace('#', "$")].concat(),
        "@a\nAC\n+\n#I\n@b\nGT\n+\nII\n".into(),
    ];
    let values: std::collections::BTreeSet<_> = forms
        .iter()
        .map(|text| of(&b, &[text.clone().into()]).json()["fingerprint"].to_string())
        .collect();
    assert_eq!(values.len(), forms.len());
}

#[test]
fn long_and_empty_reads_are_reads() {
    let text = format!(
        "@long\n{}\n+\n{}\n@empty\n\n+\n\n",
        "ACGT".repeat(750_000),
        "@+II".repeat(750_000)
    );
    let outcome = of(&Benchmark::without_git(), &[gzip(&text)]).exits(0);
    assert_eq!(
        outcome.json(),
        json!({ "fingerprint": fingerprint(&text), "records": 2, "bases": 3_000_000 })
    );
}

#[test]
fn a_bad_file_is_named_with_the_record() {
    let transcript = Transcript::new("fingerprint_bad_files");
    let b = Benchmark::without_git();
    let mut flipped = gzip(fastq(1, 1, 50));
    let checksum = flipped.len() - 6;
    flipped[checksum] ^= 1;
    let cases: [(Vec<u8>, &str); 6] = [
        (">a\nACGT\n".into(), "FASTA"),
        (
            "@a\nAC\n+\nII\n@b\nAC\n@c\n+\nIIII\n".into(),
            "record 2 (line 5) has no `+`",
        ),
        ("@a\nACGT\n+\nII".into(), "record 1 (line 1) is cut off"),
        ("@a\nAC\n+\nI\0\n".into(), "no base or quality"),
        (
            gzip(fastq(1, 1, 50))[..500].into(),
            "the gzip data is cut off",
        ),
        (flipped, "checksum"),
    ];
    for (bytes, cause) in cases {
        transcript.case(cause);
        of(&b, &[bytes]).exits(2).shown_in(&transcript);
    }
    b.run("fingerprint absent.fq")
        .exits(2)
        .shown_in(&transcript);
    b.run("fingerprint 0.fq ./0.fq")
        .exits(2)
        .shown_in(&transcript);
}
