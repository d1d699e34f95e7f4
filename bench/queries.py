"""Queries on a creation time, in the shapes that ORMs and BI tools give them.

`{T}` is the time of the table `{orders}`, which the query calls `o`. `{at}` is an instant, `{day}`
its date, `{epoch}` its seconds since 1970, and `{id}` the lowest id of that second.
"""

HOUR = "{T} >= '{at}' AND {T} < timestamptz '{at}' + interval '1 hour'"
DAY = "{T} >= '{day}' AND {T} < date '{day}' + 1"
FROM = "FROM {orders} o"
TOTALS = f"SELECT count(*), sum(total) {FROM} WHERE"
PAGE = f"SELECT o.id, total {FROM}"

# A column's index serves these.
INDEXED = {
    "Django: `created_at__range`, an hour": f"{TOTALS} {HOUR}",
    "Django: `created_at__range`, ten seconds": (
        f"{TOTALS} {{T}} BETWEEN '{{at}}' AND timestamptz '{{at}}' + interval '10 s'"
    ),
    "Django: `order_by('-created_at')[:20]`": f"SELECT {{T}} {FROM} ORDER BY {{T}} DESC LIMIT 20",
    "Django: the same through a view": (
        "SELECT created_at FROM {view} ORDER BY created_at DESC LIMIT 20"
    ),
    "Django: admin list, by time and key": f"{PAGE} ORDER BY {{T}} DESC, o.id DESC LIMIT 100",
    "Django: `Min` and `Max`": f"SELECT min({{T}}), max({{T}}) {FROM}",
    "Django: `created_at__in`": (
        f"{TOTALS} {{T}} IN ('{{at}}', '{{day}} 06:00', '{{day}} 12:00', '{{day}} 18:00')"
    ),
    "Rails: a customer's latest": (
        f"SELECT {{T}} {FROM} WHERE customer = {{customer}} ORDER BY {{T}} DESC LIMIT 20"
    ),
    "Rails: keyset page": (
        f"{PAGE} WHERE ({{T}}, o.id) < ('{{at}}', '{{id}}') ORDER BY {{T}} DESC, o.id DESC LIMIT 20"
    ),
    "Rails: the same through a view": (
        "SELECT id, total FROM {view} WHERE (created_at, id) < ('{at}', '{id}')"
        " ORDER BY created_at DESC, id DESC LIMIT 20"
    ),
    "Rails: `joins`, newest first": (
        f"SELECT o.id, name {FROM} JOIN customers c ON c.id = o.customer"
        " ORDER BY {T} DESC, o.id DESC LIMIT 20"
    ),
    "Rails: `exists?` since": f"SELECT 1 {FROM} WHERE {{T}} > '{{last_hour}}' LIMIT 1",
    "Grafana: `$__timeGroup` over a day": (
        f"SELECT floor(extract(epoch FROM {{T}}) / 300) * 300, avg(total) {FROM}"
        f" WHERE {DAY} GROUP BY 1 ORDER BY 1"
    ),
    "Grafana: raw points of an hour": (
        f"SELECT {{T}}, count(*) {FROM} WHERE {HOUR} GROUP BY 1 ORDER BY 1"
    ),
    "Metabase: count by hour": (
        f"SELECT date_trunc('hour', {{T}}), sum(total) {FROM} WHERE {DAY} GROUP BY 1 ORDER BY 1"
    ),
    "Metabase: moving sum": (
        "SELECT max(s) FROM (SELECT sum(total) OVER (ORDER BY {T} RANGE '5 min' PRECEDING) AS s"
        f" {FROM} WHERE {HOUR}) q"
    ),
    "dbt: incremental model": (f"{TOTALS} {{T}} >= (SELECT max({{T}}) - interval '1 hour' {FROM})"),
    "dbt: as-of join": (
        f"SELECT sum(extract(epoch FROM latest)) FROM marks m, LATERAL (SELECT {{T}} {FROM}"
        " WHERE {T} <= m.at ORDER BY {T} DESC LIMIT 1) l (latest)"
    ),
    "dbt: join on the time": f"SELECT sum(total) {FROM} JOIN marks m ON m.at = {{T}}",
    "dbt: join on a window": (
        f"SELECT sum(total) {FROM} JOIN marks m"
        " ON {T} BETWEEN m.at AND m.at + interval '1 min' WHERE m.n < 3"
    ),
}

# A column must scan for these, though each wants one day.
SCANNED = {
    "Django: `created_at__date`": (
        f"{TOTALS} ({{T}} AT TIME ZONE 'America/Chicago')::date = '{{day}}'"
    ),
    "Django: `TruncDay`": (
        f"{TOTALS} date_trunc('day', {{T}} AT TIME ZONE 'Europe/Berlin') = '{{day}}'"
    ),
    "Rails: `DATE(created_at)`": f"{TOTALS} date({{T}}) = '{{day}}'",
    "Grafana: `$__unixEpochFilter`": (
        f"{TOTALS} extract(epoch FROM {{T}}) BETWEEN {{epoch}} AND {{epoch}} + 86399"
    ),
    "Metabase: a day in the report's zone": (
        f"{TOTALS} date_trunc('day', {{T}}, 'Asia/Kolkata') = '{{day}} 00:00+05:30'"
    ),
    "Metabase: `CAST(… AS date) BETWEEN`": (
        f"{TOTALS} CAST({{T}} AS date) BETWEEN '{{day}}' AND '{{day}}'"
    ),
    "dbt: `dateadd`, expiring on a day": (
        f"{TOTALS} ({{T}} + interval '30 days')::date = date '{{day}}' + 30"
    ),
}

# These compare the planner's support with none, on a table that has no index.
UNINDEXED = {
    "a range": DAY,
    "since `now()`": "{T} >= now() - interval '100 years'",
    "a `tstzrange`": "{T} <@ tstzrange(now() - interval '100 years', now())",
    "two dates": "{T}::date = '{day}' OR {T}::date = date '{day}' + 30",
    "a list": "{T} IN ('{at}', '{day}') OR customer = 0",
    "steps": "date_trunc('day', {T} AT TIME ZONE 'Asia/Tokyo') = '{day}'",
    "a text prefix": "o.id::text LIKE '5a%'",
}
