"""What the names in a header say about their columns."""

import re
import unicodedata
from collections import defaultdict

JUDGED_COLUMNS = 50  # ids and ends are sought among so many first columns
MAX_NAME = 100  # characters; the rest of a name says nothing

_ENDS = """source target, src dst, src dest, src tgt, src trg, source destination, source dest, source sink,
    from to, origin destination, origin dest, orig dest, start end, begin end, tail head, parent child,
    sender receiver, sender recipient, ego alter, follower followee, citing cited, query subject,
    query reference, query target, bait prey, user item, row col, row column, left right, first second,
    desde hasta, origen destino, origem destino, de para, von nach, quelle ziel, start ziel, source cible,
    origine destination, origine destinazione, depart arrivee, van naar"""
END_PAIRS = [tuple(pair.split()) for pair in _ENDS.split(",")]
_LETTER_PAIRS = [("u", "v"), ("v", "w"), ("i", "j"), ("s", "t"), ("a", "b"), ("n", "m")]
_NEXT_ENDING = {"0": "1", "1": "2", "2": "3", "a": "b", "b": "c", "i": "j"}
_FILLERS = {"id", "ids", "node", "vertex", "name", "label", "index", "idx", "city", "station", "airport"}

_LENGTH = (
    r"length|len|dist(s|an\w*|k?m)?|dissimilarit\w*|cost[seo]?|lange|laenge|longueur|lunghezza|entfernung"
    r"|abstand|afstand|kosten|cout"
)
_SIMILARITY = (
    r"\w*scores?|sim|similar\w*|affinit\w*|identity|[pf]ident|ani|cor|corr|correlation|cosine|overlap|shared"
    r"|kinship|inverse|inv|reciprocal"
)
_AMOUNT = r"strengths?|confidence|prob|probability|counts?|freq|frequency|co ?occurrences?|rating"
_UNIT = r"km|kilomet\w*|met(er|re)s?|miles?"
_ABBREVIATION = r"d|m|mi"
_CODE_ENDINGS = {"id", "code", "centre", "center", "type", "class", "category", "group", "unit", "name"}
_SPREAD_ENDINGS = {"sd", "se", "std", "error", "var", "variance"}
_IDS = (
    r"(\w+ )*(id|name|label)s?|unnamed 0|iid|(node|vertex|index|item|point|key|sample|site|plot|subject"
    r"|station|quadrat|releve|transect|person|participant|respondent|patient|individual|specimen|taxon"
    r"|otu|feature|gene)( ?(id|no|nr|num|number|code))?"
)
_GROUPS = (
    r"class|cluster|group|category|batch|block|replicate|rep|treatment|fid|pat|mat|phenotype"
    r"|(\w+ )?code|zip|zipcode|postcode|fips|chr|chromosome"
)
_CIRCUMSTANCES = (
    r"(year|month|week|day|date|time|lat|latitude|lon|long|longitude|easting|northing|elevation|altitude"
    r"|depth|p ?h|temp|temperature|salinity|moisture|sex|age|length|total|sum)"
    r"( \w{1,3})?"  # a short word may follow, such as a unit
)
_XY_FORMS = ["{}", "pos {}", "position {}", "coord {}", "{} pos", "{} position", "{} coord", "{} coordinate"]
_AXES = r"x|dim|dimension|axis|pc|pco|pcoa|n?mds|umap|t ?sne|coord|component|d"


def words(name: str) -> str:
    """Return a name as small words between spaces: `From node_ID2` as `from node id 2`."""
    name = unicodedata.normalize("NFKD", name[:MAX_NAME]).encode("ascii", "ignore").decode()
    return " ".join(re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _core(name: str) -> str:
    return " ".join(word for word in words(name).split() if word not in _FILLERS)


def end_columns(names: list[str]) -> tuple[int, int] | None:
    """Return the columns that are named as an edge's two ends, such as `source,target`."""
    cores = list(map(_core, names[:JUDGED_COLUMNS]))
    for first, second in END_PAIRS:
        are_grid_cells = first == "row" and cores[:1] != ["row"]
        if first in cores and second in cores and not are_grid_cells:
            return cores.index(first), cores.index(second)
    return None


def numbered_pairs(names: list[str]) -> list[tuple[int, int]]:
    """Return the columns like `gene1,gene2` or `City A,City B`, where there is no third of their kind."""
    position_of = {tuple(words(name).split()): place for place, name in enumerate(names[:JUDGED_COLUMNS])}
    pairs = []
    for parts, first in position_of.items():
        if len(parts) < 2 or parts[-1] not in ("0", "1", "a", "i"):
            continue
        *stem, ending = parts
        second = position_of.get((*stem, _NEXT_ENDING[ending]))
        has_third = (*stem, _NEXT_ENDING.get(_NEXT_ENDING[ending], "")) in position_of
        if second is not None and not has_third and (ending == "0" or (*stem, "0") not in position_of):
            pairs.append((first, second))
    return pairs


def paired_columns(names: list[str]) -> list[tuple[int, int]]:
    """Return the columns with names like `u,v` or `gene1,gene2`, which vertices may have too."""
    lowered = [name.lower() for name in names[:JUDGED_COLUMNS]]
    letters = [
        (place, place + 1)
        for place in range(len(lowered) - 1)
        if tuple(lowered[place : place + 2]) in _LETTER_PAIRS
        and lowered[place : place + 3] != ["a", "b", "c"]
    ]
    return numbered_pairs(names) + letters[:1]


def series(names: list[str], fewest: int = 3) -> list[int]:
    """Return the columns that are numbered alike, such as `Otu1,Otu2,Otu3`, if just one series occurs."""
    by_stem = defaultdict(list)
    for place, name in enumerate(names):
        stem = name.rstrip("0123456789")
        if stem and stem != name:
            by_stem[stem].append(place)
    found = [places for places in by_stem.values() if len(places) >= fewest]
    return found[0] if len(found) == 1 else []


def numbers_all_but_first(names: list[str]) -> bool:
    """Tell whether names run like `pupil,friend1,friend2`."""
    return len(names) > 2 and series(names, fewest=2) == list(range(1, len(names)))


def are_nameless(names: list[str]) -> bool:
    """Tell whether there are no names but those that R, MATLAB, Excel, Polars or pandas fill in."""
    return all(re.fullmatch(r"(V|X|Var|[Cc]olumn[ _]?)\d+|\d*", name) for name in names)


def length_evidence(name: str) -> int:
    """Return how clearly a name means a length: 3 for `distance`, 2 for `km`, 1 for `m`, and else 0."""
    parts = words(name).split()
    if not parts or parts[-1] in _CODE_ENDINGS | _SPREAD_ENDINGS:
        return 0
    if any(re.fullmatch(_LENGTH, part) for part in parts):
        is_distance = re.match("dis", parts[-1]) and not re.match("inv|recip", parts[0])  # `cosine distance`
        return 3 if is_distance or not is_similarity(name) else 0
    if is_similarity(name):
        return 0
    if any(re.fullmatch(_UNIT, part) for part in parts):
        return 2
    return 1 if re.fullmatch(_ABBREVIATION, parts[-1]) else 0


def is_length(name: str) -> bool:
    return length_evidence(name) > 0


def could_be_a_size(name: str) -> bool:
    """Tell whether a length could be that of something else than the edge, such as an alignment or a text."""
    return not {"length", "len"}.isdisjoint(words(name).split())


def is_similarity(name: str) -> bool:
    return bool(re.search(rf"\b({_SIMILARITY})\b", words(name)))


def is_score(name: str) -> bool:
    """Tell whether a name says that larger values mean closer ties."""
    is_amount = re.search(rf"\b({_AMOUNT})\b", words(name))
    return bool(is_amount or is_similarity(name)) and not is_length(name)


def is_measurement(name: str) -> bool:
    """Tell whether numbers under this name would be measurements, and no vertices."""
    is_quantity = length_evidence(name) > 1 or is_weight(name) or is_score(name) or is_circumstance(name)
    return is_quantity and not is_id(name)


def are_two_sides(first: str, second: str) -> bool:
    """Tell whether an edge's ends are named as things of two kinds, each of which has its own numbers."""
    return _core(first) in ("user", "customer") and _core(second) in ("item", "movie", "product", "book")


def is_weight(name: str) -> bool:
    return words(name) in ("weight", "weights", "value")


def is_id(name: str) -> bool:
    """Tell whether a name is one that a column of ids would have, such as `name`, `site` or `sample_id`."""
    return bool(re.fullmatch(_IDS, words(name)))


def is_group(name: str) -> bool:
    """Tell whether whole numbers under this name would be the codes of groups, and no measurements."""
    return bool(re.fullmatch(_GROUPS, words(name)))


def is_circumstance(name: str) -> bool:
    """Tell whether a name says when, where or in what conditions a sample was taken."""
    return bool(re.fullmatch(_CIRCUMSTANCES, words(name)))


def could_be_bounds(name: str) -> bool:
    """Tell whether the name of an edge's first end could as well be that of a measurement."""
    return words(name) in ("start", "begin", "left", "first", "tail")


def is_count(name: str) -> bool:
    return not {"n", "num", "number", "count"}.isdisjoint(words(name).split())


def id_column(names: list[str]) -> int | None:
    """Return the column that is most clearly named as ids, or else a first column with no name."""
    judged = names[:JUDGED_COLUMNS]
    exact = [place for place, name in enumerate(judged) if words(name) == "id"]
    alike = [place for place, name in enumerate(judged) if is_id(name)]
    return next(iter(exact + alike), 0 if judged[:1] == [""] else None)


def coordinate_columns(names: list[str]) -> list[int] | None:
    """Return the columns that are named as axes: `x,y,z`, `pos_x,pos_y`, `x1,x2,...` or `lon,lat`."""
    plain = [words(re.sub(r"(?<=\w) ?[(\[][^(\[]*[)\]]$", "", name[:MAX_NAME])) for name in names]  # no unit
    if plain == ["id", "x"]:
        return [1]
    for form in _XY_FORMS:
        axes = [form.format(axis) for axis in "xyz"]
        if axes[0] in plain and axes[1] in plain:
            return [plain.index(axis) for axis in axes if axis in plain]
    matches = {place: re.fullmatch(rf"({_AXES}) ?(\d+)", name) for place, name in enumerate(plain)}
    counted = [(match[1], int(match[2]), place) for place, match in matches.items() if match]
    numbered = sorted((number, place) for stem, number, place in counted if stem == counted[0][0])
    if numbered and numbered[0][0] <= 1 and numbered[-1][0] - numbered[0][0] == len(numbered) - 1:
        return [place for _, place in numbered]
    east = [place for place, name in enumerate(plain) if name in ("lon", "lng", "long", "longitude")]
    north = [place for place, name in enumerate(plain) if name in ("lat", "latitude")]
    return [east[0], north[0]] if east and north else None


def is_header(names: list[str]) -> bool:
    """Tell whether a row names the ends of edges, or axes."""
    return bool(end_columns(names) or coordinate_columns(names[:JUDGED_COLUMNS]))
