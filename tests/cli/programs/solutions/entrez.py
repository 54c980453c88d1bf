import json
import xml.etree.ElementTree as ET

from answers import WAY, answer, first_found, follows, inputs, named
from Bio import Entrez
from clients import EUTILS, curl, shell, wget

Entrez.email = "nobody@example.org"
# With a key, Biopython waits less between requests.
Entrez.api_key = "made-up"
NAMES = [
    "Name",
    "Description",
    "Chromosome",
    "MapLocation",
    "NomenclatureSymbol",
    "OtherAliases",
    "Status",
    "CurrentID",
]


def by_edirect(symbols):
    term = (
        "(" + " OR ".join(f"{symbol}[GENE]" for symbol in symbols) + ") AND human[ORGN]"
    )
    summaries = ET.fromstring(
        shell('esearch -db gene -query "$1" | esummary', term)
    ).iter("DocumentSummary")
    return {
        gene.findtext("Id"): {name: gene.findtext(name) or "" for name in NAMES}
        for gene in summaries
        if gene.findtext("Organism/TaxID") == "9606"
    }


def by_biopython(symbols):
    genes = {}
    for symbol in symbols:
        found = Entrez.read(
            Entrez.esearch(
                "gene",
                f'{symbol}[Gene Name] AND "Homo sapiens"[Organism]',
                usehistory="y",
            )
        )
        if found["IdList"]:
            reply = Entrez.read(
                Entrez.esummary(
                    db="gene", webenv=found["WebEnv"], query_key=found["QueryKey"]
                )
            )
            genes |= {
                gene.attributes["uid"]: gene
                for gene in reply["DocumentSummarySet"]["DocumentSummary"]
                if gene["Organism"]["TaxID"] == "9606"
            }
    return genes


def json_summaries(get, ids):
    reply = get(f"{EUTILS}/esummary.fcgi", id=",".join(ids), db="gene", retmode="json")
    result = json.loads(reply)["result"]
    return {
        uid: {name: str(result[uid][name.lower()]) for name in NAMES}
        for uid in result["uids"]
        if result[uid]["organism"]["taxid"] == 9606
    }


def by_json(get):
    def find(symbols):
        term = (
            "9606[tid] AND ("
            + " OR ".join(f"{symbol.lower()}[sym]" for symbol in reversed(symbols))
            + ")"
        )
        ids = []
        while page := json.loads(
            get(
                f"{EUTILS}/esearch.fcgi",
                retmode="json",
                retstart=len(ids),
                term=term,
                db="gene",
            )
        )["esearchresult"]["idlist"]:
            ids += page
        return json_summaries(get, reversed(ids))

    return find


FINDERS = {
    "edirect": by_edirect,
    "biopython": by_biopython,
    "curl": by_json(curl),
    "wget": by_json(wget),
}


def is_live(gene):
    return gene["Status"] in ("", "0")


def successor(genes, uid):
    """The live gene that a record is now, if any. A search need not have found it."""
    while not is_live(genes[uid]):
        uid = genes[uid]["CurrentID"]
        if uid in ("", "0"):
            return None
        if uid not in genes:
            genes |= json_summaries(curl, [uid])
    return uid


def resolve(find, symbols):
    """Each symbol with the number of the step that found it, and its live genes."""
    genes = find(symbols)
    official, own, aliases, former = {}, {}, {}, {}
    for uid, gene in list(genes.items()):
        other_names = gene["OtherAliases"].split(", ")
        if is_live(gene) or not follows("live-only"):
            official[uid] = [gene["NomenclatureSymbol"]]
            own[uid] = [gene["Name"]]
            aliases[uid] = other_names
        elif current := successor(genes, uid):
            names = former.setdefault(current, [])
            names += [gene["NomenclatureSymbol"], gene["Name"], *other_names]

    for symbol in symbols:
        steps = [
            named(symbol, official, are_symbols=True),
            named(symbol, own, are_symbols=True),
            named(symbol, aliases),
            named(symbol, former),
        ]
        if not follows("official-first"):
            steps[0] = set()
        if not follows("symbol-before-alias"):
            steps[0] |= steps[1] | steps[2]
        if not follows("alias-before-replaced"):
            steps[2] |= steps[3]
        if not follows("replaced-records"):
            steps[3] = set()
        step, ids = first_found(steps)
        yield symbol, step, {uid: genes[uid] for uid in ids}


def status(step, genes):
    if not genes:
        return "not_found"
    if len(genes) > 1:
        return "ambiguous"
    return "exact" if step <= 2 else "alias"


def rows():
    for symbol, step, genes in resolve(FINDERS[WAY], inputs()):
        for uid, gene in (genes or {"": {}}).items():
            values = [gene.get(name) for name in NAMES[:4]]
            yield symbol, uid, *values, status(step, genes)


if __name__ == "__main__":
    header = "query gene_id symbol description chromosome map_location status"
    answer("genes.tsv", header, rows)
