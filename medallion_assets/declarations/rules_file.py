"""`ma.rules_from`: rules that a steward edits without Python."""

import inspect
import os
from collections.abc import Callable, Mapping
from pathlib import Path

from yaml import MappingNode, Node, SequenceNode

from medallion_assets.declarations import relational_conditions, series_conditions, value_conditions
from medallion_assets.declarations.conditions import Condition, Sql
from medallion_assets.declarations.names import require_choice, suggestion
from medallion_assets.declarations.origin import calling_folder
from medallion_assets.declarations.rules import Action, Rule, Rules, make_rule
from medallion_assets.declarations.tables import Gold, Silver
from medallion_assets.declarations.values import as_number, require_number, require_text
from medallion_assets.declarations.yaml_file import YamlFile

Tables = Mapping[str, Silver | Gold]
# Each public function of these modules is a condition that a file may name.
_BUILT_INS: dict[str, Callable[..., Condition]] = {
    name: member
    for module in (value_conditions, series_conditions, relational_conditions)
    for name, member in vars(module).items()
    if inspect.isfunction(member)
    and member.__module__ == module.__name__
    and not name.startswith("_")
}
_REQUIRED = ("name", "action", "condition")
_KEYS = (*_REQUIRED, "reason", "where", "tolerance")
_LISTS = ("values", "columns", "by", "to")


def rules_from(path: str | os.PathLike[str], *, tables: Tables | None = None) -> Rules:
    """The rules of a YAML file, usable wherever a rule is.

    Args:
        path: If relative, it starts at the folder of the calling file.
        tables: The tables that `references` and `reconciles` may name, by the names in the file.
    """
    file = YamlFile(calling_folder() / Path(path))
    if file.root is None:
        raise file.error_on(1, 'there are no rules. Start one with "- name:", or put [].')
    rules: dict[str, Rule] = {}
    for node in file.items(file.root, "the file"):
        rule = _rule(file, node, tables or {})
        if first := rules.get(rule.name):
            raise file.error(
                node, f'"{rule.name}" also names the rule at {first.origin}. Rename one.'
            )
        rules[rule.name] = rule
    return Rules(rules.values())


def _rule(file: YamlFile, node: Node, tables: Tables) -> Rule:
    fields = file.fields(node, "a rule", _KEYS)
    for key in _REQUIRED:
        if key not in fields:
            hint = "warn, drop or fail" if key == "action" else "..."
            raise file.error(node, f'the rule has no {key}. Add "{key}: {hint}".')
    action = file.text(fields["action"], "action")
    with file.at(fields["action"]):
        require_choice(action, list(Action), option="action")
    return make_rule(
        file.text(fields["name"], "name"),
        _condition(file, fields["condition"], tables),
        Action(action),
        reason=file.text(fields["reason"], "reason").strip() if "reason" in fields else None,
        where=_condition(file, fields["where"], tables) if "where" in fields else None,
        tolerance=_tolerance(file, fields["tolerance"]) if "tolerance" in fields else 0,
        origin=file.place(node),
    )


def _tolerance(file: YamlFile, node: Node) -> float:
    share = as_number(file.text(node, "tolerance"))
    if share is None or not 0 <= share <= 1:
        raise file.error(node, "tolerance is a share from 0 to 1: write 0.05 for 5%.")
    return float(share)


def _condition(file: YamlFile, node: Node, tables: Tables) -> Condition:
    if not isinstance(node, MappingNode):
        sql = file.text(node, "a condition")
        with file.at(node):
            return Sql(require_text(sql, "a condition").strip())
    named = file.fields(node, "a condition", _BUILT_INS)
    if len(named) != 1:
        raise file.error(node, "a condition is one built-in. Give each a rule of its own.")
    [(name, given)] = named.items()
    signature = inspect.signature(_BUILT_INS[name]).parameters
    parameters = {key: each for key, each in signature.items() if each.kind != each.VAR_POSITIONAL}
    if isinstance(given, MappingNode):
        nodes = file.fields(given, name, parameters)
    else:
        nodes = {next(iter(parameters)): given}
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in nodes:
            raise file.error(node, f'{name} needs "{key}". It takes: {", ".join(parameters)}.')
    arguments = {key: _argument(file, key, each, tables) for key, each in nodes.items()}
    with file.at(node):
        return _BUILT_INS[name](**arguments)


def _argument(file: YamlFile, key: str, node: Node, tables: Tables) -> object:
    """Text as it was written. A built-in reads it as a number or a date where it needs one."""
    if key == "values" or (key in _LISTS and isinstance(node, SequenceNode)):
        return [file.text(each, f"an entry of {key}") for each in file.items(node, key)]
    text = file.text(node, key)
    if key == "within":
        with file.at(node):
            return require_number(text, key)
    if key not in ("parent", "other") or (key, text) == ("parent", "self"):
        return text
    if text not in tables:
        hint = suggestion(text, tables) if tables else ""
        fix = f'Pass it to rules_from as tables={{"{text}": ...}}. {hint}'
        raise file.error(node, f'there is no table "{text}". {fix}'.strip())
    return tables[text]
