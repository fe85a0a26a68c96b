"""Does to a kernel's source what the hints of its findings say."""

import ast
import re
import textwrap

from tilelab import errors

POSITION = re.compile(
    r"(?:^|\n  and )(insert before|insert after the whole statement at|insert after"
    r"|replace the whole statement at|replace)"
    r" line (\d+).*((?:\n    .*)+)"
)


def is_pasteable(hint):
    return bool(hint and POSITION.match(hint))


def paste(source, *hints):
    """The lines go in at the indentation of the line that is named."""
    lines = source.splitlines()
    ends = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.stmt):
            ends[node.lineno] = max(node.end_lineno, ends.get(node.lineno, 0))
    before, after = [[] for _ in lines], [[] for _ in lines]
    for hint in hints:
        assert is_pasteable(hint), hint
        for verb, number, code in POSITION.findall(hint):
            at = int(number) - 1
            text = textwrap.indent(textwrap.dedent(code[1:]), re.match(" *", lines[at])[0])
            if verb.startswith("replace"):
                end = ends[at + 1] if "whole" in verb else at + 1
                lines[at:end] = [text] + [""] * (end - at - 1)
            elif verb == "insert before":
                before[at].append(text)
            else:
                after[ends[at + 1] - 1 if "whole" in verb else at].append(text)
    pasted = []
    for leading, line, trailing in zip(before, lines, after, strict=True):
        deepest_first = sorted(trailing, key=lambda text: len(text.lstrip()) - len(text))
        pasted += [*leading, line, *deepest_first]
    return "\n".join(pasted) + "\n"


def mend(source, check, rounds=12):
    """Pastes the first hint until none is left. Returns the source, and its findings or hang."""
    for _ in range(rounds):
        try:
            found = faults = check(source)
        except errors.Deadlock as error:
            found, faults = error, [error]
        hints = [fault.hint for fault in faults if is_pasteable(fault.hint)]
        if not hints:
            break
        source = paste(source, hints[0])
    return source, found
