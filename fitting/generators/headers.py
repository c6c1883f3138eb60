"""What tables call their columns. In each list the last header is the German one."""

from fitting.generators.chance import Chance, listed

HEADERS = {
    role: listed(headers)
    for role, headers in {
        "name": "name, name, full_name, Customer Name, person, Name",
        "short_name": "first_and_last, display_name, Anzeigename",
        "given": "first_name, given_name, fname, FirstName, forename, Vorname",
        "middle": "middle_name, mname, Zweitname",
        "surname": "surname, last_name, lname, LastName, family_name, Nachname",
        "gender": "gender, sex, Geschlecht",
        "dob": "dob, date_of_birth, birth_date, born, Geburtsdatum",
        "birth_year": "birth_year, by, Geburtsjahr",
        "birth_month": "birth_month, bm, Geburtsmonat",
        "birth_day": "birth_day, bd, Geburtstag",
        "birthplace": "birth_place, born_in, Geburtsort",
        "id": "national_id, ssn, customer_no, member_number, orcid, passport, tax_id, licence, Kundennummer",
        "email": "email, e-mail, Email Address, E-Mail",
        "phone": "phone, telephone, mobile, tel, Telefon",
        "address": "address, street_address, addr1, Anschrift",
        "number": "street_number, house_no, Hausnummer",
        "street": "street, address_1, Straße",
        "town": "city, town, suburb, Ort",
        "region": "state, county, region, Bundesland",
        "postcode": "postcode, zip, postal_code, PLZ",
        "job": "occupation, job_title, Beruf",
        "employer": "employer, affiliation, organisation, Arbeitgeber",
        "firm": "name, name, company, company_name, Site name, supplier, Firma",
        "institution": "name, affiliation, affil, institution, Einrichtung",
        "registration": "company_number, vat_id, duns, reg_no, Handelsregister",
        "website": "website, url, Webseite",
        "sector": "industry, sector, category, Branche",
        "operator": "agency, parent, operator, Träger",
        "contact": "contact, director, Ansprechpartner",
        "staff": "employees, capacity, Mitarbeiter",
        "place": "name, place, label, Name",
        "latitude": "lat, latitude, Lat",
        "longitude": "lon, longitude, Lng",
        "product": "name, title, product_name, item, Bezeichnung",
        "brand": "manufacturer, brand, Hersteller",
        "code": "model, mpn, modelno, Artikelnummer",
        "barcode": "upc, gtin, EAN",
        "kind": "category, product_type, Warengruppe",
        "description": "description, details, Beschreibung",
        "price": "price, list_price, Preis",
        "title": "title, title, name, Titel",
        "authors": "authors, author, creators, Autoren",
        "venue": "venue, journal, published_in, Zeitschrift",
        "year": "year, released, Jahr",
        "pages": "pages, pp, Seiten",
        "doi": "doi, DOI",
        "citation": "citation, reference, name, Quelle",
        "artist": "artist, performer, Interpret",
        "album": "album, release, Album",
        "track": "number, track, Nummer",
        "length": "length, duration, Dauer",
        "language": "language, lang, Sprache",
    }.items()
}


def headers_for(rng: Chance, roles: list[str]) -> dict[str, str]:
    language = rng.one("English", "English", "English", "English", "German", "cryptic")
    if language == "cryptic":
        prefix = rng.one("c", "col_", "F", "attr")
        return {role: f"{prefix}{number}" for number, role in enumerate(roles, 1)}
    return {role: HEADERS[role][-1] if language == "German" else rng.choice(HEADERS[role][:-1]) for role in roles}
