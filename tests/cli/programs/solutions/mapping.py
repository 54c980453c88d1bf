import json

from clients import answer, curl, inputs, post_json, python, wget
from entrez import FINDERS, resolve

ENSEMBL = "https://rest.ensembl.org"


def by_xrefs(get, symbol):
    xrefs = json.loads(
        get(
            f"{ENSEMBL}/xrefs/symbol/human/{symbol}",
            object_type="gene",
            **{"content-type": "application/json"},
        )
    )
    return [xref["id"] for xref in xrefs if xref["id"].startswith("ENSG")]


def by_gene(get, symbol):
    query = f"reviewed:true AND (organism_id:9606) AND gene_exact:{symbol}"
    table = get(
        "https://rest.uniprot.org/uniprotkb/stream",
        query=query,
        format="tsv",
        fields="gene_primary,accession",
    )
    found = [line.split("\t") for line in table.splitlines()[1:]]
    return [accession for name, accession in found if name == symbol] or [
        accession for _, accession in found
    ]


def rows(finder, get):
    looked_up = post_json(f"{ENSEMBL}/lookup/symbol/human", {"symbols": inputs()[::2]})
    for symbol, _, genes in resolve(FINDERS[finder], inputs()):
        ensembl = (
            [looked_up[symbol]["id"]] if symbol in looked_up else by_xrefs(get, symbol)
        )
        for database, ids in [
            ("entrez", genes),
            ("ensembl", ensembl),
            ("uniprot", by_gene(get, symbol)),
        ]:
            yield from ((symbol, database, found) for found in ids or [""])


ways = {
    "edirect": lambda: rows("edirect", curl),
    "biopython": lambda: rows("biopython", python),
    "wget": lambda: rows("wget", wget),
}
answer("query database id", ways)
