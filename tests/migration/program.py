"""Runs objectid-migrate as a database's owner."""

import json
import os
import subprocess
import time
from pathlib import Path
from urllib.parse import quote_plus

import bson
from bson import CodecOptions, DatetimeConversion, ObjectId, json_util
from bson.raw_bson import RawBSONDocument

from tools.installation import PROJECT

PROGRAM = Path(os.environ.get("OBJECTID_MIGRATE", PROJECT / "build/debug/objectid-migrate"))
CONNECTIONS = "FROM pg_stat_activity WHERE application_name = 'objectid-migrate'"
CODEC = CodecOptions(datetime_conversion=DatetimeConversion.DATETIME_MS)


def oid(number):
    return ObjectId(f"66{number:022}")


def encode(document):
    return document.raw if isinstance(document, RawBSONDocument) else bson.encode(document)


def raw(*fields):
    """A document of (key, value) pairs, which may repeat. Keys and strings may be any bytes."""
    body = b""
    for key, value in fields:
        key = key if isinstance(key, bytes) else key.encode()
        if type(value) is bytes:
            tag, payload = b"\2", (len(value) + 1).to_bytes(4, "little") + value + b"\0"
        else:
            element = bson.encode({"": value})[4:-1]
            tag, payload = element[:1], element[2:]
        body += tag + key + b"\0" + payload
    return RawBSONDocument((len(body) + 5).to_bytes(4, "little") + body + b"\0")


# Holds back a batch of the table `t` whose column `n` reaches the value in the table `gate`.
GATE = """
    CREATE TABLE gate AS SELECT 10000 AS n;
    CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        WHILE (SELECT max(n) FROM added) >= (TABLE gate) LOOP PERFORM pg_sleep(0.02); END LOOP;
        RETURN NULL;
    END $$;
    CREATE TRIGGER gate AFTER INSERT ON t REFERENCING NEW TABLE AS added EXECUTE FUNCTION gate();"""


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


class Running:
    """A command in the background."""

    def __init__(self, command, environment, log):
        self.log = log
        with log.open("w") as errors:
            options = {"env": environment, "stdout": subprocess.PIPE, "stderr": errors}
            self.process = subprocess.Popen(command, cwd=log.parent, **options)

    def said(self, text):
        found = text in self.log.read_text()
        assert found or self.process.poll() is None, self.log.read_text()
        return found

    def wait(self, status=0):
        """Returns the report."""
        output, _ = self.process.communicate(timeout=300)
        assert self.process.returncode == status, output.decode() + self.log.read_text()
        return json.loads(output)

    def stop(self):
        wait_for(lambda: self.said("Following"))
        self.process.terminate()
        return self.wait()

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Migration:
    """A target database, and a folder to work in. The source is `dump` there, unless it is set."""

    def __init__(self, database, folder):
        self.database, self.folder = database, folder
        self.source = folder / "dump"
        self.environment = database.environment
        self.started = []

    def dump(self, name, documents, *indexes, **options):
        """Writes a collection as mongodump does. An index is its key, or its whole definition."""
        self.source.mkdir(exist_ok=True)
        indexes = [index if "key" in index else {"key": index} for index in indexes]
        indexes = [{"name": "_".join(index["key"])} | index for index in indexes]
        stem = f"{self.source}/{quote_plus(name)}"
        Path(f"{stem}.bson").write_bytes(b"".join(map(encode, documents)))
        metadata = json_util.dumps({"indexes": indexes, "options": options})
        Path(f"{stem}.metadata.json").write_text(metadata)

    def start(self, command, *options):
        source = [] if command == "export" else [self.source]
        log = self.folder / f"{len(self.started)}.log"
        running = Running([PROGRAM, command, *source, "--json", *options], self.environment, log)
        self.started.append(running)
        return running

    def run(self, command="run", *options, status=0):
        return self.start(command, *options).wait(status)

    def error(self, command="run", *options):
        return self.run(command, *options, status=2)["error"]

    def problems(self, command="run", *options):
        return self.run(command, *options, status=1)["problems"]

    def text(self, *arguments):
        """What a person sees: the finished process."""
        options = {"env": self.environment, "cwd": self.folder, "capture_output": True}
        return subprocess.run([PROGRAM, *arguments], text=True, check=False, **options)

    def edit(self, name, old, new):
        path = self.folder / "plan" / name
        assert old in path.read_text(), path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def export(self, name):
        """A collection's documents, by the way back."""
        folder = self.folder / f"export{len(self.started)}"
        self.run("export", folder)
        return bson.decode_all((folder / f"{quote_plus(name)}.bson").read_bytes(), CODEC)

    def sql(self, query, *parameters):
        with self.database.connect() as connection:
            cursor = connection.execute(query, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def value(self, query):
        [(found,)] = self.sql(query)
        return found

    def tables(self):
        query = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
        return {name for (name,) in self.sql(query)}

    def columns(self, table):
        query = """SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
                   WHERE attrelid = quote_ident(%s)::regclass AND attnum > 0 ORDER BY attnum"""
        return dict(self.sql(query, table))

    def foreign_keys(self):
        query = """SELECT conrelid::regclass || ': ' || pg_get_constraintdef(oid)
                   FROM pg_constraint WHERE contype = 'f' AND conparentid = 0"""
        return {definition for (definition,) in self.sql(query)}


def notes(report):
    return "\n".join(f"{note['collection']}: {note['text']}" for note in report["notes"])
