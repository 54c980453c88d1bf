"""The trimming instruction as it is worded, in plain Python. INPUT is the task's data folder."""

import gzip
from operator import ne

from answers import INPUT, folders, follows

PARTNERS = dict(zip("ACGTacgt", "TGCATGCA"))


def records(mate):
    with gzip.open(f"{INPUT}/{mate}.fastqsanger.gz", "rt") as file:
        lines = file.read().splitlines()
    return [lines[start : start + 4] for start in range(0, len(lines), 4)]


def first_match(skipped, other):
    """How many bases must be skipped until the remainder matches `other`, if it ever does."""
    least_remainder = 31 if follows("31-remain") else 30
    compared = other[:50] if follows("first-50") else other
    most_mismatches = 5 if follows("5-mismatches") else 4
    has_share_limit = follows("one-in-five")
    if not follows("n-equals-n"):
        compared = compared.replace("N", "-")
    skips = range(len(skipped) - least_remainder + 1)
    for skip in skips if follows("first-match") else reversed(skips):
        remainder = skipped[skip:]
        mismatches = sum(map(ne, remainder, compared))
        if mismatches > most_mismatches:
            continue
        positions = min(len(remainder), len(compared))
        if mismatches * 5 <= positions or not has_share_limit:
            return skip
    return None


def kept_length(forward, reverse):
    """None for a pair that is not trimmed."""
    a = forward
    b = "".join(PARTNERS.get(base, "N") for base in reversed(reverse))
    skip = first_match(b, a)
    # Step 1 can only forbid a cut, so it is tried only where step 2 would make one.
    if not skip or (follows("step-1") and first_match(a, b) is not None):
        return None
    if not follows("shorter-length"):
        return len(b) - skip
    return min(len(b) - skip, len(a))


def cut(record, length):
    name, bases, separator, qualities = record
    return [name, bases[:length], separator, qualities[:length]]


def fails(record):
    _, bases, _, qualities = record
    low = sum(ord(quality) - 33 < 20 for quality in qualities)
    return low * 100 > 40 * len(bases) or bases.count("N") > 5 or len(bases) < 15


def kept_pairs():
    for pair in zip(records("forward"), records("reverse")):
        length = kept_length(pair[0][1], pair[1][1])
        trimmed = [cut(record, length) for record in pair]
        judged = trimmed if follows("filter-after-trimming") else pair
        if not any(map(fails, judged)):
            yield trimmed


for folder in folders():
    pairs = list(kept_pairs())
    for place, mate in enumerate(["forward", "reverse"]):
        text = "".join(f"{line}\n" for pair in pairs for line in pair[place])
        path = folder / f"trimmed_{mate}.fastqsanger.gz"
        path.write_bytes(gzip.compress(text.encode(), compresslevel=1))
