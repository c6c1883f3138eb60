"""Family names. Their cells look like those of towns, so `recognition` also looks for one beside a given name."""

from coref_spark.columns.cleaning import spelling
from coref_spark.columns.kind import Kind
from coref_spark.columns.kinds.given_name import NAME_WORDS, folded_names
from coref_spark.columns.samples import HALF, Sample

VARIED = 0.2
_HEADER = (
    r"(last|family|sur|maiden|birth|l|s) ?(names?|nm)|(names? )?(last|family)( \w| \d+)*$|(nach|familien|zu)name"
    r"|geburtsname|nom de famille|apellidos?|cognome|sobrenome"
    r"|achternaam|efternamn|etternavn|nazwisko|familiya"
)
_ENDINGS = (
    r"^(mc|mac)[a-z]{3}|[a-z]{2}(son|sen|mann?|ez|sk[iy]|ov|ova|ini|elli|smith|s?chmidt|meyer|ller|ner|ms|ns|es)$"
)
_OF_OTHERS = r"city|town|place|state|county|country|region|suburb|\w*ort|stadt|land|occupation|job|beruf|street|colou?r"


def _recognises(sample: Sample) -> bool:
    """Two words in most cells are a whole name, as under `first_and_surname`."""
    return sample.hints(_HEADER) and not sample.hints("first|given|full") and sample.share_in_words(NAME_WORDS) >= HALF


def likeness(sample: Sample) -> float:
    """How much a column whose header gives no hint looks like family names: 0 if not at all."""
    single = sample.share_in_words(r"^[a-z]{2,}$")
    if single < 0.7 or sample.variety < VARIED or sample.hints(_OF_OTHERS):
        return 0.0
    return single + sample.variety + 2 * sample.share_in_words(_ENDINGS)


FAMILY_NAME = Kind("family_name", folded_names, _recognises, "category", spelling)
