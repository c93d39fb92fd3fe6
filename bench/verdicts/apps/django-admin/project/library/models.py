from django.db import models
from django.utils.text import Truncator, slugify

GENRES = ["Mystery", "Poetry", "Travel"]


def make_slug(title):
    return slugify(title)[:50]


def make_blurb(text, words):
    return Truncator(text).words(words, truncate="...")


class Author(models.Model):
    name = models.CharField(max_length=80)

    def __str__(self):
        return self.name


class Book(models.Model):
    title = models.CharField(max_length=80)
    slug = models.SlugField(blank=True)
    author = models.ForeignKey(Author, null=True, blank=True, on_delete=models.SET_NULL)
    genre = models.CharField(max_length=20, choices=[(genre, genre) for genre in GENRES], default="Mystery")
    pages = models.PositiveIntegerField(default=100)

    def __str__(self):
        return self.title
