# Flask and jQuery.
python:
  source: sqlite-web==0.8.2
  requires: [flask==3.1.3, peewee==4.5.4, pygments==2.21.1]
copies:
  source/sqlite_web: sqlite_web
ignored: [__pycache__, "*.db", "*.db-journal"]
config:
  setup: python seed.py
  server:
    command: python -m sqlite_web.sqlite_web --no-browser --port $PORT music.db
    reset: python seed.py
