import gzip
import json
import re

import requests
from answers import WAY, answer, follows, inputs
from clients import curl, shell, wget

UNIPROT = "https://rest.uniprot.org"
TYPES = {
    "signal": "Signal", "chain": "Chain", "domain": "Domain", "transmem": "Transmembrane",
    "topo_dom": "Topological domain", "disulfid": "Disulfide bond", "act_site": "Active site", "binding": "Binding site",
}  # fmt: skip


def tsv():
    query = " OR ".join(f"accession:{accession}" for accession in inputs())
    fields = ",".join(["accession", *(f"ft_{key}" for key in TYPES)])
    url, parameters = (
        f"{UNIPROT}/uniprotkb/search",
        {
            "query": query,
            "format": "tsv",
            "fields": fields,
            "size": 4,
            "compressed": "true",
        },
    )
    while url:
        reply = requests.get(url, params=parameters, timeout=20)
        for line in gzip.decompress(reply.content).decode().splitlines()[1:]:
            # An isoform's place starts with its name, and so is not found.
            feature = r"(?:\t|; )([A-Z_]+) ([<>?.\d]+)(?=;|\t|$)"
            for key, place in re.findall(feature, line):
                ends = [end.lstrip("<>?") for end in place.split("..")]
                yield line.split("\t")[0], TYPES[key.lower()], ends[0], ends[-1]
        url, parameters = reply.links.get("next", {}).get("url"), None


def gff():
    """GFF has no feature with an unknown end, so this way is right only for entries without one."""
    for accession in inputs():
        for line in wget(f"{UNIPROT}/uniprotkb/{accession}.gff").splitlines():
            cells = line.replace("Signal peptide", "Signal").split("\t")
            if cells[0] == accession and cells[2] in TYPES.values():
                yield accession, *cells[2:5]


def position(end):
    if end["modifier"] != "EXACT" and not follows("fuzzy-ends-are-numbers"):
        return None
    return end.get("value")


def is_wanted(feature):
    place = feature["location"]
    modifiers = {place["start"]["modifier"], place["end"]["modifier"]}
    if modifiers & {"OUTSIDE", "UNSURE"} and not follows("keep-fuzzy-ends"):
        return False
    if "UNKNOWN" in modifiers and not follows("keep-unknown-ends"):
        return False
    if "sequence" in place and follows("no-isoforms"):
        return False
    return feature["type"] in TYPES.values()


def rows_of(accession, entry):
    for feature in filter(is_wanted, entry["features"]):
        kind, place = feature["type"], feature["location"]
        start, end = position(place["start"]), position(place["end"])
        if kind == "Disulfide bond" and not follows("one-row-for-a-bond"):
            yield accession, kind, start, start
            yield accession, kind, end, end
        else:
            yield accession, kind, start, end


def entries():
    for accession in inputs():
        entry = json.loads(curl(f"{UNIPROT}/uniprotkb/{accession}.json"))
        if entry["primaryAccession"] == accession or follows("merged-accessions"):
            yield from rows_of(accession, entry)


def mapping():
    form = 'curl -fsS --form \'from="UniProtKB_AC-ID"\' --form \'to="UniProtKB"\' --form "ids=$2" "$1"'
    job = json.loads(shell(form, f"{UNIPROT}/idmapping/run", ",".join(inputs())))[
        "jobId"
    ]
    for result in json.loads(curl(f"{UNIPROT}/idmapping/status/{job}"))["results"]:
        yield from rows_of(result["from"], result["to"])


WAYS = {way.__name__: way for way in [tsv, gff, entries, mapping]}
answer("features.tsv", "accession type start end", WAYS[WAY])
