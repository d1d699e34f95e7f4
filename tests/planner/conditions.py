"""Random conditions on an id's time, close to where a bound could be off."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

# Zones, and instants at which their clocks jumped.
JUMPS = {
    "UTC": [],
    "America/New_York": ["2023-03-12 07:00", "2023-11-05 06:00"],
    "America/Havana": ["2023-03-12 05:00", "2023-11-05 05:00"],  # Two midnights.
    "America/St_Johns": ["2006-10-29 02:31"],  # From 00:01 back into the day before.
    "America/Sao_Paulo": ["2017-10-15 03:00", "2018-02-18 02:00"],  # No midnight.
    "Pacific/Apia": ["2011-12-30 10:00"],  # No 30 December.
    "Australia/Lord_Howe": ["2023-04-01 15:00"],
    "Africa/Monrovia": ["1972-01-07 00:44:30"],
}
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
LAST_SECOND = 2**32 - 1
LANDMARKS = [0, 946_684_800, 2**31, LAST_SECOND]
STEPS = [0, 60, 1800, 3600, -1800, -3600, 86_400, -86_400]
MICROSECONDS = [0, 0, 0, 0, 1, -1, 500_000, 999_999, -999_999, 1_000_000, -1_000_000]
EXTREMES = ["infinity", "-infinity", "4713-01-01 BC", "1900-01-01", "2200-01-01", "294276-12-30"]
OPERATORS = ["<", "<=", "=", ">=", ">", "<>"]
WRAPPERS = {
    "stable": "CASE WHEN now() IS NOT NULL THEN {} END",
    "subquery": "(SELECT {})",
    "volatile": "CASE WHEN random() < 2 THEN {} END",
}
CONNECTIVES = [
    *["{} AND {}", "{} OR {}"] * 3,
    "{} OR t.n % 7 = 0",
    "{} AND t.n % 2 = 0",
    "NOT {}",
    "NOT {}",
    "{} IS NOT TRUE",
    "{} IS NULL",
    "{} = {}",
    "coalesce({}, true)",
]


def anchors(zone):
    jumps = [int(datetime.fromisoformat(f"{jump}Z").timestamp()) for jump in JUMPS[zone]]
    return jumps * 3 + LANDMARKS


def interesting_seconds():
    """Around each anchor, and around the local midnights next to it."""
    centres = set()
    for zone in JUMPS:
        for anchor in anchors(zone):
            local = (EPOCH + timedelta(seconds=anchor)).astimezone(ZoneInfo(zone))
            midnight = local.replace(hour=0, minute=0, second=0)
            centres |= {int((midnight + timedelta(days)).timestamp()) for days in (0, 1)}
            centres |= {anchor + step for step in STEPS}
    seconds = {centre + step for centre in centres for step in (-1, 0, 1)}
    return sorted(second for second in seconds if 0 <= second <= LAST_SECOND)


class Conditions:
    """The conditions of one query. `arguments` gathers the values of its parameters."""

    def __init__(self, rng, zone):
        self.rng = rng
        self.zone = zone
        self.arguments = []

    def time(self, sql_type):
        rng = self.rng
        if rng.random() < 0.08:
            return rng.choice(EXTREMES + ["5874897-12-31"] * (sql_type == "date"))
        seconds = rng.choice(anchors(self.zone))
        time = EPOCH + timedelta(0, seconds + rng.choice(STEPS), rng.choice(MICROSECONDS))
        if sql_type == "timestamptz":
            return str(time)
        # With the offset from before a jump, this gives local times that never happened.
        before = (EPOCH + timedelta(0, seconds - rng.randrange(2))).astimezone(ZoneInfo(self.zone))
        local = (time + before.utcoffset()).replace(tzinfo=None)
        return str(local.date() if sql_type == "date" else local)

    def literal(self, sql_type):
        rng = self.rng
        if rng.random() < 0.03:
            return f"NULL::{sql_type}"
        if sql_type != "tstzrange":
            return f"{sql_type} '{self.time(sql_type)}'"
        ends = f"{self.literal('timestamptz')}, {self.literal('timestamptz')}"
        lower = rng.choice([f"least({ends})"] * 5 + ["NULL"])
        upper = rng.choice([f"greatest({ends})"] * 5 + ["NULL"])
        return f"tstzrange({lower}, {upper}, '{rng.choice('[(')}{rng.choice(')]')}')"

    def operand(self, sql_type, columns):
        literal = self.literal(sql_type)
        kind = self.rng.choice(["constant"] * 3 + ["parameter"] * 3 + list(WRAPPERS) + ["column"])
        if kind == "parameter":
            self.arguments.append(literal)
            return f"${len(self.arguments)}::{sql_type}"
        if kind == "column" and columns:
            return f"m.a_{sql_type}"
        return WRAPPERS.get(kind, "{}").format(literal)

    def comparison(self, columns):
        rng = self.rng
        subject = "objectid_timestamp(t.id)"
        sql_type = rng.choice(["timestamptz"] * 3 + ["timestamp", "date", "date", "tstzrange"])
        operand = self.operand(sql_type, columns)
        if sql_type == "tstzrange":
            return rng.choice([f"{subject} <@ {operand}", f"{operand} @> {subject}"])
        if rng.random() < (0.6 if sql_type == "date" else 0.05):
            subject += "::date"
        if rng.random() < 0.2:
            between = rng.choice(["BETWEEN", "NOT BETWEEN", "BETWEEN SYMMETRIC"])
            return f"{subject} {between} {operand} AND {self.operand(sql_type, columns)}"
        left, right = rng.sample([subject, operand], 2)
        return f"{left} {rng.choice(OPERATORS)} {right}"

    def condition(self, columns, depth=2):
        """`columns` says whether the table `m` is in scope."""
        if depth == 0 or self.rng.random() < 0.55:
            return self.comparison(columns)
        shape = self.rng.choice(CONNECTIVES)
        parts = [f"({self.condition(columns, depth - 1)})" for _ in range(shape.count("{}"))]
        return shape.format(*parts)
