"""Generated arguments: right ones, and near misses."""

import base64
import json
import uuid

FORMS = [
    "_#_",
    "_ObjectId_(_#_)_",
    "_ObjectId_(_'#'_)_",
    '_oBJECTID_(_"#"_)_',
    "_new _ObjectId_(_'#'_)_",
    "_new _ObjectId_(_#_)_",
    "_BSON_::_ObjectId_(_'#'_)_",
    '_"#"_',
    "_'#'_",
    '_{_"$oid"_:_"#"_}_',
    "_{_'$oid'_:_'#'_}_",
    "_{_'$oid'_:_\"#\"_}_",
]
# Among them are characters that are white space, digits or letters only outside ASCII.
NOISE = "0123456789aAfFgHeEiITtZz+-.:=/_'\"(){}$ \t\n\v\x1c\\é\u00a0\u2003\u0130\u0131\u0663"
ODD_VALUES = [None, True, False, 0, 1.5, "", "1", [], ["1"], {}, {"a": 1}, "$ref", ["$ref", "$oid"]]
LIMITS = [2**31, 2**63, 210866803200000, 62135596800000, 253402300800000, 9224318016000000]


def damaged(rng, text):
    """Half the time, with one character added, dropped, replaced or in the other case."""
    if rng.random() < 0.5:
        return text
    place = rng.randrange(len(text) + 1)
    old, new = text[place : place + 1], rng.choice(NOISE)
    return text[:place] + rng.choice([new + old, "", new, old.swapcase()]) + text[place + 1 :]


def hex_id(rng):
    return rng.choice([rng.randbytes(4), bytes(4), b"\xff" * 4]).hex() + rng.randbytes(8).hex()


def id_text(rng):
    digits = rng.choice([str.lower, str.upper])(hex_id(rng))
    space = rng.choice(["", "", " ", "\r\n", "\t\v\f"])
    return damaged(rng, rng.choice(FORMS).replace("_", space).replace("#", digits))


def reference(rng):
    value = id_text(rng) if rng.random() < 0.8 else rng.choice([*ODD_VALUES, int("1" * 24)])
    for _ in range(rng.randrange(3)):
        shapes = [{"$oid": value}, {"$ref": rng.choice(["users", None]), "$id": value}]
        value = rng.choice([*shapes, *shapes, {"$id": value}, {"$oid": value, "a": 1}, [value]])
    return value


def references(rng):
    def element():
        id = hex_id(rng)
        forms = [id, {"$oid": id}, {"$ref": "users", "$id": {"$oid": id}}, None, reference(rng)]
        return rng.choice(forms)

    return [element() for _ in range(rng.randrange(5))] if rng.random() < 0.8 else element()


def time(rng):
    year = rng.choice([1969, 1970, 2038, 2106, rng.randrange(1900, 2200)])
    edges = ["1970-01-01 00:00:00", "1969-12-31 23:59:59", "2106-02-07 06:28:15"]
    second = rng.choice([*edges, "2106-02-07 06:28:16", *[f"{year}-02-07 {year % 24}:30:00"] * 4])
    exact = f"{second}.{rng.choice([0, 1, 500000, 999999]):06}+00"
    return rng.choice([exact] * 20 + ["infinity", "-infinity", "294276-12-31", "4000-01-01 BC"])


def integer(rng):
    size = rng.choice([rng.choice(LIMITS) + rng.randint(-1, 1), rng.getrandbits(rng.randrange(70))])
    return rng.choice([size, -size])


def real(rng):
    if rng.random() < 0.15:
        largest, least = (
            ["1.797693134862315807e308", "1.797693134862315808e308"],
            "2.47032822920623",
        )
        edges = [*largest, f"{least}27e-324", f"{least}28e-324", "0." + "0" * 8200]
        return rng.choice(["NaN", "-nan", "Inf", "-Infinity", "+INFINITY", *edges])
    digits = "0" * rng.randrange(3) + str(rng.getrandbits(rng.choice([0, 8, 50, 113, 120])))
    point = rng.randrange(len(digits) + 1)
    mantissa = digits[:point] + rng.choice([".", ""]) + digits[point:] + "0" * rng.randrange(3)
    power = rng.choice([0, 308, -324, 6144, -6176, 10**11]) + rng.randint(-20, 20)
    return rng.choice(["", "-", "+"]) + mantissa + rng.choice(["", f"e{power}", f"E{power:+}"])


def iso_time(rng):
    number = rng.choice([0, 1, 1900, 1969, 2000, 2024, 9999, rng.randrange(10000)])
    far = rng.choice([-4714, -4713, -1, 0, 10000, 294276, 294277, rng.randrange(-999999, 10**6)])
    year = rng.choice([f"{number:04}"] * 4 + [f"{far:+07}", f"{far:+05}"])
    day = rng.choice(["02-29", "11-24", "12-31", f"{rng.randrange(14):02}-{rng.randrange(33):02}"])
    anytime = f"{rng.randrange(25):02}:{rng.randrange(61):02}:{rng.randrange(61):02}"
    clock = rng.choice(["00:00:00", "23:59:59", "23:59:60", anytime, anytime])
    nines = "9" * rng.choice([3, 10, 32, 33])
    fraction = rng.choice(["", ".5", ".999", f".{nines}", f".{rng.randrange(1000):03}"])
    offset = (
        f"{rng.choice('+-')}{rng.randrange(27):02}{rng.choice([':', ''])}{rng.randrange(61):02}"
    )
    zone = rng.choice(["Z", "Z", "z", "-00:30", offset, offset])
    return f"{year}-{day}{rng.choice('TTTT t')}{clock}{fraction}{zone}"


def wrapper(rng):
    token = uuid.UUID(bytes=rng.randbytes(16))
    tokens = [str(token), str(token).upper(), token.hex, token.urn, f"{{{token}}}"]
    data = damaged(rng, base64.b64encode(rng.randbytes(rng.choice([0, 1, 2, 16, 16, 90]))).decode())
    subtype = rng.choice(["00", "04", "4", "03", "fF", "80", "", "004", "+4", None])
    old_subtype = rng.choice([subtype, rng.choice([0, 4, 4.0, 10, 128, 255, 256, -1, 4.5, 1e30])])
    whole = damaged(rng, str(integer(rng)))
    chosen = rng.choice(
        [
            {"$oid": id_text(rng)},
            *[{"$date": damaged(rng, iso_time(rng))}] * 4,
            {"$date": rng.choice([integer(rng), float(integer(rng)), {"$numberLong": whole}])},
            {rng.choice(["$numberInt", "$numberLong"]): whole},
            *[{rng.choice(["$numberDouble", "$numberDecimal"]): damaged(rng, real(rng))}] * 2,
            {"$uuid": damaged(rng, rng.choice(tokens))},
            {"$binary": {"base64": data, "subType": rng.choice([subtype, old_subtype])}},
            {"$binary": data, "$type": old_subtype},
            rng.choice([{"$undefined": True}, {"$symbol": rng.choice(["", "false", NOISE])}]),
        ]
    )
    if rng.random() < 0.1:
        part = rng.choice([chosen, *(value for value in chosen.values() if type(value) is dict)])
        part[rng.choice([*part, "note", "$type"])] = rng.choice(ODD_VALUES)
    return chosen


def nested_wrapper(rng):
    value = wrapper(rng)
    for _ in range(rng.randrange(3)):
        key, other = rng.choice(["", 'say "x"', "é", "$price"]), rng.choice(ODD_VALUES)
        value = rng.choice([[other, value], {key: value, "other": other}])
    return value


def as_json(make):
    return lambda rng: json.dumps(make(rng))
