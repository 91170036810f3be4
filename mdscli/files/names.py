"""What the names in a header say about their columns."""

import re
import unicodedata

_ENDS = """source target, src dst, src dest, src tgt, src trg, source destination, source dest, source sink,
    from to, origin destination, origin dest, orig dest, start end, begin end, tail head, parent child,
    sender receiver, sender recipient, ego alter, follower followee, citing cited, query subject,
    query reference, query target, bait prey, user item, row col, row column, left right, first second,
    desde hasta, origen destino, origem destino, de para, von nach, quelle ziel, start ziel, source cible,
    origine destination, origine destinazione, depart arrivee, van naar"""
END_PAIRS = [tuple(pair.split()) for pair in _ENDS.split(",")]
LETTER_PAIRS = [("u", "v"), ("v", "w"), ("i", "j"), ("s", "t"), ("a", "b"), ("n", "m")]
_FILLERS = {"id", "ids", "node", "vertex", "name", "label", "index", "idx", "city", "station", "airport"}
_LENGTH = re.compile(
    r"\b(length|len|dist(s|an\w*|k?m)?|dissimilarit\w*|cost[seo]?|km|kilomet\w*|m|met(er|re)s?|mi|miles?|"
    r"d|lange|laenge|longueur|lunghezza|entfernung|abstand|afstand|kosten|cout)\b"
)
_IDS = re.compile(r"(\w+ )?(id|name|label)s?|node|vertex|index|item|point|sample|key|(unnamed )?0|")
_NAMELESS = re.compile(r"(V|X|Var|Column ?)\d+|\d*")  # as R, MATLAB, Excel and pandas fill in
_XY_FORMS = ["{}", "pos {}", "position {}", "coord {}", "{} pos", "{} position", "{} coord", "{} coordinate"]
_UNIT = re.compile(r"(?<=\w) ?[(\[][^(\[]*[)\]]$")
_AXES = re.compile(r"(x|dim|dimension|axis|pc|pco|pcoa|n?mds|umap|t ?sne|coord|component|d) ?(\d+)")


def words(name: str) -> str:
    """`From node_ID2` as `from node id 2`."""
    name = unicodedata.normalize("NFKD", name[:100]).encode("ascii", "ignore").decode()
    return " ".join(re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def end_columns(names: list[str]) -> list[int] | None:
    """The columns that are named as an edge's two ends."""
    cores = [" ".join(word for word in words(name).split() if word not in _FILLERS) for name in names[:50]]
    for pair in END_PAIRS:
        grid_cells = pair[0] == "row" and cores[:1] != ["row"]
        if pair[0] in cores and pair[1] in cores and not grid_cells:
            return [cores.index(pair[0]), cores.index(pair[1])]
    return None


def are_numbered_ends(names: list[str]) -> bool:
    """Whether the first two are like `gene1,gene2` or `City A,City B`."""
    one, other = (words(name).split() for name in [*names, ""][:2])
    return one[:-1] == other[:-1] != [] and (one[-1], other[-1]) in [("1", "2"), ("a", "b"), ("i", "j")]


def could_name_ends(first: str, second: str) -> bool:
    """Names like `u,v` or `gene1,gene2`, which vertices have too."""
    return are_numbered_ends([first, second]) or (first.lower(), second.lower()) in LETTER_PAIRS


def are_nameless(names: list[str]) -> bool:
    return all(map(_NAMELESS.fullmatch, names))


def is_length(name: str) -> bool:
    return bool(_LENGTH.search(words(name)))


def is_weight(name: str) -> bool:
    return words(name) in ("weight", "weights", "value")


def id_column(names: list[str]) -> int | None:
    plain = [words(name) if name.isascii() else name for name in names[:50]]
    if "id" in plain:
        return plain.index("id")
    found = [index for index, name in enumerate(plain) if name.strip("0") and _IDS.fullmatch(name)]
    return found[0] if found else 0 if plain[0] in ("", "unnamed 0") else None


def coordinate_columns(names: list[str]) -> list[int] | None:
    """The columns named as axes: `x,y,z`, `pos_x,pos_y`, `x1,x2,...` or `lon,lat`."""
    plain = [words(_UNIT.sub("", name[:100])) for name in names]
    if plain == ["id", "x"]:
        return [1]
    for form in _XY_FORMS:
        axes = [form.format(axis) for axis in "xyz"]
        if axes[0] in plain and axes[1] in plain:
            return [plain.index(axis) for axis in axes if axis in plain]
    counted = [
        (axis[1], int(axis[2]), at) for at, name in enumerate(plain) if (axis := _AXES.fullmatch(name))
    ]
    series = sorted(each for each in counted if each[0] == counted[0][0])
    if series and series[0][1] <= 1 and series[-1][1] - series[0][1] == len(series) - 1:
        return [at for _, _, at in series]
    east = [at for at, name in enumerate(plain) if name in ("lon", "lng", "long", "longitude")]
    north = [at for at, name in enumerate(plain) if name in ("lat", "latitude")]
    return [east[0], north[0]] if east and north else None


def is_header(names: list[str]) -> bool:
    return bool(end_columns(names) or coordinate_columns(names[:50]))
