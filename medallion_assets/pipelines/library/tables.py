"""The six exported tables, cleaned and with their references enforced."""

from collections.abc import Mapping, Sequence

import medallion_assets as ma

UPPER = ma.column("string", case="upper")


def exported_table(
    name: str,
    description: str,
    *,
    parents: Sequence[ma.Silver] = (),
    upper: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    rules: Sequence[ma.Rule] = (),
) -> ma.Silver:
    """A table whose every export is whole, keyed by `id_NAME`, with `id_PARENT` for each parent."""
    key = f"id_{name}"
    references = {f"id_{parent.name}": parent for parent in parents}
    return ma.silver(
        name,
        source=ma.bronze(name, files=f"library/**/{name}.csv", description="Exports, as sent."),
        description=description,
        group="library",
        columns={
            **dict.fromkeys([key, *references], "bigint"),
            **dict.fromkeys(upper, UPPER),
            **(columns or {}),
        },
        key=key,
        mode="snapshot",
        processed_at="dt_processamento",
        rules=[
            *(rule for each in references.items() for rule in required_reference(*each)),
            *rules,
        ],
    )


def required_reference(column: str, parent: ma.Silver) -> list[ma.Rule]:
    # Two rules, because a NULL passes `ma.references`, as it passes a foreign key.
    return [
        ma.expect_or_drop(f"has_{parent.name}", f"{column} IS NOT NULL", reason=f"No {column}"),
        ma.expect_or_drop(f"known_{parent.name}", ma.references(column, parent)),
    ]


categoria = exported_table("categoria", "Categories of books.", upper=["nome", "descricao"])

autor = exported_table(
    "autor",
    "Authors.",
    upper=["nome", "nacionalidade"],
    columns={"data_nascimento": "date"},
)

livro = exported_table(
    "livro",
    "Books, each with a known category and author.",
    parents=[categoria, autor],
    upper=["titulo"],
    columns={"isbn": "string", "ano_publicacao": "bigint"},
)

membro = exported_table(
    "membro",
    "Members.",
    upper=["nome"],
    columns={"email": "string", "telefone": "string", "data_cadastro": "date"},
    rules=[ma.expect("has_email", "email IS NOT NULL", reason="No email")],
)

emprestimo = exported_table(
    "emprestimo",
    "Loans, each of a known book to a known member.",
    parents=[livro, membro],
    upper=["status"],
    columns={
        "data_emprestimo": "date",
        "data_devolucao_prevista": "date",
        "data_devolucao_real": "date",  # NULL while on loan
    },
    rules=[ma.expect("known_status", "status IN ('ATIVO', 'DEVOLVIDO', 'ATRASADO')")],
)

multa = exported_table(
    "multa",
    "Fines, each on a known loan.",
    parents=[emprestimo],
    columns={"valor": "decimal(10,2)", "pago": "boolean", "data_geracao": "date"},
)
