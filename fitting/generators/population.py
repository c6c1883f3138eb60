"""Invented people, addresses and firms of one country."""

from anyascii import anyascii

from fitting.generators import pools
from fitting.generators.chance import Chance, listed
from fitting.generators.words import proper

Record = dict[str, str]

MAIL_HOSTS = listed("example.com, mail.example, post.example, example.org, inbox.example, example.net")
TRADES = listed("""Services, Systems, Engineering, Logistics, Foods, Capital, Construction, Motors, Energy, Media,
    Consulting, Pharma, Textiles, Software, Properties, Electric, Steel, Shipping, Manufacturing, Insurance, Brewing,
    Packaging, Plastics, Dental, Printing, Timber, Aviation, Chemicals, Analytics, Robotics, Ceramics, Roofing, Seeds,
    Medical Devices, Asset Management, Building Supplies, Marine Services, Technology, Brothers, International""")
QUALIFIERS = listed("""National, United, General, Central, Western, Eastern, Royal, Pacific, Atlantic, Federal, Global,
    Metropolitan, Allied, Coastal, Southern, Northern, Premier, Union, Regional, Independent, Highland, Continental""")


def slug(text: str) -> str:
    return "".join(filter(str.isalnum, anyascii(text).lower()))


class Population:
    def __init__(self, rng: Chance, locale: str = "") -> None:
        self.rng, self.locale = rng, locale or pools.any_locale(rng)
        self.flatness = rng.one(2, 5, 15, 60)
        self.rare_surnames, self.foreigners = rng.one(0, 0.2, 0.4, 0.7), rng.rate(0.4)
        self.town_count, self.fine_postcodes = rng.one(1, 8, 40, 400, 400), rng.maybe(0.5)

    def given(self, gender: str = "", locale: str = "") -> str:
        names = pools.names(locale or self.locale)
        return self.rng.zipf(names.male if (gender or self.rng.choice("mf")) == "m" else names.female, self.flatness)

    def surname(self, locale: str = "") -> str:
        if self.rng.maybe(self.rare_surnames):
            return proper(self.rng)
        return self.rng.zipf(pools.names(locale or self.locale).surnames, self.flatness)

    def person(self) -> Record:
        rng, gender = self.rng, self.rng.choice("mf")
        locale = rng.choice((*pools.LATIN, "pinyin", "pinyin")) if rng.maybe(self.foreigners) else self.locale
        return {"given": self.given(gender, locale), "surname": self.surname(locale), "gender": gender}

    def full_name(self) -> str:
        return "{given} {surname}".format_map(self.person())

    def lookalikes(self, count: int) -> list[str]:
        """Full names in families, whose given names begin alike and are yet not forms of one name."""
        pool, found = pools.names(self.rng.one(self.locale, "pinyin")), list[str]()
        givens = sorted({*pool.male, *pool.female})
        starts = [self.rng.randrange(len(givens)) for _ in range(2 + count // 12)]
        while len(found) < count:
            start, surname = self.rng.choice(starts), self.rng.zipf(pool.surnames, self.flatness)
            alike = [given for given in givens[start : start + 8] if given not in pools.nicknames(givens[start])]
            found += [f"{given} {surname}" for given in self.rng.some(alike, 1, 3)]
        return found[:count]

    def address(self) -> Record:
        rng, places = self.rng, pools.places(self.locale)
        town = rng.zipf(places.towns[: self.town_count])
        ending = "##" if self.fine_postcodes else "#" if self.town_count < 10 else ""
        if ending and town.postcode[-1].isalpha():
            ending = "??"
        return {
            "number": str(rng.scale(1, 300 if self.locale != "en_US" else 9000)),
            "street": rng.zipf(places.streets, 40),
            "town": town.name,
            "region": town.region,
            "postcode": town.postcode[: len(town.postcode) - len(ending)] + rng.code(ending),
        }

    def email(self, given: str, surname: str) -> str:
        rng, first, last = self.rng, slug(given), slug(surname)
        user = rng.one(
            f"{first}.{last}", first[:1] + last, first + last, f"{last}_{first[:1]}", first + rng.code("###")
        )
        return f"{user}{rng.code(rng.one('', '#', '##'))}@{rng.zipf(MAIL_HOSTS)}"

    def firm(self) -> str:
        rng, trade = self.rng, self.rng.zipf(TRADES, 8)
        match rng.randrange(8):
            case 0:
                return f"{self.surname()} {rng.one('and', '&')} {self.surname()}"
            case 1:
                return f"{rng.choice(QUALIFIERS)} {proper(rng)} {trade}"
            case 2:
                return proper(rng)
            case 3:
                return f"{self.surname()} {trade}"
            case 4:
                return f"{rng.code('???')} {trade}"
        return f"{proper(rng)} {trade}"
