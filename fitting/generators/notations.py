"""The ways in which one value is written."""

from fitting.generators.chance import Chance, listed

MONTHS = listed("January, February, March, April, May, June, July, August, September, October, November, December")
PLAIN_DATES = ("{y}-{m}-{d}",) * 4 + (
    "{y}{m}{d}",
    "{d} {month:.3} {y}",
    "{month} {d}, {y}",
    "{y}/{m}/{d}",
    "{d}.{m}.{y}",
)
PHONES = {
    "en_US": listed("({a}) {b}-{c}|{a}-{b}-{c}|{a}{b}{c}|+1{a}{b}{c}|{a}.{b}.{c}|+1 {a} {b} {c}|1-{a}-{b}-{c}", "|"),
    "en_GB": listed("0{a} {b} {c}|+44 {a} {b} {c}|0{a}{b}{c}|+44 (0){a} {b}{c}|(0{a}) {b}-{c}|0044{a}{b}{c}", "|"),
    "de_DE": listed("0{a} {b}{c}|+49 {a} {b}{c}|0{a}/{b}{c}|(0{a}) {b} {c}|+49{a}{b}{c}|0049-{a}-{b}{c}", "|"),
}
IDENTIFIERS = listed(
    "###-##-####, #######, ??######?, 0000-000#-####-####, ??-####-####, C########, #########, ?##-#####"
)
LEGAL_FORMS = [
    listed(forms, "|")
    for forms in (
        "Ltd|Limited|Ltd.|LTD",
        "Inc.|Inc|Incorporated|INC",
        "LLC|L.L.C.|Limited Liability Company|L L C",
        "Corp.|Corporation|Corp|CORP",
        "Co.|Company|Co|Comp",
        "GmbH|G.m.b.H.|Gesellschaft mit beschränkter Haftung|GMBH",
        "plc|PLC|P.L.C.|Public Limited Company",
        "AG|A.G.|Aktiengesellschaft",
        "S.A.|SA|Société Anonyme",
        "LLP|L.L.P.|Limited Liability Partnership",
        "B.V.|BV|Besloten Vennootschap",
        "Pty Ltd|Pty. Ltd.|Proprietary Limited|Pty Limited",
        "LP|L.P.|Limited Partnership",
        "S.p.A.|SpA|Società per Azioni",
        "SARL|S.à r.l.|S.A.R.L.",
        "N.V.|NV|Naamloze Vennootschap",
        "Pvt Ltd|Private Limited|Pvt. Ltd.",
        "AB|Aktiebolag",
        "K.K.|KK|Kabushiki Kaisha",
        "Sp. z o.o.|sp. z o. o.|Sp zoo",
    )
]
ROMAN = listed("I, II, III, IV, V, VI, VII, VIII, IX, X, XI, XII")
CASES = (str, str, str, str, str.upper, str.lower)


def any_date(rng: Chance, first_year: int = 1930, last_year: int = 2015) -> str:
    return f"{rng.randint(first_year, last_year)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"


def written_date(date: str, notation: str) -> str:
    if not date:
        return ""
    year, month, day = date.split("-")
    return notation.format(y=year, m=month, d=day, month=MONTHS[int(month) - 1])


def any_phone(rng: Chance) -> str:
    return rng.choice(listed("212, 303, 404, 617, 702, 773, 808, 916")) + rng.choice("23456789") + rng.code("######")


def written_phone(digits: str, notation: str) -> str:
    return digits and notation.format(a=digits[:3], b=digits[3:6], c=digits[6:])


def written_code(code: str, separator: str) -> str:
    """A model code is kept with a hyphen wherever a source might put a separator."""
    return code.replace("-", separator)
