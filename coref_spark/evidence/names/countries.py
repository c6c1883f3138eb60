"""In running text a country goes by its adjective, its people and its initials as well as by its name."""

import pyarrow as pa
import pyarrow.compute as pc

from coref_spark.tables.portable import TEXT

_COUNTRIES = """Afghanistan: Afghan; Albania: Albanian; Algeria: Algerian; Angola: Angolan;
    Argentina: Argentine, Argentinian; Armenia: Armenian; Australia: Australian; Austria: Austrian;
    Azerbaijan: Azerbaijani, Azeri; Bangladesh: Bangladeshi; Belarus: Belarusian; Belgium: Belgian; Bolivia: Bolivian;
    Bosnia: Bosnian; Brazil: Brazilian; Bulgaria: Bulgarian; Cambodia: Cambodian; Canada: Canadian; Chile: Chilean;
    China: Chinese; Colombia: Colombian; Congo: Congolese; Croatia: Croatian, Croat; Cuba: Cuban; Cyprus: Cypriot;
    Czech Republic: Czech, Czechia; Denmark: Danish, Dane; Egypt: Egyptian; England: English, Englishman;
    Estonia: Estonian; Ethiopia: Ethiopian; Finland: Finnish; France: French, Frenchman; Germany: German;
    Ghana: Ghanaian; Greece: Greek; Hungary: Hungarian; Iceland: Icelandic; India: Indian; Indonesia: Indonesian;
    Iran: Iranian; Iraq: Iraqi; Ireland: Irish, Irishman; Israel: Israeli; Italy: Italian; Ivory Coast: Ivorian;
    Japan: Japanese; Jordan: Jordanian; Kazakhstan: Kazakh; Kenya: Kenyan; Kuwait: Kuwaiti; Latvia: Latvian;
    Lebanon: Lebanese; Libya: Libyan; Lithuania: Lithuanian; Malaysia: Malaysian; Malta: Maltese; Mexico: Mexican;
    Morocco: Moroccan; Myanmar: Burma, Burmese; Nepal: Nepalese, Nepali; Netherlands: Dutch, Dutchman;
    New Zealand: New Zealander; Nigeria: Nigerian; North Korea: North Korean; Norway: Norwegian; Pakistan: Pakistani;
    Peru: Peruvian; Philippines: Filipino, Philippine; Poland: Polish; Portugal: Portuguese; Romania: Romanian;
    Russia: Russian; Rwanda: Rwandan; Saudi Arabia: Saudi; Scotland: Scottish, Scot; Serbia: Serbian, Serb;
    Slovakia: Slovak; Slovenia: Slovenian, Slovene; Somalia: Somali; South Africa: South African;
    South Korea: South Korean; Spain: Spanish, Spaniard; Sri Lanka: Sri Lankan; Sudan: Sudanese; Sweden: Swedish, Swede;
    Switzerland: Swiss; Syria: Syrian; Taiwan: Taiwanese; Thailand: Thai; Tunisia: Tunisian; Turkey: Turkish, Turk;
    Uganda: Ugandan; Ukraine: Ukrainian; United Kingdom: UK, U.K., Britain, Great Britain, British, Briton;
    United States: US, U.S., USA, U.S.A., America, American, United States of America; Venezuela: Venezuelan;
    Vietnam: Vietnamese; Wales: Welsh, Welshman; Yemen: Yemeni; Zimbabwe: Zimbabwean"""
_FORMS = {
    written: country.strip()
    for country, forms in (entry.split(":") for entry in _COUNTRIES.split(";"))
    for form in map(str.strip, forms.split(","))
    for written in (form, form.upper(), form + "s")
}


def countries_of(names: pa.Array) -> pa.Array:
    """For each name that is such a form, its country."""
    return pa.array(_FORMS.values(), TEXT).take(pc.index_in(names, pa.array(_FORMS, TEXT)))
