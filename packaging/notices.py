"""Prints the licences of all that is linked into the static binary."""

import json
import re
import subprocess
import sys
from pathlib import Path

# Found at any depth, since a -sys crate keeps the licence of its C code beside that code.
LICENCE_FILE = re.compile(
    r"(licen[sc]e|copying|copyright|notice|unlicense)", re.IGNORECASE
)
NOT_LINKED = {"tests", "examples", "benches", "contrib", "winhttp", "zlib-ng"}

HEAD = """\
goldref's own code is under MIT OR Apache-2.0. The binary also holds the works below.

glibc, and the LibXDiff within libgit2, are under the GNU LGPL 2.1 or later, and are linked statically.
You may change them, and link goldref with your own: goldref's whole source comes with each release, and
packaging/build.sh there makes this binary with the glibc of the machine that it runs on. The source of
this glibc is that of the package {glibc} of {system}.

libgit2 is under the GNU GPL 2 with an exception that allows linking it into any program. Its source, and
that of each Rust crate, is on crates.io under the name and version given here.

Where a work offers a choice of licences, goldref takes one that its deny.toml allows. For a work that
comes with no licence file, the standard text of the licence that it names applies.
"""


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def linked_crates():
    tree = output_of(
        "cargo", "tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none"
    )
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    host = output_of("rustc", "--print", "host-tuple").strip()
    metadata = output_of(
        "cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", host
    )
    for crate in json.loads(metadata)["packages"]:
        if crate["source"] and (crate["name"], "v" + crate["version"]) in linked:
            yield crate


def licence_files(crate):
    folder = Path(crate["manifest_path"]).parent
    for path in sorted(folder.rglob("*")):
        is_linked = NOT_LINKED.isdisjoint(path.relative_to(folder).parts)
        if is_linked and path.is_file() and LICENCE_FILE.match(path.name):
            yield path


def system_works():
    """The files are where Debian and Ubuntu keep them."""
    docs, common = Path("/usr/share/doc"), Path("/usr/share/common-licenses")
    yield "glibc", [docs / "libc6/copyright", common / "LGPL-2.1"]
    yield "libgcc (GPL-3.0-or-later WITH GCC-exception-3.1)", []
    yield "zlib", [docs / "zlib1g/copyright"]
    yield (
        "Rust's standard library (MIT OR Apache-2.0), by the Rust Project Contributors",
        [],
    )


def crate_works():
    for crate in linked_crates():
        title = f"{crate['name']} {crate['version']} ({crate['license']})"
        files = list(licence_files(crate))
        if not files and crate["authors"]:
            title += ", by " + ", ".join(crate["authors"])
        yield title, files


def main():
    glibc = output_of(
        "dpkg-query",
        "--show",
        "--showformat=${source:Package} ${source:Version}",
        "libc6-dev",
    )
    system = output_of("sh", "-c", '. /etc/os-release && echo "$PRETTY_NAME"').strip()
    sys.stdout.reconfigure(encoding="utf-8")
    print(HEAD.format(glibc=glibc, system=system))

    first_holder = {}
    for title, files in [*system_works(), *crate_works()]:
        print(f"{'=' * 100}\n{title}\n")
        for path in files:
            text = path.read_text(encoding="utf-8", errors="replace").strip()
            if text in first_holder:
                print(f"{path.name}: the same text as for {first_holder[text]}.\n")
            else:
                first_holder[text] = title
                print(f"{path.name}:\n\n{text}\n")


if __name__ == "__main__":
    main()
