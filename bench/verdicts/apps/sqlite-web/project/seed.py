"""Writes the sample database, music.db."""

import sqlite3

SCHEMA = """
CREATE TABLE artists (id INTEGER PRIMARY KEY, name TEXT NOT NULL, biography TEXT);
CREATE TABLE albums (id INTEGER PRIMARY KEY, title TEXT, artist_id INTEGER REFERENCES artists (id), year INTEGER);
CREATE INDEX albums_by_year ON albums (year);
CREATE TABLE tracks (id INTEGER PRIMARY KEY, title TEXT, seconds INTEGER);
CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT, stars INTEGER);
"""
ROWS = {
    "artists": [
        ("Marble Owls", "Formed in a boathouse, they toured the coast for nine years before settling in Bergen."),
        ("Copper Tide", "A duo."),
        ("Velvet Static", "A trio."),
    ],
    "albums": [("Night Ferry", 2, 2011), ("Amber Road", 3, 2019), ("Paper Moons", 1, 2004), ("Driftwood", 2, 2015)],
    "tracks": [(f"Track {n:03}", 120 + n * 37 % 181) for n in range(1, 121)],
    "notes": [(f"Listening note {n:02}", n % 5 + 1) for n in range(1, 21)],
}

with sqlite3.connect("music.db") as db:
    for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        db.execute(f'DROP TABLE "{table}"')
    db.executescript(SCHEMA)
    for table, rows in ROWS.items():
        db.executemany(f"INSERT INTO {table} VALUES (NULL{', ?' * len(rows[0])})", rows)
