import gzip
import json
import re

import requests
from clients import answer, curl, inputs, shell, wget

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
            for key, start, end in re.findall(
                r"(?:\t|; )([A-Z_]+) [<?]?(\d*)(?:\.\.[>?]?(\d+|(?<=\?))|)(?=;|\t|$)",
                line,
            ):
                yield line.split("\t")[0], TYPES[key.lower()], start, end or start
        url, parameters = reply.links.get("next", {}).get("url"), None


def gff():
    for accession in inputs():
        for line in wget(f"{UNIPROT}/uniprotkb/{accession}.gff").splitlines():
            cells = line.replace("Signal peptide", "Signal").split("\t")
            if cells[0] == accession and cells[2] in TYPES.values():
                yield accession, *cells[2:5]


def mapping():
    form = 'curl -fsS --form \'from="UniProtKB_AC-ID"\' --form \'to="UniProtKB"\' --form "ids=$2" "$1"'
    job = json.loads(shell(form, f"{UNIPROT}/idmapping/run", ",".join(inputs())))[
        "jobId"
    ]
    for result in json.loads(curl(f"{UNIPROT}/idmapping/status/{job}"))["results"]:
        for feature in result["to"]["features"]:
            place = feature["location"]
            if feature["type"] in TYPES.values() and "sequence" not in place:
                yield (
                    result["from"],
                    feature["type"],
                    place["start"].get("value"),
                    place["end"].get("value"),
                )


answer("accession type start end", {way.__name__: way for way in [tsv, gff, mapping]})
