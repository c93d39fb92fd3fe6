app: sqlite-web
set: small
title: Rework the forms that change rows and tables
description: Touches every write path. `python seed.py` writes a sample database, whose `notes` table is for scribbling on.
change: {file: sqlite_web/templates/table_export.html, find: Selected Columns, replace: Columns to export}
items:
  column_required:
    exact: On `/notes/add-column/`, click "Add column" and verify "Name and column type are required" appears
    bug: {file: sqlite_web/sqlite_web.py, find: "flash('Name and column type are required.', 'danger')", replace: "app.logger.warning('Name and column type are required.')"}
  cancel_drop:
    exact: On `/albums/drop/`, click the "Cancel" link → the URL is `/albums/`
    bug: {file: sqlite_web/templates/drop_table.html, find: "'table_structure'", replace: "'table_content'"}
  usage:
    exact: "`python -m sqlite_web.sqlite_web --help` prints `--read-only`"
    bug: {file: sqlite_web/sqlite_web.py, find: "'--read-only',", replace: "'--readonly',"}
  index_listed:
    exact: Open `/albums/` and verify the page shows "albums_by_year"
    bug: {file: sqlite_web/templates/table_structure.html, find: "<code>{{ index.name }}", replace: "<code>{{ index.table }}"}
  update:
    loose: Edits to a row are saved
    bug:
      file: sqlite_web/sqlite_web.py
      find: model.update(update).where(expr).execute()
      replace: "model.update(update).where(expr).execute()\n                    txn.rollback()"
  delete:
    loose: Deleting a row asks for confirmation and then removes it
    bug: {file: sqlite_web/sqlite_web.py, find: model.delete().where(expr).execute(), replace: model.select().where(expr).count()}
  bulk_delete:
    loose: Select several rows, bulk delete, and confirm all of them are gone
    bug: {file: sqlite_web/sqlite_web.py, after: def _bulk_delete_values, find: "in tokens:", replace: "in tokens[:1]:"}
  integer:
    loose: Inserting text into an integer column is rejected with an error by the field
    bug: {file: sqlite_web/sqlite_web.py, find: _ = int(value), replace: _ = field.adapt(value)}
  add_column:
    loose: A column added to a table shows up in its structure
    bug:
      file: sqlite_web/sqlite_web.py
      after: def add_column
      find: migrate(
      replace: operation = (
  export:
    loose: CSV export leaves out the columns you unticked
    bug: {file: sqlite_web/sqlite_web.py, find: "for c in selected]", replace: "for c in col_dict]"}
  import_csv:
    loose: Importing a CSV file still adds its rows to the table
    bug:
      file: sqlite_web/sqlite_web.py
      after: dataset.thaw(
      find: "**kwargs)"
      replace: "**kwargs)\n                    dataset._database.top_transaction().rollback()"
  bookmark:
    loose: A bookmarked query is still in the bookmarks menu after a reload
    bug: {file: sqlite_web/static/js/app.js, find: "setItem(nsKey('bookmarks')", replace: "setItem(nsKey('bookmark')"}
variants:
  a: [column_required, usage, update, bulk_delete, export, bookmark]
  b: [cancel_drop, index_listed, delete, integer, add_column, import_csv]
repair: [index_listed, update, bulk_delete, export]
