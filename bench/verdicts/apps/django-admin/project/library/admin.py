from typing import ClassVar

from django.contrib import admin

from .models import Author, Book


@admin.register(Author)
class AuthorAdmin(admin.ModelAdmin):
    search_fields = ("name",)


@admin.register(Book)
class BookAdmin(admin.ModelAdmin):
    list_display = ("title", "author", "genre", "pages")
    list_filter = ("genre",)
    list_per_page = 10
    search_fields = ("title",)
    prepopulated_fields: ClassVar = {"slug": ("title",)}
