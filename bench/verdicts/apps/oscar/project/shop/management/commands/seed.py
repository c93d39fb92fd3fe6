import shutil
from decimal import Decimal
from itertools import product
from pathlib import Path

from django.contrib.auth.models import User
from django.core.management import BaseCommand, call_command
from django.db import connection, transaction
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.core.loading import get_model

DATABASE, PRISTINE = Path("shop.sqlite3"), Path("pristine.sqlite3")
PASSWORD_HASH = "md5$Zq3vT8mK1xR5nB7cW2yH9d$a15c19437d0c1c337818dd5bbfc539b1"
KINDS = ["Green", "Black", "White"]
PLACES = ["Harbour", "Orchard", "Meadow", "Valley", "Island", "Garden", "Summit", "River"]


class Command(BaseCommand):
    help = "Creates the database and restores the sample data."

    def handle(self, *args, **options):
        if not PRISTINE.exists():
            call_command("migrate", run_syncdb=True, verbosity=0)
            fill()
            call_command("rebuild_index", interactive=False, verbosity=0)
            connection.close()
            shutil.copy(DATABASE, PRISTINE)
        shutil.copy(PRISTINE, DATABASE)
        Path("media").mkdir(exist_ok=True)
        shutil.copy("oscar/static/oscar/img/image_not_found.jpg", "media")


@transaction.atomic
def fill():
    for name in ("ann", "bo", "manager"):
        rights = {"is_staff": name == "manager", "is_superuser": name == "manager"}
        User.objects.create(username=name, email=f"{name}@example.com", password=PASSWORD_HASH, **rights)
    get_model("address", "Country").objects.create(
        iso_3166_1_a2="GB", printable_name="United Kingdom", name="United Kingdom", is_shipping_country=True
    )
    tea = get_model("catalogue", "ProductClass").objects.create(name="Tea")
    partner = get_model("partner", "Partner").objects.create(name="Warehouse")
    for number, (kind, place) in enumerate(product(KINDS, PLACES), 1):
        item = tea.products.create(title=f"{place} {kind}", upc=f"T{number:03}", description=f"A {kind.lower()} tea.")
        item.categories.add(create_from_breadcrumbs(f"Tea > {kind}"))
        price, stock = Decimal(300 + number * 137 % 900) / 100, number % 8 * 3
        item.stockrecords.create(partner=partner, partner_sku=item.upc, price=price, num_in_stock=stock)
