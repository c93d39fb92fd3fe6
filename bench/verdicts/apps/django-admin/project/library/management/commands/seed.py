from itertools import product

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.core.management import BaseCommand, call_command

from ...models import GENRES, Author, Book, make_slug

AUTHORS = ["Ashdown", "Birchall", "Crowther", "Dunmore", "Ellery", "Fenwick", "Garrow", "Holloway"]
ADJECTIVES = ["Silent", "Golden"]
NOUNS = ["Harbour", "Orchard", "Lantern", "Meadow", "Bridge", "Compass", "Winter", "Letter", "Island", "Garden", "Road"]
PASSWORD_HASH = "md5$Zq3vT8mK1xR5nB7cW2yH9d$a15c19437d0c1c337818dd5bbfc539b1"


class Command(BaseCommand):
    help = "Creates the database and restores the sample data."

    def handle(self, *args, **options):
        call_command("migrate", run_syncdb=True, verbosity=0)
        staff = {"password": PASSWORD_HASH, "is_staff": True, "is_superuser": True}
        User.objects.update_or_create(username="qa@example.com", defaults=staff)
        for model in (LogEntry, Book, Author):
            model.objects.all().delete()
        Author.objects.bulk_create(Author(n, name) for n, name in enumerate(AUTHORS, 1))
        titles = [" ".join(words) for words in product(ADJECTIVES, NOUNS)]
        Book.objects.bulk_create(
            Book(n, title, make_slug(title), n % 4 + 1, GENRES[n % 3], 100 + n * 137 % 400)
            for n, title in enumerate(titles, 1)
        )
