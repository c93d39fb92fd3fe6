app: datasette
set: large
title: Tidy up the table and query pages
description: Touches browsing, exports and the SQL editor. `python seed.py` writes the sample database `rail.db`, with 250 `journeys` from six `stations`.
change: {file: datasette/templates/database.html, find: "Download SQLite DB:", replace: "Download the SQLite file:"}
items:
  paging:
    loose: Paging through journeys to the end shows every row exactly once
    bug: {file: datasette/views/table.py, find: "path_from_row_pks(rows[-2], pks", replace: "path_from_row_pks(rows[-1], pks"}
  facet_sum:
    loose: Facet journeys by station and the counts add up to the table's row count
    bug: {file: datasette/facets.py, after: class ColumnFacet, find: "rows[:facet_size]", replace: "rows[:-1]"}
  at_most:
    loose: The ≤ filter on minutes includes journeys of exactly that length
    bug: {file: datasette/filters.py, after: '"lte"', find: "<= :{p}", replace: "< :{p}"}
  search_kept:
    loose: Search the journeys, then add a filter, and both still apply
    bug: {file: datasette/templates/table.html, find: 'value="{{ search }}"', replace: 'value="{{ query.search }}"'}
  hide_columns:
    loose: Hiding a second column from the cog menu keeps the first one hidden
    bug: {file: datasette/static/table.js, find: 'params.append("_nocol"', replace: 'params.set("_nocol"'}
  menu_position:
    loose: The cog menu opens right under its column header, also with the page scrolled down a bit
    bug: {file: datasette/static/table.js, find: rect.bottom + window.scrollY, replace: rect.bottom}
  station_links:
    loose: The number of journeys on Bergen's station page matches the list it links to
    bug: {file: datasette/views/row.py, find: "{column}=:id)", replace: "{column}<=:id)"}
  csv_labels:
    loose: Journeys CSV downloaded with "expand labels" has the station names in `station_id_label`
    bug: {file: datasette/views/base.py, find: 'new_row.append(cell["label"])', replace: 'new_row.append(cell["value"])'}
  csv_filtered:
    loose: With journeys filtered to first class, Export CSV under Advanced export contains only those rows
    bug:
      file: datasette/views/base.py
      find: if key not in ("_labels", "_facet", "_size")
      replace: if key.startswith("_") and key not in ("_labels", "_facet", "_size")
  contrast:
    loose: The grey numbers in the minutes column meet WCAG AA contrast
    bug: {file: datasette/static/app.css, after: ".type-float, .type-int", find: "#666", replace: "#888"}
  phone_labels:
    loose: On a phone the journeys list turns into cards, with the right column name above each value
    bug: {file: datasette/templates/table.html, find: "nth-of-type({{ loop.index }})", replace: "nth-of-type({{ loop.index0 }})"}
  tab_out:
    loose: You can Tab out of the SQL editor and on to Run SQL
    bug: {file: datasette/templates/_codemirror_foot.html, find: "Tab: false", replace: '"Shift-Tab": false'}
  format_locally:
    loose: Format SQL tidies the query without sending any request to the server
    bug:
      file: datasette/templates/_codemirror_foot.html
      find: editor.setValue(sqlFormatter.format(editor.getValue()));
      replace: "editor.setValue(sqlFormatter.format(editor.getValue()));\n                sqlInput.form.requestSubmit();"
  time_limit:
    loose: A never-ending SQL query is cut off with an error within about 3 seconds
    bug: {file: datasette/utils/__init__.py, find: (ms / 1000), replace: (ms / 100)}
  access_log:
    loose: Opening a table that doesn't exist shows up in the server log with its path and a 404
    bug: {file: datasette/cli.py, find: 'log_level="info", lifespan', replace: 'log_level="info", access_log=False, lifespan'}
variants:
  a: [paging, search_kept, menu_position, csv_labels, contrast, tab_out, time_limit]
  b: [facet_sum, at_most, hide_columns, station_links, csv_filtered, phone_labels, format_locally, access_log]
