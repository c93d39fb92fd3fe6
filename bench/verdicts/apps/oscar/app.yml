# Oscar, a Django shop with a dashboard, over a small catalogue. It has a manager and two customers.
python:
  source: django-oscar==4.2.1
  requires:
    [babel==2.19.0, django==5.2.20, django-extra-views==0.16.0, django-haystack==3.4.0,
     django-phonenumber-field==8.5.0, django-tables2==2.7.0, django-treebeard==7.0.3, django-widget-tweaks==1.6.0,
     factory-boy==3.3.3, phonenumbers==9.0.46, pillow==13.0.0, purl==1.6, sorl-thumbnail==12.11.0, whoosh==2.7.4]
copies:
  source/oscar: oscar
omit: ["*.po", "*.mo"]
ignored: [__pycache__, "*.sqlite3", "*.sqlite3-journal", /media, /index]
environment:
  ANN_EMAIL: ann@example.com
  BO_EMAIL: bo@example.com
  MANAGER_EMAIL: manager@example.com
  QA_PASSWORD: shelf-ladder-42
config:
  setup: python manage.py seed
  server:
    command: python manage.py runserver --noreload 127.0.0.1:$PORT
    reset: python manage.py seed
  login:
    url: /accounts/login/
    email_env: ANN_EMAIL
    password_env: QA_PASSWORD
    users:
      bo: {email_env: BO_EMAIL, password_env: QA_PASSWORD}
      manager: {email_env: MANAGER_EMAIL, password_env: QA_PASSWORD}
