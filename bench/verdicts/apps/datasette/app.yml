# Datasette, an ASGI app that explores and exports a database, over a small table of rail journeys.
python:
  source: datasette==0.65.7
  requires:
    [aiofiles==25.1.0, asgi-csrf==0.11, asgiref==3.14.0, click==8.5.1, click-default-group==1.2.4, flexcache==0.3,
     flexparser==0.4, httpx==0.29.0, hupper==1.12.1, itsdangerous==2.2.0, janus==2.1.1, jinja2==3.1.6,
     mergedeep==1.3.4, platformdirs==4.16.0, pluggy==1.7.0, pyyaml==6.0.5, setuptools==84.2.1, uvicorn==0.58.0]
copies:
  source/datasette: datasette
ignored: [__pycache__, "*.db", "*.db-journal"]
config:
  setup: python seed.py
  server:
    command: python -m datasette serve rail.db --port $PORT
