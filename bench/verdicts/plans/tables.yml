app: sqlite-web
set: small
title: Rework browsing of tables
description: The content and query tabs now share one results table. `python seed.py` writes a sample database.
change: {file: sqlite_web/templates/results.html, find: Empty result set., replace: No rows.}
items:
  row_count:
    exact: Open `/tracks/content/` and verify the page shows "120 rows"
    bug: {file: sqlite_web/templates/table_content.html, find: "{{ total_rows }}", replace: "{{ result.rows|length }}"}
  bulk_disabled:
    exact: The "Bulk Delete" button on `/albums/content/` is disabled
    bug: {file: sqlite_web/templates/table_content.html, find: '" disabled name=', replace: '" name='}
  not_found:
    exact: "`GET /missing/` returns 404"
    bug: {file: sqlite_web/sqlite_web.py, find: "error=exc), exc.code", replace: error=exc)}
  executor_tests:
    exact: "`python -m unittest tests.test_executor` passes"
    bug: {file: sqlite_web/executor.py, find: " and sqlite3.complete_statement(buf)", replace: ""}
  sort:
    loose: Clicking a column header sorts the rows by it, and a second click reverses the order
    bug: {file: sqlite_web/sqlite_web.py, find: field.desc() if ordering < 0, replace: field.desc() if idx < 0}
  next_page:
    loose: In a long table, the next-page arrow brings up the following rows
    bug: {file: sqlite_web/sqlite_web.py, find: "paginate(page_number,", replace: "paginate(1,"}
  table_search:
    loose: Typing in the sidebar box narrows the list of tables
    bug: {file: sqlite_web/static/js/app.js, find: indexOf(searchQuery) != -1, replace: indexOf(searchQuery) >= -1}
  row_details:
    loose: The eye icon on a row opens the details of that row
    bug:
      file: sqlite_web/templates/results.html
      after: table_row_detail
      find: loop.index0
      replace: loop.index0 - 1
  foreign_key:
    loose: Verify foreign key values link to the row they reference
    bug: {file: sqlite_web/sqlite_web.py, find: WHERE %s = %s, replace: WHERE %s != %s}
  long_value:
    loose: Long text values are cut short and can be expanded in place
    bug: {file: sqlite_web/static/js/app.js, find: full.toggle(), replace: full.hide()}
  sql_error:
    loose: Running invalid SQL shows the error from the database
    bug: {file: sqlite_web/sqlite_web.py, find: error = result.error, replace: app.logger.info(result.error)}
  mobile_menu:
    loose: On a phone the navbar collapses, and its toggle reveals the query button
    bug: {file: sqlite_web/templates/base.html, find: 'data-target="#navbarSupportedContent"', replace: 'data-target="#navbarContent"'}
variants:
  a: [row_count, executor_tests, sort, table_search, foreign_key, mobile_menu]
  b: [bulk_disabled, not_found, next_page, row_details, long_value, sql_error]
repair: [not_found, executor_tests, sort, row_details]
