"""What a column's name says of its values, where the values cannot say it."""

import re

# Headings in capitals run their words together, as in REASONCODE, so some need only end the name.
_LABEL = (
    r"(^|_)(zip\d?|postal|cep|plz|tel|mobile|fax|ssn|sku|ean|upc|gtin|isbn|iban|fips|cpf|cnpj)(_|$)"
    r"|(code|phone|account)(_?(number|no))?(_\d+)?$"
)
_IDENTIFIER = r"(^|_)(id|key|uuid|guid|no|nr|number|code|sku|line)$"
_MONEY = r"(price|amount|cost|salary|revenue|income|expense|balance|(^|_)(fee|tax))s?(_|$)"
_DAY = r"date|(^|_)(day|dt|dob)(_|$)"


def is_label(name: str) -> bool:
    """Digits that nobody adds up, and that may yet come with a letter or a leading zero."""
    return bool(re.search(_LABEL, name))


def is_identifier(name: str) -> bool:
    return bool(re.search(_IDENTIFIER, name))


def is_money(name: str) -> bool:
    return bool(re.search(_MONEY, name)) and not is_identifier(name)


def is_day(name: str) -> bool:
    return bool(re.search(_DAY, name)) and not is_identifier(name)
