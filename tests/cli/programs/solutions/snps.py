import json

from answers import WAY, answer, follows, inputs
from Bio import Entrez
from clients import EUTILS, curl

Entrez.email = "nobody@example.org"
WAYS = {
    "curl": lambda **parameters: curl(f"{EUTILS}/esummary.fcgi", **parameters),
    "biopython": lambda **parameters: Entrez.esummary(**parameters).read(),
}

_header, *rsids = inputs()
numbers = [rsid.removeprefix("rs") for rsid in rsids]
reply = WAYS[WAY](db="snp", retmode="json", id=",".join(numbers))
summaries = json.loads(reply)["result"]


def rows():
    for rsid, number in zip(rsids, numbers):
        summary = summaries.get(number, {})
        if "chr" not in summary and not follows("unknown-snps"):
            continue
        if "snp_id" in summary and not follows("rsid-of-the-input"):
            rsid = f"rs{summary['snp_id']}"
        genes = sorted(gene["name"] for gene in summary.get("genes", []))
        if not follows("every-gene"):
            genes = genes[:1]
        yield rsid, summary.get("chr"), "|".join(genes)


answer("snps.tsv", "rsid chromosome genes", rows)
