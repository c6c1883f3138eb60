"""Words with a role of their own in names and contexts, and given names with their nicknames."""

from functools import cache

import numpy as np
import pyarrow as pa
from nicknames import name_triplets

from coref_spark.kernels.compiler import inline
from coref_spark.kernels.hashing import hash_strings

STOP, JOINER, TITLE, LEGAL, SUFFIX, ROMAN, MALE, FEMALE, IMPERSONAL, PRONOUN = (1 << bit for bit in range(10))
VAGUE, GIVEN, COMMON_SURNAME, EDITION, PREPOSITION = (1 << bit for bit in range(10, 15))
"""A vague word is dropped from a name like a legal form, but contradicts none."""

_PRONOUNS = """he him his himself, she her hers herself, it its itself, they them their themselves, who whom whose,
    which that, me my myself, we our, you your"""
_ROLES = {
    PRONOUN: _PRONOUNS.replace(",", ""),
    STOP: """about above after again against all also am among an and another any are as at be because been before being
        between both but by can could did do does down during each few for from further had has have having he her here
        hers him his how however if in into is it its just many may me might more most much must my no nor not now of
        off on once one only or other our out over own said same says she should since so some such than that the their
        them then there these they this those through to too under until up upon very via was we were what when where
        whether which while who whom whose why will with within without would you your
        der die das und den dem des ein eine ist mit von zu im le la les de du et un une el los las en que por con del
        na se za ot po do od je ze sie nie chto kak eto ne da http https www com html htm""",
    JOINER: "the of and for in on at to from by",
    PREPOSITION: "of for in on at to from by",
    TITLE: """mr mrs ms miss mx dr prof professor sir dame rev reverend hon sen senator rep gov governor capt lt sgt col
        gen adm herr frau mme mlle senora""",
    LEGAL: """inc incorporated ltd limited llc llp lp plc corp corporation co company gmbh ag kg sa sas sarl spa srl nv
        bv oy oyj ab pty pte kk kabushiki kaisha ooo oao zao pao phd esq md
        comp liability pvt sl se kgaa ug aps sro zoo bhd sdn""",
    VAGUE: "co comp company phd esq md kabushiki",
    COMMON_SURNAME: """smith johnson williams brown jones miller davis wilson anderson taylor thomas moore martin
        jackson thompson white harris clark lewis robinson walker young allen king wright scott hill green adams baker
        nelson campbell mitchell roberts carter phillips evans turner parker collins edwards stewart morris murphy
        cook rogers morgan cooper peterson kelly ward watson davies hughes wood garcia rodriguez martinez hernandez
        lopez gonzalez perez sanchez ramirez torres flores gomez diaz fernandez silva santos oliveira souza pereira
        wang li zhang liu chen yang huang zhao wu zhou xu sun ma zhu hu guo lin he gao luo zheng liang wong chan chang
        lee kim park choi jung nguyen tran le pham sato suzuki takahashi tanaka watanabe ito yamamoto nakamura
        kumar singh sharma patel gupta shah das devi khan ali ahmed hussain mohamed hassan muller schmidt schneider
        fischer weber meyer rossi russo ivanov smirnov novak nowak kowalski hansen jensen nielsen yilmaz cohen""",
    SUFFIX: "jr sr jnr snr junior senior ii iii iv",
    ROMAN: "ii iii iv vi vii viii ix xii xiii xiv xv xvi xvii xviii xix xx xxi xxii xxiii",
    EDITION: "pro professional max mini plus lite ultra xl deluxe premium",
    MALE: "mr sir herr he him his himself",
    FEMALE: "mrs ms miss dame frau mme mlle senora she her hers herself",
    IMPERSONAL: "it its itself they them their themselves which",
}
_SAME_AS = "jr jnr junior, sr snr senior, ltd limited, inc incorporated, corp corporation, "
_SAME_AS += "llc liability, kk kaisha, pro professional"
_GENERIC = """academy advisors agency airlines airways associates association authority automation automotive bank
    board brands brothers business capital center centre chemical chemicals clinic club college commission committee
    communication communications companies computer computers construction consultants consulting controls corporate
    council department design development devices digital division electric electronic electronics energy engineering
    enterprise enterprises entertainment equipment federation finance financial foods foundation fund global group
    health healthcare holding holdings hospital hotel hotels industrial industries industry institute instruments
    insurance international investment investments laboratories laboratory labs logistics machinery management
    manufacturing materials media medical motor motors mutual network networks office operations partners
    pharmaceutical pharmaceuticals products properties research resources restaurant retail school science
    securities semiconductor service services society software solutions stores supply system systems tech
    technologies technology telecom trading transport trust university ventures wireless works worldwide"""
"""Words that say what sort of body an organisation is, and not which."""
_NICKNAMES = """abigail abby, abraham abe, albert al bert, alexander alex alec sasha aleksandr alexandra,
    alfred alf alfie, amanda mandy, andrew andy drew, angela angie, anthony tony, archibald archie, arthur art,
    barbara barb, benjamin ben benny, bernard bernie, bradley brad,
    catherine katherine kathryn kathleen kate katie kathy cathy,
    charles charlie chuck chas, christopher chris kit christine christina, clifford cliff, cynthia cindy,
    daniel dan danny, david dave davy, deborah debbie deb debra, dennis denny, dmitry dmitri dima, donald don donnie,
    dorothy dot dottie, douglas doug, edward ed eddie ted teddy ned, ekaterina katya, eleanor ellie nell,
    elizabeth liz lizzie beth betty betsy eliza, eugene gene, francis frank franklin, francisco paco pancho,
    frederick fred freddie, gabriel gabe, geoffrey geoff jeffrey jeff, gerald gerry jerry, gregory greg,
    giuseppe beppe, harold hal, henry hank harry, herbert herb, howard howie, isabel isabella izzy, ivan vanya,
    jacob jake, jacqueline jackie, james jim jimmy jamie, janet jan, jennifer jen jenny, jessica jess,
    john jack johnny, jonathan jon, jose pepe, joseph joe joey, joshua josh, judith judy, kenneth ken kenny,
    kimberly kim, lawrence laurence larry, leonard len lenny, louis lou, margaret maggie meg peggy marge,
    martin marty, matthew matt, michael mike mick mickey, mikhail misha, mitchell mitch, nathaniel nathan nate,
    nicholas nick nicky, nikolai kolya, oliver ollie, pamela pam, patricia patty trish, patrick pat paddy,
    peter pete, philip phillip phil, randall randolph randy, raymond ray, rebecca becky, reginald reggie,
    richard dick rick ricky rich richie, robert bob bobby rob robbie, rodney rod, ronald ron ronnie, russell russ,
    samuel sam sammy samantha, sandra sandy, stanley stan, stephen steven steve, stuart stu, susan sue susie,
    terence terrence terry, theodore theo, theresa teresa tess, thomas tom tommy, timothy tim, valerie val,
    victoria vicky, vincent vince, virginia ginny, vladimir volodya, walter walt, william bill billy will willie,
    zachary zach zack"""


@cache
def lexicon() -> np.ndarray:
    """An open-addressed table whose rows are a word's hash, its roles, and the hash of its formal form."""
    roles: dict[str, int] = {}
    given = " ".join([*(formal for formal, _, _ in name_triplets()), _NICKNAMES.replace(",", "")])
    for role, words in (_ROLES | {GIVEN: given}).items():
        roles |= {word: roles.get(word, 0) | role for word in words.split()}
    formal = {
        word: group.split()[0]
        for group in f"{_SAME_AS}, {_PRONOUNS}, {_NICKNAMES}".split(",")
        for word in group.split()
    }
    listed = list(roles | formal)
    hashes = dict(zip(listed, hash_strings(pa.array(listed)).tolist(), strict=True))
    table = np.zeros((16384, 3), np.int64)
    for word, code in hashes.items():
        row = code % len(table)
        while table[row, 0]:
            row = (row + 1) % len(table)
        table[row] = code, roles.get(word, 0), hashes[formal.get(word, word)]
    return table


@cache
def generic_words() -> np.ndarray:
    """As the `text` of a WORD."""
    return hash_strings(pa.array(_GENERIC.split())).astype(np.int32)


@inline
def find(table: np.ndarray, word: int) -> tuple[int, int]:
    """A word's roles and its formal form."""
    row = word & (len(table) - 1)
    while table[row, 0]:
        if table[row, 0] == word:
            return table[row, 1], table[row, 2]
        row = (row + 1) & (len(table) - 1)
    return 0, word
