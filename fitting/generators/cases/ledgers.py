"""Cases about columns that belong to a household, to the row, or to one entity that has several values."""

from fitting.generators.cases.scene import Scene
from fitting.generators.chance import listed
from fitting.generators.errors import abbreviated, typo
from fitting.generators.notations import IDENTIFIERS, LEGAL_FORMS, any_date, any_phone
from fitting.generators.population import MAIL_HOSTS, TRADES, slug
from fitting.generators.rows import Entity, Row
from fitting.generators.words import coined, headline, proper, prose, topic

GOODS = listed("Orange Juice, Porridge Oats, Washing Powder, Ground Coffee, Cat Litter, Shampoo, Brown Sugar, Cola")
SIZES = (("250g", "500g", "1kg", "2 kg"), ("330ml", "750 ml", "1.5L", "2l"), ("6 pack", "12 pack", "24 pack"))
VERSIONS = listed("Live, Demo, Remix, Instrumental, Radio Edit, Unplugged, Reprise, Extended Mix")
SECTIONS = listed("Preface, Foreword, Editorial, Erratum, Letters, News and Views, Obituary, Reviews, Announcements")


def _times(scene: Scene, row: Row) -> Entity:
    names = [row["name"], *(scene.rng.one(str, str, str.upper)(row["name"]) for _ in range(scene.rng.one(0, 1, 1)))]
    return [row | {"name": name} for name in names]


def _street(scene: Scene) -> str:
    return f"{scene.rng.scale(1, 300)} {scene.population.address()['street']}"


def shared_contacts(scene: Scene) -> list[Entity]:
    rng, surname = scene.rng, scene.population.surname()
    mailbox = rng.one(f"{slug(surname)}.home", f"{coined(rng)}{rng.code('##')}", "office", f"family{slug(surname)}")
    shared = scene.optional(0.85, email=f"{mailbox}@{rng.choice(MAIL_HOSTS)}", phone=any_phone(rng))
    shared |= scene.optional(0.8, address=_street(scene)) | scene.optional(0.3, town=scene.town())
    names = [(given, surname if rng.maybe(0.65) else proper(rng)) for given in scene.givens(rng.one(2, 2, 3))]
    if scene.has("name in parts", 0.5):
        return [[scene.headed({"given": one, "surname": other}) | shared] * rng.one(1, 2) for one, other in names]
    return [_times(scene, {"name": " ".join(name)} | shared) for name in names]


def several_emails(scene: Scene) -> list[Entity]:
    rng, person = scene.rng, scene.population.person()
    given, surname = person["given"], person["surname"]
    own, other = (
        rng.one(
            scene.population.email(given, surname), f"{coined(rng)}{rng.code('#?#').lower()}@{rng.choice(MAIL_HOSTS)}"
        )
        for _ in range(2)
    )
    forms = [
        f"{given[0]}. {surname}",
        f"{given} {surname[0]}",
        given,
        slug(given[0] + surname),
        coined(rng).lower(),
        "",
    ]
    rows = [(f"{given} {surname}", own), *((form, own) for form in rng.some(forms, 1, 2))]
    if rng.maybe(0.4):
        rows.append((f"{given} {surname}", other))
    elif rng.maybe(0.4):
        user = slug(given[0] + surname)
        rows = [(user, f"{rng.one('', '', rng.code('####'))}{user}@{host}") for host in rng.sample(MAIL_HOSTS, 2)]
    return [[{"name": name} | scene.headed({"email": email}) for name, email in rows]]


def repeat_orders(scene: Scene) -> list[Entity]:
    rng, group = scene.rng, []
    orders = [{"order_date": any_date(rng, 2020, 2024), "item": item} for item in rng.sample(GOODS, 4)]
    for person in (scene.population.person() for _ in range(2)):
        own = {"name": "{given} {surname}".format_map(person)}
        own |= scene.optional(0.7, email=scene.population.email(person["given"], person["surname"]))
        own |= scene.optional(0.3, address=_street(scene))
        group.append([own | order | {"total": rng.code("##.#0")} for order in rng.some(orders, 1, 3)])
    return group


def flats(scene: Scene) -> list[Entity]:
    rng, home, number = scene.rng, scene.population.address(), scene.rng.randint(1, 200)
    unit, labels = scene.pick("unit", "Flat", "Apt", "Unit", "Suite"), rng.one("1234", "ABCD", ("11", "12", "21"))
    lines = rng.one(
        [f"{unit} {label}, {number} {home['street']}" for label in labels],
        [f"{number} {home['street']} {unit} {label}" for label in labels],
        [f"{number + step} {home['street']}" for step in (0, 1, 2, 4)],
    )
    shared = scene.optional(0.8, town=scene.town(), postcode=home["postcode"])
    forms = (str, str.upper, lambda line: abbreviated(rng, line), lambda line: line.replace(",", ""))
    header = scene.pick("header", "name", "address", "address")
    return [[{header: form(line)} | shared for form in rng.some(forms, 1, 2)] for line in rng.some(lines, 2, 3)]


def chain_branches(scene: Scene) -> list[Entity]:
    rng, name, group = scene.rng, f"{proper(scene.rng)} {scene.rng.choice(TRADES)}", []
    shared, town = {"name": name} | scene.optional(0.5, website=f"{slug(name)}.example"), scene.town()
    for _ in range(rng.one(2, 3)):
        street = _street(scene)
        own = scene.optional(0.8, town=rng.one(town, scene.town(), scene.town()), phone=any_phone(rng))
        rows = _times(scene, shared | own)
        group.append([row | scene.headed({"address": rng.one(street, abbreviated(rng, street))}) for row in rows])
    return group


def generic_words(scene: Scene) -> list[Entity]:
    rng, group = scene.rng, []
    generic = " ".join([*rng.some(TRADES, 1, 2), *rng.one([], [], ["Group"])])
    for name in (f"{rng.one(proper(rng), scene.population.surname())} {generic}" for _ in range(rng.one(2, 3))):
        forms = [f"{name} {rng.choice(rng.zipf(LEGAL_FORMS))}", name.upper(), typo(rng, name)]
        group.append([{"name": form} for form in (name, *rng.some(forms, 0, 2))])
    return group


def pack_sizes(scene: Scene) -> list[Entity]:
    rng, goods, sizes, brands = scene.rng, scene.rng.choice(GOODS), scene.rng.choice(SIZES), [proper(scene.rng)]
    offers = [(brand, size) for brand in brands + [proper(rng)] * rng.maybe(0.5) for size in sizes[:3]]
    return [
        [
            row | scene.optional(0.6, brand=brand, price=f"{price * rng.uniform(0.95, 1.05):.2f}")
            for row in _times(scene, {"name": f"{brand} {goods} {size}"})
        ]
        for (brand, size), price in zip(rng.some(offers, 2, 3), rng.sample(range(2, 15), 3), strict=False)
    ]


def song_versions(scene: Scene) -> list[Entity]:
    rng, title, artist = scene.rng, headline(" ".join(topic(scene.rng, 2))), scene.population.full_name()
    group = []
    for version in ("", *rng.some(VERSIONS, 1, 2)):
        cells = scene.headed({"artist": artist}) | scene.optional(0.8, length=rng.code("#:3#"))
        cells |= {"isrc": rng.code("?????#######")} if scene.has("codes", 0.6) else {}
        names = [rng.one("{} ({})", "{} - {}", "{} [{}]").format(title, version) for _ in range(rng.one(1, 2))]
        group.append([{"name": name if version else title} | cells for name in names])
    return group


def recurring_titles(scene: Scene) -> list[Entity]:
    rng, venue, group = scene.rng, f"Journal of {headline(' '.join(topic(scene.rng, 2)))}", []
    section, is_titled = rng.choice(SECTIONS), rng.maybe(0.3)
    for year in rng.sample(range(1995, 2024), rng.one(2, 3)):
        cells = {"name": " ".join(prose(rng, 6, (topic(rng, 6), 0.7))).capitalize() if is_titled else section}
        cells |= scene.headed({"authors": scene.population.full_name(), "venue": venue, "year": str(year)})
        group.append(_times(scene, cells | scene.optional(0.6, doi=rng.code(f"10.5555/{year}.####"))))
    return group


def one_shelf(scene: Scene) -> list[Entity]:
    """Things that only their names tell apart: the articles of one issue, or the goods of one brand."""
    rng, population = scene.rng, scene.population
    venue, year = f"Journal of {headline(' '.join(topic(rng, 2)))}", str(rng.randint(2015, 2024))
    shared = scene.optional(0.6, venue=venue, year=year, brand=population.firm(), kind=rng.choice(TRADES))
    shared |= {"issn": rng.code("####-####")} if scene.has("serial numbers", 0.4) else {}
    shared |= scene.optional(0.3, town=scene.town(), operator=population.firm(), language=rng.one("en", "de", "fr"))
    authors, header = [population.full_name() for _ in range(5)], scene.pick("header", "name", "title")
    titles = (" ".join(prose(rng, rng.randint(2, 8), (topic(rng, 6), 0.7))) for _ in range(rng.randint(3, 6)))
    rows = [{header: it.capitalize()} | shared | scene.optional(0.6, authors=rng.choice(authors)) for it in titles]
    return [[row] * (1 + (scene.has("duplicates", 0.3) and rng.maybe(0.3))) for row in rows]


def idle_columns(scene: Scene) -> list[Entity]:
    rng, name, group = scene.rng, scene.population.full_name(), []
    choices = scene.pick("choices", [[coined(rng) for _ in range(rng.one(2, 3, 5))] for _ in range(rng.randint(3, 14))])
    for _ in range(2):
        cells = {"name": name} | scene.headed({"dob": any_date(rng)})
        cells |= scene.optional(0.7, id=rng.code(scene.pick("identifier", *IDENTIFIERS)))
        rows = range(rng.one(1, 2, 2))
        group.append([cells | {f"option_{at}": rng.choice(own) for at, own in enumerate(choices)} for _ in rows])
    return group
