"""Evaluates both sides of each row of the tables in docs/mongodb.md."""

import re
import subprocess
from datetime import UTC, datetime

import pytest
from bson import ObjectId, json_util

from tools.installation import PROJECT

IDS = [ObjectId(f"{first:02x}7f1f77bcf86cd799439011") for first in range(0x10, 0x100, 0x20)]
ID, OTHER = IDS[2], IDS[5]
VALUES = {"id": ID, "other": OTHER, "hex": str(OTHER), "time": IDS[3].generation_time}
FROM_VALUES = """FROM (VALUES (%(id)s::objectid, %(other)s::objectid, %(hex)s::text, %(time)s))
                 AS given (id, other, hex, time)"""
PARAMETERS = VALUES | {"id": str(ID), "other": str(OTHER)}
NEW_ID = ("new ObjectId()", "objectid_generate()")
EVALUATE = """
    const { ObjectId, EJSON } = require("bson");
    const { id, other, hex, time } = EJSON.parse(process.argv[1]);
    console.log(EJSON.stringify(eval(`(${process.argv[2]})`)));
"""


def table(heading):
    section = (PROJECT / "docs/mongodb.md").read_text().split(f"## {heading}\n")[1].split("\n#")[0]
    found = re.findall(r"^\| `(.+)` \| `(.+)` \|$", section, re.MULTILINE)
    assert len(found) == section.count("\n|") - 2 > 0
    return found


@pytest.fixture
def javascript(node_example):
    def evaluate(expression):
        command = ["node", "--input-type=commonjs", "--eval", EVALUATE]
        command += [json_util.dumps(VALUES), expression]
        printed = subprocess.check_output(command, cwd=node_example)
        return json_util.loads(printed, json_options=json_util.JSONOptions(tz_aware=True))

    return evaluate


def sql(db, expression):
    """The expression's value, with an id or its Extended JSON as an ObjectId."""
    query = f"SELECT {expression}, pg_typeof({expression})::text {FROM_VALUES}"
    [(value, type_name)] = db.execute(query, PARAMETERS)
    if type_name == "jsonb":
        return json_util.object_hook(value)
    return ObjectId(value) if value and type_name == "objectid" else value


@pytest.mark.parametrize(("theirs", "ours"), table("Methods"))
def test_method(db, javascript, theirs, ours):
    started = datetime.now(UTC).replace(microsecond=0)
    expected, found = javascript(theirs), sql(db, ours)
    if (theirs, ours) == NEW_ID:
        assert started <= expected.generation_time <= found.generation_time <= datetime.now(UTC)
    else:
        assert found == expected


@pytest.mark.parametrize(("theirs", "ours"), table("Filters"))
def test_filter(db, mongo, javascript, theirs, ours):
    db.execute("CREATE TABLE orders (_id objectid PRIMARY KEY, products objectid[])")
    for count, id in enumerate(IDS):
        products = IDS[count : 2 * count + 2]
        mongo.orders.insert_one({"_id": id, "products": products})
        db.execute("INSERT INTO orders VALUES (%s, %s)", [str(id), list(map(str, products))])

    expected = [(str(order["_id"]),) for order in mongo.orders.find(javascript(theirs)).sort("_id")]
    assert 0 < len(expected) < len(IDS)
    query = f"SELECT _id {FROM_VALUES}, orders WHERE {ours} ORDER BY _id"
    assert db.execute(query, PARAMETERS).fetchall() == expected


@pytest.mark.parametrize(("theirs", "ours"), table("Aggregation"))
def test_aggregation(db, mongo, javascript, theirs, ours):
    [expected] = mongo.aggregate([{"$documents": [{}]}, {"$set": {"value": javascript(theirs)}}])
    assert sql(db, ours) == expected["value"]
