"""Writes the sample database."""

import sqlite3
from pathlib import Path

STATIONS = ["Oslo", "Bergen", "Malmö", "Aarhus", "Turku", "Tromsø"]
SCHEMA = """
create table stations (id integer primary key, name text);
create table journeys (
    id integer primary key, station_id integer references stations (id),
    day text, class text, minutes integer, note text
);
create virtual table journeys_fts using fts5 (note, content="journeys");
"""

Path("rail.db").unlink(missing_ok=True)
with sqlite3.connect("rail.db") as database:
    database.executescript(SCHEMA)
    database.executemany("insert into stations values (?, ?)", enumerate(STATIONS, 1))
    for number in range(1, 251):
        note = ["on time", "delayed by snow", 'called "express", yet late', None][number % 4]
        day, seat = f"2024-03-{number % 28 + 1:02}", "first" if number % 5 == 0 else "second"
        row = (number, number % 6 + 1, day, seat, 20 + number * 37 % 400, note)
        database.execute("insert into journeys values (?, ?, ?, ?, ?, ?)", row)
    database.execute("insert into journeys_fts (journeys_fts) values ('rebuild')")
