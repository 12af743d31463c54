import runpy

import pytest

import medallion_assets as ma
from medallion_assets.loads.validate import validate
from medallion_assets_tests.examples import items

RULES = """\
- name: positive
  action: drop
  condition: amount > 0
  reason: No
  where: id > 1
  tolerance: 0.05
- name: code
  action: warn
  condition:
    one_of: {column: code, values: [NO, on, 00501, 1.10, null]}
- {name: small, action: fail, condition: {in_range: {column: amount, max: 010}}}
- {name: known, action: drop, condition: {references: {columns: id, parent: parents}}}
- {name: once, action: fail, condition: {unique: [id, code]}}
- {name: size, action: warn, condition: {steady: {within: 0.2}}}
"""
HEAD = "- name: a\n  action: warn\n"


def read(folder, text, encoding="utf-8", **options):
    (folder / "rules.yaml").write_bytes(text.encode(encoding))
    return ma.rules_from(folder / "rules.yaml", **options)


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_file_gives_the_rules_that_python_would(tmp_path, encoding, end):
    parents = items(key="id")
    assert read(tmp_path, RULES.replace("\n", end), encoding, tables={"parents": parents}) == (
        ma.expect_or_drop("positive", "amount > 0", reason="No", where="id > 1", tolerance=0.05),
        ma.expect("code", ma.one_of("code", ["NO", "on", "00501", "1.10", "null"])),
        ma.expect_or_fail("small", ma.in_range("amount", max=10)),
        ma.expect_or_drop("known", ma.references("id", parents)),
        ma.expect_or_fail("once", ma.unique("id", "code")),
        ma.expect("size", ma.steady(within=0.2)),
    )


def test_a_relative_path_starts_at_the_calling_file(tmp_path):
    (tmp_path / "rules.yaml").write_text(HEAD + "  condition: id > 0")
    (tmp_path / "p.py").write_text("import medallion_assets as m\nr = m.rules_from('rules.yaml')")
    assert runpy.run_path(str(tmp_path / "p.py"))["r"] == (ma.expect("a", "id > 0"),)


MISTAKES = [
    (HEAD + "  conditon: x", ':3: .*Did you mean "condition"'),
    (HEAD + "  action: drop", ":3: .*twice"),
    (HEAD, ":1: .*no condition"),
    ((HEAD + "  condition: x\n") * 2, ":4: .*rules.yaml:1"),
    (HEAD + "  condition: {not_nul: x}", ':3: .*"not_null"'),
    (HEAD + "  condition: {in_range: {column: x, min: 2, max: 1}}", ":3: .*empty"),
    (HEAD + "  condition: {one_of: x}", ':3: .*needs "values"'),
    (HEAD + "  condition: {references: {columns: x, parent: p}}", ":3: .*tables="),
    (HEAD + '  condition: {matches: {column: x, pattern: "a\\t"}}', ":3: .*single quotes"),
    (HEAD + "  condition: !!python/name:os.getcwd x", ":3: .*tag"),
    (HEAD + "  condition: ! (id > 0)", ":3: .*NOT"),
    (HEAD + "  condition: a: b", ":3: .*single quotes"),
    (HEAD + "  condition: x\n  tolerance: 5%", ":4: .*0.05"),
    ("&a [*a]", ":1: "),
    ("[" * 600, ":1: "),
    ("", ":1: .*no rules"),
    ("#" * 1_000_001, " is over"),
]


@pytest.mark.parametrize(("text", "message"), MISTAKES, ids=[each for _, each in MISTAKES])
def test_a_mistake_is_placed(tmp_path, text, message):
    with pytest.raises(ma.DeclarationError, match=f"rules.yaml{message}"):
        read(tmp_path, text)


def test_aliases_cannot_multiply_a_file_without_bound(tmp_path):
    first = HEAD + f"  condition: &c {{one_of: {{column: x, values: [{'a, ' * 1000}]}}}}\n"
    copies = "".join(f"- {{name: r{n}, action: warn, condition: *c}}\n" for n in range(101))
    with pytest.raises(ma.DeclarationError, match="aliases included"):
        read(tmp_path, first + copies)


@pytest.mark.parametrize("condition", ["amont > 0", "{not_null: amont}"])
def test_what_the_engine_finds_later_is_placed_too(lake, tmp_path, condition):
    table = items(rules=read(tmp_path, f"# Ours\n{HEAD}  condition: {condition}"))
    with pytest.raises(ma.DeclarationError, match=r'rules.yaml:2.*Did you mean "amount"'):
        validate([table], lake.run_of(table))
