"""What a `files=` pattern means.

wcmatch does not serve: it follows the shell, where `**.csv` spans no folders, `{csv}` is literal
and a comma inside `[...]` splits braces.
"""

import functools
import re
from itertools import takewhile

_TOKEN = re.compile(r"\*\*/|\*\*|\[[^\]]+\]|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@functools.cache
def glob_regex(glob: str) -> re.Pattern[str]:
    return re.compile(_translate(glob), re.IGNORECASE | re.DOTALL)


def fixed_folder(glob: str) -> str:
    """The folder that holds every match, and so the only one to list."""
    folders = glob.split("/")[:-1]
    return "/".join(takewhile(lambda name: not re.search(r"[*?\[{]", name), folders))


def _translate(glob: str) -> str:
    regex = ""
    while token := _TOKEN.match(glob):
        if braces := _leading_braces(glob):
            choices, glob = braces
            if glob.startswith("/"):  # so that `{**,a}/` spans no folder too, as `**/` does
                choices, glob = [f"{choice}/" for choice in choices], glob[1:]
            regex += f"(?:{'|'.join(map(_translate, choices))})"
        else:
            regex, glob = regex + _translate_token(token[0]), glob[token.end() :]
    return regex


def _leading_braces(glob: str) -> tuple[list[str], str] | None:
    """The choices in the braces that open `glob`, and the rest. None if they never close."""
    if not glob.startswith("{"):
        return None
    choices, depth = [""], 1
    for token in _TOKEN.finditer(glob, 1):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            return choices, glob[token.end() :]
        if depth == 1 and token[0] == ",":
            choices.append("")
        else:
            choices[-1] += token[0]
    return None


def _translate_token(token: str) -> str:
    if len(token) > 1 and token[0] == "[":
        members = re.escape(token[1:-1]).replace(r"\-", "-")
        return f"[{re.sub('^!', '^', members)}]"
    return _WILDCARDS.get(token) or re.escape(token)
