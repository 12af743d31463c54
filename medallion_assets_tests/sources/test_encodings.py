import pytest

from medallion_assets.errors import UnreadableFileError
from medallion_assets_tests.sources.landed import landed

FILLER = b"0,plain\n" * 150_000


def rows_of(words, encoding):
    return "".join(f"1,{word}\n" for word in words.split("/")).encode(encoding)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_western_text_needs_no_option(encoding):
    for word in [
        *(
            "é",
            "ß",
            "12 €",
            "£5",
            "“Deluxe”",
            "it’s",
            "a—b",
            "20°C",
            "½ cup",
            "m³",
            "Rohr Ø 5",
            "1¼ in",
            "Acme®",
        ),
        *("Größe", "MÜNCHEN", "„groß“ Öl", "AÇÃO", "Conceição", "Inês", "1ª", "à vista"),
        *("Ibáñez", "¿Qué?", "Genève", "AÇÕES", "città", "Niccolò", "Søren Kjærgård"),
    ]:
        assert landed("a.csv", f"id,name\n1,{word}\n".encode(encoding)).rows == [("1", word)]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("北京", "gb18030"),
        ("台北", "big5hkscs"),
        ("東京", "cp932"),
        ("서울", "cp949"),
        ("Москва", "cp1251"),
        ("Москва/Казань", "koi8-r"),
        ("Łódź", "cp1250"),
        ("Plzeň", "cp1250"),
        ("Győr", "cp1250"),
        ("Poznań/Gdańsk", "cp1250"),
        ("Częstochowa", "cp1250"),
        ("Αθήνα", "cp1253"),
        ("İstanbul", "cp1254"),
        ("ירושלים", "cp1255"),
        ("القاهرة", "cp1256"),
        ("Šiauliai/Panevėžys", "cp1257"),
        ("Bär/Köln", "cp850"),
        ("São Paulo/Conceição", "mac-roman"),
    ],
)
def test_another_code_page_stops_and_is_suggested(words, encoding):
    content = b"id,city\n" + rows_of(words, encoding)
    with pytest.raises(UnreadableFileError, match=f'encoding="{encoding}"'):
        landed("a.csv", content)
    assert [city for _, city in landed("a.csv", content, encoding=encoding).rows] == words.split(
        "/"
    )


def test_a_telling_word_counts_however_late_it_comes():
    content = b"id,city\n" + rows_of("Kraków", "cp1250") + FILLER + rows_of("Łódź", "cp1250")
    with pytest.raises(UnreadableFileError, match=r'"cp1250".*"cp1252"'):
        landed("a.csv", content)


@pytest.mark.parametrize("between", [b"", FILLER], ids=["near", "far"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("western", ["café", "Müller/Größe/AÇÃO/José"])
def test_two_encodings_in_one_file_stop(between, order, western):
    parts = [rows_of("Köln", "utf-8"), between, rows_of(western, "cp1252")]
    with pytest.raises(UnreadableFileError, match="Save all of it in one encoding"):
        landed("a.csv", b"id,city\n" + b"".join(parts[::order]))


def test_a_character_across_two_blocks():
    for pad in range(3):
        content = "a,b\n" + "x" * pad + "1,北京市\n" * 30_000
        assert len(landed("a.csv", content).rows) == 30_000
