"""The kinds of column. Each has a module of its own, which recognises, parses and measures it, and a row here."""

from coref_spark.columns.kind import Kind
from coref_spark.columns.kinds import (
    address,
    category,
    date,
    email,
    family_name,
    given_name,
    identifier,
    ignored,
    lists,
    number,
    organisation,
    payee,
    person,
    phone,
    postcode,
    standard,
    text,
    title,
    vector,
)

KINDS: dict[str, Kind] = {
    kind.name: kind
    for kind in (
        *standard.STANDARD_KINDS,
        ignored.IGNORED,
        vector.VECTOR,
        email.EMAIL,
        date.DATE,
        phone.PHONE,
        postcode.POSTCODE,
        identifier.IDENTIFIER,
        number.NUMBER,
        lists.LIST,
        family_name.FAMILY_NAME,
        given_name.GIVEN_NAME,
        payee.PAYEE,
        address.ADDRESS,
        organisation.ORGANISATION,
        person.PERSON,
        title.TITLE,
        category.CATEGORY,
        text.TEXT_KIND,
    )
}
"""A column is of the first kind that recognises it."""
