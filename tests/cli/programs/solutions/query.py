import json

import mygene
from answers import WAY, answer, follows
from clients import curl, shell, wget

QUERY = "https://mygene.info/v3/query"
FIELDS = ["symbol", "name", "map_location", "alias"]


def fetch_all():
    return mygene.MyGeneInfo().query(
        "type_of_gene:protein-coding AND symbol:cdk*",
        species="human",
        fields=FIELDS,
        fetch_all=True,
    )


def querymany():
    client = mygene.MyGeneInfo()
    symbols = [
        hit["symbol"]
        for hit in client.query(
            "symbol:CDK* type_of_gene:protein-coding", species=9606, size=100
        )["hits"]
    ]
    return client.querymany(
        symbols, scopes="symbol", species="human", fields=FIELDS, verbose=False
    )


def pages():
    hits, query = [], '(symbol:CDK*) AND taxid:9606 AND type_of_gene:"protein-coding"'
    while page := json.loads(
        curl(QUERY, q=query, size=7, fields="all", **{"from": len(hits)})
    )["hits"]:
        hits += page
    return hits


def filtered_here():
    hits = json.loads(
        wget(QUERY, q="symbol:CDK*", species="human", size=1000, fields="type_of_gene")
    )["hits"]
    ids = ",".join(
        hit["_id"] for hit in hits if hit["type_of_gene"] == "protein-coding"
    )
    return json.loads(
        shell('wget -q -O - --post-data "ids=$1" https://mygene.info/v3/gene', ids)
    )


def joined(value):
    return "|".join(sorted(set(value))) if isinstance(value, list) else value


def rows(hits):
    if not follows("every-page"):
        hits = hits[:10]
    if not follows("ensembl-ids"):
        hits = [hit for hit in hits if hit["_id"].isdigit()]
    if not follows("shared-symbols"):
        hits = {hit["symbol"]: hit for hit in hits}.values()
    for hit in hits:
        yield hit["_id"], *(joined(hit.get(name)) for name in FIELDS)


WAYS = {way.__name__: way for way in [fetch_all, querymany, pages, filtered_here]}
found = list(WAYS[WAY]())
answer("genes.tsv", "gene_id symbol name map_location alias", lambda: rows(found))
