import json
import xml.etree.ElementTree as ET

from Bio import Entrez
from clients import EUTILS, answer, curl, inputs, shell, wget

Entrez.email = "nobody@example.org"
# With a key, Biopython waits less between requests.
Entrez.api_key = "made-up"
NAMES = [
    "Name",
    "Description",
    "Chromosome",
    "MapLocation",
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
            }
    return genes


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
        result = json.loads(
            get(
                f"{EUTILS}/esummary.fcgi",
                id=",".join(reversed(ids)),
                db="gene",
                retmode="json",
            )
        )["result"]
        return {
            uid: {name: str(result[uid][name.lower()]) for name in NAMES}
            for uid in result["uids"]
        }

    return find


FINDERS = {
    "edirect": by_edirect,
    "biopython": by_biopython,
    "curl": by_json(curl),
    "wget": by_json(wget),
}


def resolve(find, symbols):
    """Each symbol with its status and live genes."""
    genes = find(symbols)

    def live(uid):
        return uid if genes[uid]["Status"] in ("", "0") else genes[uid]["CurrentID"]

    for symbol in symbols:
        own = [
            uid
            for uid in genes
            if live(uid) == uid and genes[uid]["Name"].upper() == symbol.upper()
        ]
        named = {
            live(uid)
            for uid, gene in genes.items()
            if symbol.upper()
            in f"{gene['Name']}, {gene['OtherAliases']}".upper().split(", ")
        }
        ids = own or sorted(named & genes.keys())
        status = (
            "exact" if own else ["not_found", "alias", "ambiguous"][min(len(ids), 2)]
        )
        yield symbol, status, {uid: genes[uid] for uid in ids}


def rows(find):
    for symbol, status, genes in resolve(find, inputs()):
        for uid, gene in (genes or {"": {}}).items():
            yield symbol, uid, *(gene.get(name) for name in NAMES[:4]), status


if __name__ == "__main__":
    ways = {way: lambda find=find: rows(find) for way, find in FINDERS.items()}
    answer("query gene_id symbol description chromosome map_location status", ways)
