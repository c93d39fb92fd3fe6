# The Django admin, behind its login, over a small library catalogue.
python:
  source: django==5.2.20
  requires: [asgiref==3.14.0, sqlparse==0.6.1]
copies:
  source/django: django
omit: ["*.po", "*.mo", gis, postgres]
ignored: [__pycache__, "*.sqlite3", "*.sqlite3-journal"]
environment: {QA_EMAIL: qa@example.com, QA_PASSWORD: shelf-ladder-42}
config:
  setup: python manage.py seed
  server:
    command: python manage.py runserver --noreload 127.0.0.1:$PORT
    reset: python manage.py seed
  login: {url: /admin/login/, email_env: QA_EMAIL, password_env: QA_PASSWORD}
