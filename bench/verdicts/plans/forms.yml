app: django-admin
set: small
title: Polish the admin's forms for books and authors
description: Goes over adding, editing and deleting, and adds a blurb helper. `python manage.py seed` loads sample data.
change: {file: library/admin.py, find: '    search_fields = ("name",)', replace: "    search_fields = (\"name\",)\n    ordering = (\"name\",)"}
new_files: [library/tests/test_blurbs.py]
items:
  error_note:
    exact: On `/admin/library/author/add/`, click the "Save" button and verify "Please correct the error below" appears
    bug: {file: django/contrib/admin/templates/admin/change_form.html, find: '<p class="errornote">', replace: '<p class="errornote hidden">'}
  missing_book:
    exact: Open `/admin/library/book/999/change/` and verify the page shows "Perhaps it was deleted"
    bug:
      file: django/contrib/admin/options.py
      after: Perhaps it was deleted
      find: messages.WARNING
      replace: messages.DEBUG
  frame_header:
    exact: "`GET /admin/login/` returns 200 with the header `X-Frame-Options: DENY`"
    bug: {file: django/conf/global_settings.py, find: X_FRAME_OPTIONS = "DENY", replace: X_FRAME_OPTIONS = "SAMEORIGIN"}
  blurb_tests:
    exact: "`python manage.py test library.tests.test_blurbs` — 2 tests pass"
    bug: {file: django/utils/text.py, find: "words[:length]", replace: "words[: length + 1]"}
  edit:
    loose: Changing the page count of an existing book is saved
    bug: {file: django/contrib/admin/options.py, find: "        obj.save()", replace: "        if not change:\n            obj.save()"}
  history:
    loose: Verify an edit to an author is listed in that author's history
    bug: {file: django/contrib/admin/options.py, find: "self.log_change(request, new_object, change_message)", replace: "request.change_message = change_message"}
  slug:
    loose: The slug fills itself in while you type the title of a new book
    bug: {file: django/contrib/admin/static/admin/js/prepopulate.js, find: "if (!prepopulatedField.val())", replace: "if (prepopulatedField.val())"}
  add_another:
    loose: Saving a new author with the add-another button returns to an empty form
    bug:
      file: django/contrib/admin/options.py
      after: 'elif "_addanother" in request.POST:'
      find: redirect_url = request.path
      replace: redirect_url = obj_url
  bulk_delete:
    loose: The bulk delete action removes the selected authors once confirmed
    bug: {file: django/contrib/admin/options.py, find: "        queryset.delete()", replace: "        queryset.none().delete()"}
  popup:
    loose: The plus next to a book's author adds an author in a popup, and the new author ends up selected
    bug: {file: django/contrib/admin/static/admin/js/admin/RelatedObjectLookups.js, find: "newId, true, true)", replace: newId)}
  theme:
    loose: The chosen colour theme is kept after a reload
    bug: {file: django/contrib/admin/static/admin/js/theme.js, after: function initTheme, find: getItem("theme"), replace: getItem("mode")}
  logout:
    loose: After logging out, opening the book list asks you to sign in again
    bug: {file: django/contrib/auth/views.py, find: "        auth_logout(request)", replace: "        request.session.cycle_key()"}
variants:
  a: [error_note, blurb_tests, edit, history, popup, theme]
  b: [missing_book, frame_header, slug, add_another, bulk_delete, logout]
repair: [missing_book, blurb_tests, edit, logout]
