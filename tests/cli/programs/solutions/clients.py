"""Each client behind one signature, and the table that a solution prints."""

import json
import subprocess
import sys
import urllib.parse

import requests

EUTILS = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"


def shell(command, *words):
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", command, "-", *words],
        check=True,
        stdout=subprocess.PIPE,
        stdin=subprocess.DEVNULL,
        text=True,
    ).stdout


def curl(url, **parameters):
    words = [
        word
        for name, value in parameters.items()
        for word in ("--data-urlencode", f"{name}={value}")
    ]
    return shell('curl -fsSLgG "$@"', url, *words)


def wget(url, **parameters):
    return shell('wget -q -O - "$1"', f"{url}?{urllib.parse.urlencode(parameters)}")


def python(url, **parameters):
    reply = requests.get(url, params=parameters, timeout=20)
    reply.raise_for_status()
    return reply.text


def post_json(url, body):
    return json.loads(
        shell(
            'curl -fsS -H \'Content-Type: application/json\' -d "$2" "$1"',
            url,
            json.dumps(body),
        )
    )


def inputs():
    with open(sys.argv[2]) as lines:
        return lines.read().split()


def answer(header, ways):
    print(header.replace(" ", "\t"))
    for row in ways[sys.argv[1]]():
        print("\t".join(str(cell or "NA") for cell in row))
