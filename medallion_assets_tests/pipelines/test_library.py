import shutil
from datetime import date
from decimal import Decimal

from data.samples.library import HEADERS
from medallion_assets.pipelines.library.star import fato_emprestimo
from medallion_assets_tests.lake import REPOSITORY

FACT = "gold/fato_emprestimo"
SCHEMAS = {
    "categoria": "id_categoria long, nome string, descricao string",
    "autor": "id_autor long, nome string, nacionalidade string, data_nascimento date",
    "livro": "id_livro long, id_categoria long, id_autor long, titulo string, isbn string, "
    "ano_publicacao long",
    "membro": "id_membro long, nome string, email string, telefone string, data_cadastro date",
    "emprestimo": "id_emprestimo long, id_livro long, id_membro long, status string, "
    "data_emprestimo date, data_devolucao_prevista date, data_devolucao_real date",
    "multa": "id_multa long, id_emprestimo long, valor decimal(10,2), pago boolean, "
    "data_geracao date",
}


def counts(lake, layer):
    return [lake.table(f"{layer}/{name}").num_rows for name in SCHEMAS]


def test_the_samples_release_a_late_authors_book_loan_and_fines(lake):
    shutil.copytree(REPOSITORY / "data/landing/library", lake.landing / "library")
    lake.load(date(2025, 1, 13), fato_emprestimo)
    lake.load(date(2025, 1, 14), fato_emprestimo)
    assert lake.rows("quarantine/livro", "id_livro") == ["12", "13"]
    assert lake.rows("quarantine/emprestimo", "id_emprestimo") == ["20", "21", "22"]
    assert lake.rows("quarantine/multa", "id_emprestimo") == ["20", "20"]
    assert 20 not in lake.rows(FACT, "id_emprestimo")

    lake.load(date(2025, 1, 15), fato_emprestimo)
    assert counts(lake, "silver") == [3, 6, 12, 8, 22, 7]
    assert counts(lake, "quarantine") == [0, 0, 1, 1, 2, 0]
    assert lake.rows("gold/dim_livro", "id_livro") == [*range(1, 13)]
    assert lake.rows("gold/dim_membro", "id_membro") == [*range(1, 9)]
    assert lake.rows(FACT, "id_emprestimo") == [*range(1, 21), 23, 24]
    assert sum(lake.rows(FACT, "valor_multas")) == Decimal("48.50")
    assert lake.rows("silver/categoria", "nome") == ["CIÊNCIA", "FICÇÃO", "POESIA"]
    assert lake.rows("silver/livro", "isbn")[0] == "0000000001"
    assert (4, "WARN") in lake.rows("silver/membro", "id_membro", "_quality_status")
    assert (24, "WARN") in lake.rows("silver/emprestimo", "id_emprestimo", "_quality_status")

    for name, declared in SCHEMAS.items():
        fields = lake.delta(f"silver/{name}").schema().fields
        public = {f"{field.name} {field.type.type}" for field in fields if field.name[0] != "_"}
        assert public == {*declared.split(", "), "load_date date", "dt_processamento timestamp"}
        ours = {field.name for field in fields if field.name[0] == "_"}
        assert ours == {"_row_id", "_source_file", "_source_row", "_quality_status", "_warnings"}


def test_the_star_has_one_fact_for_each_loan_however_many_fines(lake):
    exports = {
        "categoria": ["1,Poesia,Versos"],
        "autor": ["1,Autor 1,brasileira,1950-01-01"],
        "livro": ["1,1,1,A Ponte,01,2020"],
        "membro": ["1,Membro 1,membro1@example.com,,2024-01-01"],
        "emprestimo": [
            "1,1,1,devolvido,2025-01-01,2025-01-05,2025-01-08",
            "2,1,1,devolvido,2025-01-01,2025-01-08,2025-01-05",
            "3,1,1,atrasado,2025-01-01,2025-01-08,",
        ],
        "multa": ["1,1,4.50,true,2025-01-08", "2,1,2.25,false,2025-01-08"],
    }
    for name, rows in exports.items():
        lake.deliver(f"library/2025-01-10/{name}.csv", HEADERS[name].replace(" ", ","), *rows)
    lake.load(date(2025, 1, 10), fato_emprestimo)
    measures = ["dias_emprestado", "dias_atraso", "valor_multas", "valor_multas_pagas"]
    assert lake.rows(FACT, "id_emprestimo", *measures) == [
        (1, 7, 3, Decimal("6.75"), Decimal("4.50")),
        (2, 4, 0, 0, 0),
        (3, 9, 2, 0, 0),
    ]
    assert lake.rows("gold/dim_livro", "titulo", "autor", "categoria") == [
        ("A PONTE", "AUTOR 1", "POESIA")
    ]
    assert lake.rows("gold/dim_data", "data", "ano", "trimestre", "mes", "dia") == [
        (date(2025, 1, day), 2025, 1, 1, day) for day in (1, 5, 8)
    ]
