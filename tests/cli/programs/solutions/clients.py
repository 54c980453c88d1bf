"""Each client behind one signature. A request that is repeated is sent once."""

import json
import subprocess
import urllib.parse
from functools import cache

import requests

EUTILS = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"


@cache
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


@cache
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
