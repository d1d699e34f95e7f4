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
    ],
    "timestamp": LOCAL[:3] * 2 + LOCAL[3:],
    "date": [
        ("({} {sign} 1)", "date"),
        ("({} {sign} interval '{interval}')", "timestamp"),
        ("({})::timestamp", "timestamp"),
        ("date_trunc('{unit}', {})", "timestamptz"),
        ("extract({field} FROM {})", "number"),
    ],
    "number": [("({})::bigint", "number"), ("floor({})", "number"), ("({})::float8", "number")],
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
    """An expression with `{}` for a `timestamptz`, and its type."""
    expression, sql_type = "{}", "timestamptz"
    for _ in range(rng.choice([1, 1, 2, 2, 3, 4])):
        step, sql_type = rng.choice(STEPS[sql_type])
        expression = step.format(
            expression,
            zone=rng.choice(ZONES),
            unit=rng.choice(UNITS),
            sign=rng.choice("+-"),
            # Only one may be long, or the sum could leave the type's range.
            interval=rng.choice(INTERVALS[: -1 if "3000" in expression else None]),
            field=rng.choice(["epoch", "year"]),
        )
    return expression, sql_type
