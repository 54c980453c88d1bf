import json

from answers import WAY, answer, first_found, follows, inputs, named
from clients import curl, post_json, python, wget
from entrez import FINDERS, resolve

ENSEMBL = "https://rest.ensembl.org"
get = {"edirect": curl, "biopython": python, "wget": wget}[WAY]


def ask_ensembl(path):
    return json.loads(get(f"{ENSEMBL}/{path}", **{"content-type": "application/json"}))


def is_copy(gene_id):
    region = ask_ensembl(f"lookup/id/{gene_id}")["seq_region_name"]
    return region.startswith(("HG", "HSCHR", "CHR_"))


def ensembl_ids(symbol):
    looked_up = post_json(f"{ENSEMBL}/lookup/symbol/human", {"symbols": inputs()})
    if symbol in looked_up and follows("lookup-first"):
        return [looked_up[symbol]["id"]]
    xrefs = ask_ensembl(f"xrefs/symbol/human/{symbol}")
    ids = [xref["id"] for xref in xrefs if xref["type"] == "gene"]
    records = [found for found in ids if found.startswith("LRG_")]
    genes = [found for found in ids if found not in records]
    if follows("no-patch-copies"):
        originals = [gene for gene in genes if not is_copy(gene)]
        if originals or not follows("unless-only-copies"):
            genes = originals
    return genes if follows("no-lrg-records") else genes + records


def uniprot_ids(symbol):
    query = f"reviewed:true AND (organism_id:9606) AND gene_exact:{symbol}"
    reply = get(
        "https://rest.uniprot.org/uniprotkb/stream",
        query=query,
        format="json",
        fields="accession,gene_names",
    )
    kinds = ["synonyms"]
    if follows("locus-and-orf-names"):
        kinds += ["orderedLocusNames", "orfNames"]
    own, others = {}, {}
    for entry in json.loads(reply)["results"]:
        accession, genes = entry["primaryAccession"], entry["genes"]
        own[accession] = [
            gene["geneName"]["value"] for gene in genes if "geneName" in gene
        ]
        others[accession] = [
            name["value"]
            for gene in genes
            for kind in kinds
            for name in gene.get(kind, [])
        ]
    steps = [named(symbol, own, are_symbols=True), named(symbol, others)]
    if not follows("name-before-synonym"):
        steps[0] |= steps[1]
    _, accessions = first_found(steps)
    return accessions


def rows():
    for symbol, _, genes in resolve(FINDERS[WAY], inputs()):
        for database, ids in [
            ("entrez", genes),
            ("ensembl", ensembl_ids(symbol)),
            ("uniprot", uniprot_ids(symbol)),
        ]:
            yield from ((symbol, database, found) for found in ids or [""])


answer("mapping.tsv", "query database id", rows)
