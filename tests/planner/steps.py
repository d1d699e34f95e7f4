"""Random chains of the functions that queries wrap around a time."""

from tools.installation import PG_CONFIG, major_version

MAJOR = major_version(PG_CONFIG)
ZONE = "<zone>"
"""Stands for the zone whose clock changes the query is about."""

ZONES = [*[ZONE] * 8, "'Asia/Kolkata'", "'EST'", "'MSK'", "'UTC+3'", "'<+100>-100'"]
UNITS = ["second", "minute", "hour", "hour", "day", "day", "day", "week", "month", "months"]
UNITS += ["quarter", "year", "decade", "century", "millennium", "milliseconds", "us"]
INTERVALS = ["0", "1 hour", "0.5 s", "1 day", "1 day", "7 days", "1 month", "1 month", "1 year"]
INTERVALS += ["1 month -1 day 30 min", "-13 months 2 days", "400 years", "3000 years"]
STRIDES = ["1 us", "0.7 s", "1 s", "15 min", "1 hour", "1 day", "25 hours", "7 days", "40000 days"]
ORIGINS = ["2000-01-03", "1970-01-01 00:00:00.5", "2023-11-05 06:00", "2200-01-01", "0001-01-01"]
FACTORS = ["1000", "1000", "1e6", "0.001", "60", "86400", "-1", "-2.5", "3", "0.1::float8"]

ANY_TIME = [
    ("date_bin('{stride}', {}, '{origin}')", None),
    ("(({}) + interval '{fraction} s')::{type}({digits})", None),
    ("({} - {type} '{origin}')", "interval"),
    ("({type} '{origin}' - {})", "interval"),
]
LOCAL = [
    ("date_trunc('{unit}', {})", "timestamp"),
    ("({})::date", "date"),
    ("({} {sign} interval '{interval}')", "timestamp"),
    ("({} AT TIME ZONE {zone})", "timestamptz"),
    ("({} AT TIME ZONE interval '-03:30')", "timestamptz"),
    ("({})::timestamptz", "timestamptz"),
    ("extract({field} FROM {})", "number"),
    ("date_part('{field}', {})", "number"),
]
# For each type, what can be done to it, and the type of the result.
STEPS = {
    "timestamptz": [
        *[("({} AT TIME ZONE {zone})", "timestamp")] * 3,
        ("({} AT TIME ZONE interval '05:30')", "timestamp"),
        ("({})::timestamp", "timestamp"),
        ("({})::date", "date"),
        *[("date_trunc('{unit}', {})", "timestamptz")] * 2,
        ("date_trunc('{unit}', {}, {zone})", "timestamptz"),
        *[("({} {sign} interval '{interval}')", "timestamptz")] * 2,
        ("extract({field} FROM {})", "number"),
        ("date_part('{field}', {})", "number"),
        *[("extract(epoch FROM {})", "number")] * 2,
        *ANY_TIME,
    ],
    "timestamp": LOCAL[:3] * 2 + LOCAL[3:] + ANY_TIME,
    "interval": [("extract(epoch FROM {})", "number"), ("date_part('epoch', {})", "number")],
    "date": [
        ("({} {sign} 1)", "date"),
        # An `integer` would overflow with some of the factors.
        ("({} - date '{origin}')::bigint", "number"),
        ("(date '{origin}' - {})::bigint", "number"),
        ("({} {sign} interval '{interval}')", "timestamp"),
        ("({})::timestamp", "timestamp"),
        ("date_trunc('{unit}', {})", "timestamptz"),
        ("extract({field} FROM {})", "number"),
    ],
    "number": [
        *[("({} * {factor})", "number"), ("({} / {factor})", "number")] * 2,
        ("({factor} * {})", "number"),
        *[(f"{name}({{}})", "number") for name in ["floor", "ceil", "round", "trunc"]],
        *[(f"{name}(({{}})::numeric, {{digits}} - 3)", "number") for name in ["round", "trunc"]],
        *[(f"({{}})::{name}", "number") for name in ["float8", "numeric", "numeric(60, {digits})"]],
        ("({})::bigint", "number"),
        ("(({})::bigint / 7)", "number"),
    ],
}
if MAJOR >= 16:
    STEPS["timestamptz"] += [
        ("date_add({}, '{interval}', {zone})", "timestamptz"),
        ("date_subtract({}, '{interval}', {zone})", "timestamptz"),
    ]
if MAJOR >= 17:
    STEPS["timestamptz"] += [("({} AT LOCAL)", "timestamp")]
    STEPS["timestamp"] += [("({} AT LOCAL)", "timestamptz")]


def random_steps(rng):
    """An expression with `{}` for a `timestamptz`, and its type. It overflows for no id."""
    expression, sql_type = "{}", "timestamptz"
    for _ in range(rng.choice([1, 1, 2, 2, 3, 4, 5])):
        step, result = rng.choice(STEPS[sql_type])
        # Only one interval may be long, and only one factor above 1.
        is_scaled = any(f"{factor}" in expression for factor in [" * ", " / 0."])
        expression = step.format(
            expression,
            type=sql_type,
            zone=rng.choice(ZONES),
            unit=rng.choice(UNITS),
            sign=rng.choice("+-"),
            interval=rng.choice(INTERVALS[: -1 if "3000" in expression else None]),
            field=rng.choice(["epoch", "year"]),
            stride=rng.choice(STRIDES),
            origin=rng.choice(ORIGINS),
            fraction=rng.choice([0, 0.5, 0.4995, 0.999999, -0.05]),
            digits=rng.randrange(7),
            factor=rng.choice(["-1", "1.0"] if is_scaled else FACTORS),
        )
        sql_type = result or sql_type
    return expression, sql_type
