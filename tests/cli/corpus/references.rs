//! Archives that are aligned to external references, through the real toolkit.

use super::archives::with_toolkit;
use super::conversions::{FETCH, MANIFEST, run_tool, tool};
use crate::support::reads::{fastq, fingerprint, pairs};
use crate::support::*;

const NAMES: [&str; 2] = ["ZZ000001.1", "ZZ000002.1"];

/// Writes a made-up reference in the toolkit's format, through the input stream of its `general-loader`.
fn write_reference(b: &Benchmark, name: &str, sequence: &str) {
    let schema = "version 1; include 'align/refseq.vschema'; database made:up #1 { table NCBI:refseq:tbl:reference #2 REF; };";
    b.write("ref.vschema", schema);
    let mut stream = b"NCBIgnld".to_vec();
    stream.extend([1_u32, 2, 24, 0].map(u32::to_le_bytes).concat());
    let mut event = |code: usize, id: usize, numbers: &[usize], data: &[u8]| {
        for word in [code << 24 | id].iter().chain(numbers) {
            stream.extend((*word as u32).to_le_bytes());
        }
        stream.extend(data);
        stream.resize(stream.len().next_multiple_of(4), 0);
    };
    let [end, use_schema, new_table, new_column, open, cell, next_row] = [2, 4, 5, 6, 7, 9, 10];
    let columns: [(&str, usize, &[u8]); 8] = [
        ("(INSDC:dna:text)READ", 8, sequence.as_bytes()),
        ("SEQ_ID", 8, name.as_bytes()),
        ("DEF_LINE", 8, b"made up"),
        ("CS_KEY", 8, b"T"),
        // With so short a linear one, the toolkit often crashes.
        ("CIRCULAR", 8, &[1]),
        ("MAX_SEQ_LEN", 32, &5000_u32.to_le_bytes()),
        ("SEQ_START", 32, &1_u32.to_le_bytes()),
        ("SEQ_LEN", 32, &(sequence.len() as u32).to_le_bytes()),
    ];
    event(use_schema, 0, &[11, 7], b"ref.vschemamade:up");
    event(new_table, 1, &[3], b"REF");
    for (id, (column, bits, _)) in (1..).zip(columns) {
        event(new_column, id, &[1, bits, column.len()], column.as_bytes());
    }
    event(open, 0, &[], b"");
    for (id, (_, bits, value)) in (1..).zip(columns) {
        event(cell, id, &[value.len() * 8 / bits], value);
    }
    event(next_row, 1, &[], b"");
    event(end, 0, &[], b"");
    b.write("stream", stream);
    let mut loader = tool(
        b,
        &format!("general-loader -T {name}.db -I /usr/lib/ncbi-vdb:."),
    );
    Outcome::of(loader.stdin(std::fs::File::open(b.path("stream")).unwrap())).exits(0);
    run_tool(b, &format!("kar -c {name} -d {name}.db/tbl/REF"));
}

/// bam-load 3.0.3 drops the last records, or all of them, if its reading thread ends just after the main
/// thread has found the queue empty. On a busy machine that is one load in about fifteen.
fn load_alignments(b: &Benchmark, spots: u64) -> Vec<u8> {
    let mut log = String::new();
    for attempt in 0..20 {
        let folder = format!("aligned-{attempt}");
        let load = format!("bam-load -o {folder} -k names -t . --cache-size 64 aligned.sam");
        log = Outcome::of(&mut tool(b, &load)).stderr;
        let statistics = Outcome::of(&mut tool(b, &format!("sra-stat -x --quick ./{folder}")));
        if statistics
            .stdout
            .contains(&format!(" spot_count=\"{spots}\""))
        {
            run_tool(b, &format!("kar -c aligned.sra -d {folder}"));
            return std::fs::read(b.path("aligned.sra")).unwrap();
        }
    }
    panic!("bam-load never loaded all {spots} spots: {log}");
}

/// A project of one run, and its reads. The references that they are aligned to lie under their `NAMES`.
fn with_aligned_run() -> (Benchmark, [String; 2]) {
    let b = with_toolkit([]);
    let texts = [fastq(1, 1, 10), fastq(2, 1, 10)];
    let mut header = String::from("@HD\tVN:1.0\tSO:coordinate\n");
    let mut alignments = String::new();
    for (name, text) in NAMES.iter().zip(&texts) {
        let sequence: String = text.lines().skip(1).step_by(4).collect();
        write_reference(&b, name, &sequence);
        header += &format!("@SQ\tSN:{name}\tLN:500\n");
        for (index, read) in pairs(text).iter().enumerate() {
            let start = index * 50 + 1;
            alignments +=
                &format!("{name}_{index}\t0\t{name}\t{start}\t60\t50M\t*\t0\t0\t{read}\n");
        }
    }
    b.write("aligned.sam", header + &alignments);
    b.write(
        "names",
        NAMES.map(|name| format!("{name}\t{name}\n")).concat(),
    );
    let run = Run {
        spots: 20,
        layout: "SINGLE",
        ..Run::new(1, "PRJNA1")
    };
    let archive = load_alignments(&b, run.spots);
    b.set_runs([run.with_archive("SRA Normalized", archive)]);
    (b, texts)
}

#[test]
#[ignore = "needs the SRA toolkit"]
fn an_archive_that_needs_references_is_kept_until_the_user_supplies_them() {
    let (b, texts) = with_aligned_run();
    b.run(FETCH)
        .exits(1)
        .says("external references ZZ000001.1, ZZ000002.1")
        .says("--references");
    let supply = |name: &str, as_name: &str| {
        b.write(
            &format!("refs/{as_name}"),
            std::fs::read(b.path(name)).unwrap(),
        )
    };
    let with_references = format!("{FETCH} --references refs");
    supply(NAMES[0], NAMES[0]);
    b.run(&with_references)
        .exits(1)
        .says("external reference ZZ000002.1");
    supply(NAMES[0], NAMES[1]);
    b.run(&with_references)
        .exits(1)
        .says("refs/ZZ000002.1 is not the reference");
    supply(NAMES[1], NAMES[1]);
    b.run(&with_references).exits(0);
    assert_eq!(
        b.rows(MANIFEST, "fingerprint"),
        [fingerprint(&texts.concat())]
    );
    assert_eq!(
        (b.server.count("GET sra-pub"), b.files("refs").len()),
        (1, 2)
    );

    b.task("t", "bioproject", "", "PRJNA1");
    b.commit_all();
    b.refresh().fails_with("GOLDREF_REFERENCES");
    Outcome::of(
        b.command("refresh --json")
            .env("GOLDREF_REFERENCES", b.path("refs")),
    )
    .verdict("created");
    assert_eq!(
        b.rows("gold/t/runs.tsv", "fingerprint"),
        b.rows(MANIFEST, "fingerprint")
    );
    assert_eq!(b.server.count("GET sra-pub"), 2);
}

#[test]
#[ignore = "needs the SRA toolkit"]
fn a_reference_with_a_flipped_bit_makes_no_gold() {
    let (b, texts) = with_aligned_run();
    for name in NAMES {
        b.write(
            &format!("refs/{name}"),
            std::fs::read(b.path(name)).unwrap(),
        );
    }
    // The toolkit packs four bases into a byte.
    let code = |base| "ACGT".find(base).unwrap() as u8;
    let bases: Vec<u8> = texts[0].lines().nth(1).unwrap().chars().map(code).collect();
    let pack = |four: &[u8]| four.iter().fold(0, |byte, base| byte << 2 | base);
    let packed: Vec<u8> = bases.chunks_exact(4).map(pack).collect();
    let stored = std::fs::read(b.path(NAMES[0])).unwrap();
    let place = stored
        .windows(packed.len())
        .position(|bytes| bytes == packed);
    crate::folder::flip_bit(&b, "refs/ZZ000001.1", place.unwrap());

    b.task("t", "bioproject", "", "PRJNA1");
    b.commit_all();
    Outcome::of(
        b.command("refresh --json")
            .env("GOLDREF_REFERENCES", b.path("refs")),
    )
    .fails_with("ZZ000001.1 is damaged");
}
