"""Random conditions on an id's time or text, close to where a bound could be off."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from tests.planner.steps import ZONE, random_steps

T = "objectid_timestamp(t.id)"
TIME_TYPES = ["timestamptz", "timestamp", "date"]
TIME_SHIFTS = ["0"] * 6 + ["1 us", "-1 us", "1 s", "-1 s", "30 min", "-1 day"]
NUMBER_SHIFTS = ["0"] * 4 + ["1", "-1", "0.5", "-0.5", "1e-30", "-1e-30"]
NUMBER_EXTREMES = ["NaN", "Infinity", "-Infinity", "1e30", "-1e30", "0", "-1"]
# Zones, and instants at which their clocks jumped.
JUMPS = {
    "UTC": ["2024-01-31 00:00", "2024-02-29 00:00", "2023-03-31 00:00"],  # Only month ends.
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
    "{} AND t.id IS NOT NULL",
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
    """The conditions of one query. `arguments` gathers its parameters' values and types."""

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
        if columns and self.rng.random() < 0.4:
            return f"m.a_{sql_type}"
        return self.given(self.literal(sql_type), sql_type)

    def comparison(self, columns):
        kinds = [self.bare] * 4 + [self.stepped] * 4 + [self.listed, self.row, self.text, self.text]
        if self.rng.random() < 0.02:
            return f"{T} IS {self.rng.choice(['NULL', 'NOT NULL'])}"
        return self.rng.choice([*kinds, self.on_the_id])(columns)

    def on_the_id(self, _columns):
        """It needs no bound, but may follow from one."""
        id = self.given(f"objectid '{self.id_literal(self.near_an_id())}'", "objectid")
        return self.rng.choice(
            [f"t.id {self.rng.choice(OPERATORS)} {id}"] * 5 + ["t.id IS NOT NULL"]
        )

    def given(self, value, sql_type):
        """A value as a constant, a parameter, or an expression that the planner cannot compute."""
        kind = self.rng.choice(["constant"] * 3 + ["parameter"] * 3 + list(WRAPPERS))
        if kind == "parameter":
            self.arguments.append((value, sql_type))
            return f"${len(self.arguments)}::{sql_type}"
        return WRAPPERS.get(kind, "{}").format(value)

    def near_an_id(self):
        seconds = self.rng.choice(anchors(self.zone)) + self.rng.choice(STEPS)
        return min(max(seconds + self.rng.choice([-1, 0, 0, 1]), 0), LAST_SECOND)

    def stepped(self, columns):
        """The operand is what the same steps make of a time near an id's, or a little off that."""
        rng = self.rng
        steps, sql_type = random_steps(rng)
        subject = steps.replace(
            ZONE, self.given(f"text '{self.zone}'", "text") if ZONE in steps else ""
        )
        steps = steps.replace(ZONE, f"'{self.zone}'")

        def operand():
            if columns and rng.random() < 0.3:
                near = "CASE WHEN m.a_timestamptz BETWEEN '1900-01-01' AND '2200-01-01'"
                return steps.format(f"{near} THEN m.a_timestamptz END")
            value = f"({steps.format(f'to_timestamp({self.near_an_id()})')})"
            if sql_type == "number":
                cast = rng.choice(["numeric", "numeric", "float8", "float4", "bigint"])
                if rng.random() < 0.06 and cast != "bigint":
                    return self.given(f"{cast} '{rng.choice(NUMBER_EXTREMES)}'", cast)
                return self.given(f"({value} + {rng.choice(NUMBER_SHIFTS)})::{cast}", cast)
            if sql_type == "interval":
                return self.given(f"({value} + interval '{rng.choice(TIME_SHIFTS)}')", sql_type)
            cast = rng.choice([sql_type] * 3 + TIME_TYPES)
            if rng.random() < 0.1:
                return self.given(self.literal(cast), cast)
            return self.given(f"({value} + interval '{rng.choice(TIME_SHIFTS)}')::{cast}", cast)

        subject = subject.format(T)
        form = rng.random()
        if form < 0.15:
            return f"{subject} BETWEEN {operand()} AND {operand()}"
        if form < 0.25:
            return f"{subject} IN ({operand()}, {operand()})"
        left, right = rng.sample([subject, operand()], 2)
        return f"{left} {rng.choice([*OPERATORS, '='])} {right}"

    def listed(self, _columns):
        rng = self.rng
        sql_type = rng.choice(["timestamptz"] * 3 + TIME_TYPES)
        items = [self.literal(sql_type) for _ in range(rng.choice([0, 1, 2, 3, 5, 40]))]
        array = self.given(f"ARRAY[{', '.join(items)}]::{sql_type}[]", f"{sql_type}[]")
        test = rng.choice(["= ANY"] * 6 + ["<> ALL", "< ANY", "= ALL"])
        return f"{T} {test} (({array})::{sql_type}[])"

    def id_literal(self, seconds):
        return f"{seconds:08x}{self.rng.choice(['0' * 16, 'f' * 16, '8' * 16])}"

    def row(self, columns):
        rng, seconds = self.rng, self.near_an_id()
        time = self.given(f"to_timestamp({seconds + rng.choice([0, 0, 0, 0.5])})", "timestamptz")
        if rng.random() < 0.3:
            time = self.operand(rng.choice(TIME_TYPES), columns)
        near = rng.choice([seconds] * 3 + [self.near_an_id()])
        id = rng.choice([f"objectid '{self.id_literal(near)}'"] * 9 + ["NULL::objectid"])
        own, other = rng.choice([("t.id", self.given(id, "objectid"))] * 3 + [("t.n", "200")])
        rows = [f"({T}, {own})", f"({time}, {other})"]
        if rng.random() < 0.2:
            rows = [f"(t.n, {T})", f"({rng.choice([0, 2, 200, 9999])}, {time})"]
        left, right = rng.sample(rows, 2)
        return f"{left} {rng.choice(OPERATORS)} {right}"

    def text(self, columns):
        rng = self.rng

        def spelling():
            hex = self.id_literal(self.near_an_id())
            return rng.choice(
                [hex, hex.upper()] * 3 + [f" {hex}", hex[:23], f'ObjectId("{hex}")', ""]
            )

        subject, form = rng.choice(["t.id::text"] * 3 + ["t.id::varchar"]), rng.random()
        if form < 0.3:
            value = "m.a_text" if columns else self.given(f"text '{spelling()}'", "text")
            return f" {rng.choice(['='] * 5 + ['<>', '<'])} ".join(rng.sample([subject, value], 2))
        if form < 0.55:
            items = ", ".join([*(f"'{spelling()}'" for _ in range(3)), "NULL"])
            return f"{subject} = ANY (({self.given(f'ARRAY[{items}]', 'text[]')})::text[])"
        pattern = spelling()[: rng.choice([1, 3, 5, 7, 8, 9, 24])] + rng.choice(
            ["%", "%", "%f", "_%", ""]
        )
        like = rng.choice(["LIKE", "LIKE", "ILIKE", "ILIKE", "NOT LIKE", "NOT ILIKE"])
        return f"{rng.choice([subject, 't.id'])} {like} '{pattern}'"

    def bare(self, columns):
        rng = self.rng
        subject = T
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
