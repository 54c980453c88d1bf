//! `doctor`, against made-up answers. `corpus` tries it on real ones.

use crate::support::*;

#[test]
fn offline_it_asks_nobody_and_lists_the_programs() {
    let transcript = Transcript::new("doctor_offline");
    let b = Benchmark::without_git();
    transcript.both_forms(&b, "doctor --offline").exits(0);
    b.write("bin/bwrap", "");
    let mut command = b.command("doctor --offline");
    command
        .env("PATH", b.path("bin"))
        .env_remove("NCBI_API_KEY");
    Outcome::of(&mut command).exits(0).shown_in(&transcript);
    assert_eq!(b.server.count(""), 0);
}

#[test]
fn each_service_is_named_with_its_own_fault() {
    let transcript = Transcript::new("doctor_faults");
    let b = Benchmark::without_git();
    b.server
        .world()
        .services
        .ensembl
        .insert("BRCA2".into(), "ENSG00000139618".into());
    b.server.answer(
        "eutils",
        ALWAYS,
        Reply::new(400, r#"{"error":"API key invalid"}"#),
    );
    b.server.answer("mygene", ALWAYS, Reply::new(503, ""));
    b.server.answer("ebi.ac.uk", ALWAYS, Reply::html());
    transcript.both_forms(&b, "doctor").exits(1);
}
