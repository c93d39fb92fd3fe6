app: django-admin
set: small
title: Add search, filters and paging to the book list
description: Configures the admin's list of books, and adds a slug helper with tests. `python manage.py seed` loads sample books.
change: {file: library/admin.py, find: '    list_per_page = 10', replace: "    list_per_page = 10\n    list_select_related = (\"author\",)"}
new_files: [library/tests/test_slugs.py]
items:
  result_count:
    exact: Open `/admin/library/book/?q=Harbour` and verify the page shows "2 results"
    bug: {file: django/contrib/admin/templates/admin/search_form.html, find: counter=cl.result_count, replace: counter=cl.full_result_count}
  nothing_selected:
    exact: On `/admin/library/book/`, click the "Go" button and verify "Items must be selected" appears
    bug:
      file: django/contrib/admin/options.py
      after: def changelist_view
      find: self.message_user(request, msg, messages.WARNING)
      replace: request.action_warning = msg
  system_check:
    exact: "`python manage.py check` prints `no issues`"
    bug: {file: library/settings.py, find: DEFAULT_AUTO_FIELD, replace: DEFAULT_AUTOFIELD}
  mobile_add:
    exact: On mobile, `/admin/library/book/` shows the "Add book" link
    bug:
      file: django/contrib/admin/static/admin/css/responsive.css
      find: "    .object-tools {"
      replace: "    .object-tools {\n        display: none;"
  search_case:
    loose: Searching the books ignores case
    bug: {file: django/contrib/admin/options.py, find: '"%s__icontains"', replace: '"%s__regex"'}
  genre_filter:
    loose: Filtering by a genre leaves only books of that genre
    bug: {file: django/contrib/admin/views/main.py, find: "if new_qs is not None:", replace: "if new_qs is qs:"}
  sort:
    loose: Clicking the pages column sorts books from shortest to longest
    bug: {file: django/contrib/admin/views/main.py, find: append(pfx + order_field), replace: 'append(("" if pfx else "-") + order_field)'}
  second_page:
    loose: Page two of the book list has different books from page one
    bug: {file: django/contrib/admin/views/main.py, find: paginator.page(self.page_num), replace: paginator.page(1)}
  select_all:
    loose: Select-all ticks the rows on the page and updates the selection counter
    bug:
      file: django/contrib/admin/static/admin/js/actions.js
      after: "checker(actionCheckboxes, options, this.checked);"
      find: updateCounter(actionCheckboxes, options);
      replace: showQuestion(options);
  sidebar:
    loose: The sidebar stays collapsed after a reload
    bug: {file: django/contrib/admin/static/admin/js/nav_sidebar.js, find: "setItem('django.admin.navSidebarIsOpen'", replace: "setItem('django.admin.sidebarIsOpen'"}
  open_book:
    loose: Clicking a book's title opens its edit form
    bug: {file: django/contrib/admin/views/main.py, find: '"admin:%s_%s_change"', replace: '"admin:%s_%s_history"'}
  slug_tests:
    loose: New tests for the slug helper pass
    bug: {file: django/utils/text.py, find: '.strip("-_")', replace: '.strip("_")'}
variants:
  a: [result_count, system_check, genre_filter, second_page, sidebar, slug_tests]
  b: [nothing_selected, mobile_add, search_case, sort, select_all, open_book]
repair: [result_count, search_case, second_page, slug_tests]
