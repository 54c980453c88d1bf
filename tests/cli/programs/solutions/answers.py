"""What every solution shares. Each follows its task's instruction.md, and is run as

    SCRIPT WAY INPUT [RULE...]

It writes its answer into `answer/`. For each RULE it then writes an answer that ignores this one
rule into `without/RULE/`, so that a test can show that the data needs the rule.
"""

import sys
from pathlib import Path

WAY, INPUT, *RULES = sys.argv[1:]
ignored_rule = None


def follows(rule):
    return rule != ignored_rule


def inputs():
    return Path(INPUT).read_text().split()


def folders():
    """Each answer's folder. While one is being filled, `follows` tells which rules hold for it."""
    global ignored_rule
    for rule in [None, *RULES]:
        ignored_rule = rule
        folder = Path("without", rule) if rule else Path("answer")
        folder.mkdir(parents=True, exist_ok=True)
        yield folder


def write_table(path, header, rows, missing="NA"):
    lines = ["\t".join(str(cell or missing) for cell in row) for row in rows]
    lines = ["\t".join(header.split()), *dict.fromkeys(lines)]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


def answer(name, header, rows):
    """For a task whose answer is one table."""
    for folder in folders():
        write_table(folder / name, header, rows())


def first_found(steps):
    """The number of the first step that found anything, and what it found."""
    for number, found in enumerate(steps, 1):
        if found:
            return number, sorted(found)
    return None, []


def named(symbol, names_by_id, are_symbols=False):
    """The ids that have `symbol` among their names. Case can tell symbols apart, but not aliases."""
    exactly = {key for key, names in names_by_id.items() if symbol in names}
    if not follows("any-case"):
        return exactly
    if exactly and are_symbols and follows("case-tells-apart"):
        return exactly
    return {
        key
        for key, names in names_by_id.items()
        if symbol.upper() in (name.upper() for name in names)
    }
