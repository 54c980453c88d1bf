//! Each cause that a review recognises.

use crate::support::reads::fastq;
use crate::support::*;

/// Refreshes, and gives each cause of the change with its share in percent.
pub fn causes(b: &Benchmark) -> Vec<String> {
    assert_ne!(b.refresh().code, 1);
    let causes = b.run("review --json").task()["causes"].clone();
    causes
        .as_array()
        .unwrap()
        .iter()
        .map(|cause| {
            format!(
                "{} {:.0}",
                cause["cause"].as_str().unwrap(),
                cause["share"].as_f64().unwrap() * 100.0
            )
        })
        .collect()
}

fn sites() -> impl Iterator<Item = u32> {
    (1..=12).map(|step| step * step * 10)
}

fn proteins() -> Benchmark {
    let b = Benchmark::with_task("uniprot-features", "", "P00001 P00002 P00003");
    b.server.world().services.proteins = ["P00001", "P00002", "P00003", "P00004"]
        .map(|accession| protein(accession, sites()))
        .into();
    b.refresh().verdict("created");
    b
}

#[test]
fn a_value_renamed_across_rows() {
    let b = proteins();
    b.server.alter("accessions", ALWAYS, |_, reply| {
        Reply::ok(reply.text().replace("\"Site\"", "\"Motif\""))
    });
    assert_eq!(causes(&b), ["value_renamed 100"]);
    b.run("review").snapshot("review_cause_value_renamed");
}

#[test]
fn positions_shifted_by_a_constant() {
    let b = proteins();
    b.server.world().services.proteins[1] = protein("P00002", sites().map(|at| at - 3));
    assert_eq!(causes(&b), ["positions_shifted 100"]);
    b.run("review").snapshot("review_cause_shift");
}

#[test]
fn one_protein_with_most_of_the_change() {
    let b = proteins();
    b.server.world().services.proteins[0] = protein("P00001", sites().skip(1));
    b.server.world().services.proteins[2] = protein("P00003", sites().chain(1..=9));
    assert_eq!(causes(&b), ["concentrated 90"]);
    b.run("review").snapshot("review_cause_one_protein");
}

#[test]
fn our_own_input_or_recipe() {
    let transcript = Transcript::new("review_cause_own_change");
    let b = proteins();
    b.write("tasks/t/data/ids.txt", "P00001 P00002 P00004");
    assert_eq!(causes(&b), ["input_changed 100"]);
    b.run("review").shown_in(&transcript);

    let b = Benchmark::with_task("mygene-query", "query = \"a\"\nfields = []", "");
    b.server.world().services.mygene_hits = vec![json!({ "_id": "1" })];
    b.refresh().verdict("created");
    b.edit("tasks/t/task.toml", "\"a\"", "\"b\"");
    b.server.world().services.mygene_hits = vec![json!({ "_id": "2" })];
    assert_eq!(causes(&b), ["recipe_changed 100"]);
    b.run("review").shown_in(&transcript);
}

fn genes(kind: &str) -> Benchmark {
    let b = Benchmark::with_task(
        kind,
        "",
        &(1..=10).map(|id| format!("G{id}\n")).collect::<String>(),
    );
    b.server.world().services.genes = (1..=10).map(|id| gene(id, &format!("G{id}"), "")).collect();
    b.server.world().services.ensembl = (1..=10)
        .map(|id| (format!("G{id}"), format!("ENSG{id}")))
        .collect();
    b.refresh().verdict("created");
    b
}

#[test]
fn a_column_that_went_empty() {
    let b = genes("entrez-gene");
    b.server
        .world()
        .services
        .genes
        .iter_mut()
        .for_each(|gene| gene["maplocation"] = "".into());
    assert_eq!(causes(&b), ["column_emptied 100"]);
    b.run("review").snapshot("review_cause_empty_column");
}

#[test]
fn genes_replaced_discontinued_or_renamed() {
    let b = genes("entrez-gene");
    let mut world = b.server.world();
    (
        world.services.genes[0]["status"],
        world.services.genes[0]["currentid"],
    ) = (1.into(), 11.into());
    world.services.genes[1]["status"] = 2.into();
    world.services.genes[2] = gene(3, "NEW3", "G3");
    world.services.genes.push(gene(11, "NEW1", ""));
    drop(world);
    assert_eq!(
        causes(&b),
        [
            "genes_replaced 40",
            "genes_discontinued 40",
            "genes_renamed 20"
        ]
    );
    b.run("review").snapshot("review_cause_genes");
}

#[test]
fn one_database_or_query_with_most_of_the_change() {
    let transcript = Transcript::new("review_cause_one_source");
    let b = genes("id-resolution");
    b.server
        .world()
        .services
        .ensembl
        .values_mut()
        .take(6)
        .for_each(|id| id.push('0'));
    assert_eq!(causes(&b), ["genes_replaced 100", "concentrated 100"]);
    b.run("review").shown_in(&transcript);

    let b = genes("entrez-gene");
    b.server
        .world()
        .services
        .genes
        .extend((20..25).map(|id| gene(id, "G1", "")));
    assert_eq!(causes(&b), ["concentrated 100"]);
    b.run("review").shown_in(&transcript);
}

#[test]
fn runs_added_withdrawn_or_with_other_reads_and_one_project_with_most_of_it() {
    let b = Benchmark::with_task("bioproject", "", "PRJNA1 PRJNA2");
    let run = |number| Run::single(number, if number > 9 { "PRJNA2" } else { "PRJNA1" }, 3);
    b.set_runs((1..=11).map(run));
    b.refresh().verdict("created");
    b.set_runs(
        (1..=9)
            .chain(12..=14)
            .map(run)
            .chain([run(10).holding(&[("", &fastq(99, 1, 3))])]),
    );
    assert_eq!(
        causes(&b),
        [
            "concentrated 100",
            "runs_added 60",
            "runs_withdrawn 20",
            "reads_changed 20"
        ]
    );
    b.run("review").snapshot("review_cause_runs");
}

#[test]
fn words_replaced_within_many_values() {
    let b = genes("entrez-gene");
    b.server.alter("esummary", ALWAYS, |_, reply| {
        Reply::ok(reply.text().replace("made-up gene", "invented locus"))
    });
    assert_eq!(causes(&b), ["value_renamed 100"]);
    b.run("review").snapshot("review_cause_words");
}
