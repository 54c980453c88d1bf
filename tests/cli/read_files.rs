//! FASTQ as people really name and pack it.

use crate::support::reads::{fastq, fingerprint, gzip};
use crate::support::*;
use crate::trim::{TRIM, outputs, with_input};

/// Both mates of 30 pairs, with `{spot}` and `{mate}` filled in in `name`.
fn named(name: &str) -> [String; 2] {
    [1, 2].map(|mate| {
        let mut text = fastq(1, mate, 30);
        for spot in 1..=30 {
            let name = name
                .replace("{spot}", &spot.to_string())
                .replace("{mate}", &mate.to_string());
            let old_name = format!("@made-up.{spot} {spot}/{mate}\n");
            text = text.replace(&old_name, &format!("@{name}\n"));
        }
        text
    })
}

fn without_record(text: &str, place: usize) -> String {
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    lines.drain(place * 4..place * 4 + 4);
    lines.concat()
}

const NAMES: [&str; 4] = [
    "read{spot}_{mate}",
    "R{mate}_read{spot}",
    "frag{spot}_mate{mate}_len50",
    "lane:1:{spot}.{mate} comment",
];

#[test]
fn names_that_differ_in_the_mate_number_are_trimmed_and_kept() {
    for name in NAMES {
        let input = named(name);
        let b = with_input(input.clone());
        b.run(TRIM).exits(0);
        let [forward, reverse] = outputs(&b);
        assert!(forward.lines().count() > 80, "{name}");
        for (output, input) in [forward, reverse].iter().zip(&input) {
            assert!(output.lines().all(|line| input.contains(line)), "{name}");
        }
    }
}

#[test]
fn files_that_are_one_record_out_of_step_are_still_caught() {
    let transcript = Transcript::new("trim_out_of_step");
    for name in ["read{spot}", "read_{spot}", NAMES[0], NAMES[1]] {
        let [forward, reverse] = named(name);
        // The last of the forward file, or its second, goes with the first of the reverse.
        for lost in [29, 1] {
            transcript.case(&format!("{name}, without forward record {}", lost + 1));
            let input = [without_record(&forward, lost), without_record(&reverse, 0)];
            let b = with_input(input.clone());
            b.run(TRIM).exits(2).shown_in(&transcript);

            b.set_runs([Run::new(1, "PRJNA1").holding(&[("_1", &input[0]), ("_2", &input[1])])]);
            b.run("fetch PRJNA1 -o out").exits(1).says("out of step");
        }
    }
}

#[test]
fn such_names_are_fetched_and_graded_too() {
    let [forward, reverse] = named(NAMES[0]);
    let b = Benchmark::with_task("bioproject", "", "PRJNA1");
    b.set_runs([Run::new(1, "PRJNA1").holding(&[("_1", &forward), ("_2", &reverse)])]);
    b.refresh().verdict("created");
    b.run("fetch PRJNA1 -o answer").exits(0);
    assert!(b.grade().scores(1.0, true).failed_checks().is_empty());

    let b = crate::read_trim::from_files([forward, reverse]);
    b.refresh().verdict("created");
    b.run("solve t -o answer").exits(0);
    assert!(b.grade().scores(1.0, true).failed_checks().is_empty());
}

#[test]
fn zeros_after_the_gzip_data_are_passed_over() {
    let text = fastq(1, 1, 50);
    let b = Benchmark::without_git();
    for zeros in [1, 512, 300_000] {
        let members = [gzip(&text[..700]), gzip(&text[700..]), vec![0; zeros]];
        b.write("0.fq.gz", members.concat());
        let outcome = b.run("fingerprint 0.fq.gz --json").exits(0);
        assert_eq!(outcome.json()["fingerprint"], fingerprint(&text));
    }
}

#[test]
fn other_packings_are_named() {
    let transcript = Transcript::new("reads_in_other_forms");
    let text = fastq(1, 1, 5);
    // The first bytes of what bzip2 1.0.8, zstd 1.5.4 and xz 5.4.1 write.
    let cases: [(&str, Vec<u8>); 7] = [
        ("bzip2", b"BZh91AY&SY".into()),
        ("zstd", b"\x28\xb5\x2f\xfd\x04\x58".into()),
        ("xz", b"\xfd7zXZ\0\0\x04".into()),
        ("gzipped twice", gzip(gzip(&text))),
        ("wrapped", b"@a\nACGT\nAC\n+\nIIII\nII\n".into()),
        (
            "text after gzip",
            [gzip(&text), text.clone().into()].concat(),
        ),
        ("a hole", [gzip(&text), vec![0; 9], gzip(&text)].concat()),
    ];
    for (case, bytes) in cases {
        transcript.case(case);
        let b = with_input([bytes, text.clone().into()]);
        let told = b.run("fingerprint 1.fq").exits(2).shown_in(&transcript);
        b.run(TRIM).exits(2).says(&told.stderr);
    }
}
