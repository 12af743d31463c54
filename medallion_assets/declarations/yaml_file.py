"""A YAML file as nodes that know their line.

No object is constructed and no type is guessed: `NO`, `on`, `00501` and `1.10` stay as written.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from medallion_assets.declarations.names import suggestion
from medallion_assets.errors import DeclarationError
from medallion_assets.storage.sniffing import decode_unicode

MOST_BYTES = 1_000_000
MOST_VALUES = 100_000
_QUOTE = "Put text that holds ': ' or starts with a sign in 'single quotes'"


class YamlFile:
    def __init__(self, path: Path) -> None:
        self.name = str(path).removeprefix(os.getcwd() + os.sep)
        self._source = self._read(path)
        self._values_read = 0
        self.root = self._compose()

    def place(self, node: Node) -> str:
        return f"{self.name}:{node.start_mark.line + 1}"

    def error(self, node: Node, message: str) -> DeclarationError:
        return DeclarationError(f"{self.place(node)}: {message}")

    def error_on(self, line: int, message: str) -> DeclarationError:
        return DeclarationError(f"{self.name}:{line}: {message}")

    @contextmanager
    def at(self, node: Node) -> Iterator[None]:
        """Puts the node's file and line in front of any declaration error raised inside."""
        try:
            yield
        except DeclarationError as error:
            raise self.error(node, str(error)) from None

    def text(self, node: Node, what: str) -> str:
        self._visit(node)
        if not isinstance(node, ScalarNode):
            raise self.error(node, f"{what} must be one value. {_QUOTE}.")
        if not node.value and not node.style:
            raise self.error(node, f"{what} is empty. Give it a value, or remove it.")
        if node.style == '"' and "\\" in self._source[node.start_mark.index : node.end_mark.index]:
            raise self.error(node, "double quotes alter backslashes. Use 'single quotes'.")
        return str(node.value)

    def items(self, node: Node, what: str) -> list[Node]:
        self._visit(node)
        if not isinstance(node, SequenceNode):
            raise self.error(node, f'{what} must be a list. Start each entry with "- ".')
        return list(node.value)

    def fields(self, node: Node, what: str, known: Collection[str]) -> dict[str, Node]:
        self._visit(node)
        if not isinstance(node, MappingNode):
            raise self.error(node, f'{what} must be "key: value" lines, of: {", ".join(known)}.')
        found: dict[str, Node] = {}
        for key, value in node.value:
            name = self.text(key, "a key")
            if name not in known:
                raise self.error(key, f'"{name}" is unknown in {what}. {suggestion(name, known)}')
            if name in found:
                raise self.error(key, f'"{name}" is given twice. Remove one, or add a missing "-".')
            found[name] = value
        return found

    def _visit(self, node: Node) -> None:
        """Aliases are never expanded, so counting what is read bounds what they can cost."""
        self._values_read += 1
        if self._values_read > MOST_VALUES:
            raise self.error(
                node,
                f"the file holds over {MOST_VALUES:,} values, aliases included. "
                "Keep long lists in a table, and use references.",
            )
        if node.tag not in {f"tag:yaml.org,2002:{kind}" for kind in ("str", "seq", "map")}:
            raise self.error(node, f"the tag {node.tag} is not allowed. {_QUOTE}.")
        # A bare "!" is a tag too, and would vanish from the front of a condition.
        if self._source.startswith(("! ", "!\t", "!\n"), node.start_mark.index):
            raise self.error(node, f'YAML drops a leading "!". {_QUOTE}, or write NOT.')

    def _read(self, path: Path) -> str:
        try:
            with path.open("rb") as file:
                content = file.read(MOST_BYTES + 1)
        except OSError as error:
            raise DeclarationError(
                f"{self.name} cannot be read: {error.strerror}. "
                "A relative path starts at the folder of the file that calls rules_from."
            ) from None
        if len(content) > MOST_BYTES:
            raise DeclarationError(f"{self.name} is over {MOST_BYTES:,} bytes. Split it.")
        try:
            return decode_unicode(content).replace("\r\n", "\n")
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise self.error_on(line, "this is not UTF-8. Save it as UTF-8.") from None

    def _compose(self) -> Node | None:
        try:
            root: Node | None = yaml.compose(self._source, yaml.BaseLoader)
            return root
        except yaml.MarkedYAMLError as error:
            unclosed = "end" in str(error.problem) and "block" not in str(error.problem)
            mark = (unclosed and error.context_mark) or error.problem_mark
            line = mark.line + 1 if mark else 1
            problem = ", ".join(filter(None, (error.context, error.problem)))
            message = f"{problem}. {_QUOTE}, and indent evenly with spaces."
        except yaml.reader.ReaderError as error:
            line = self._source.count("\n", 0, error.position) + 1
            message = "there is a control character. Remove it."
        except RecursionError:
            line, message = 1, "the file nests too deeply. It should be a flat list of rules."
        raise self.error_on(line, message)
