app: tiddlywiki
set: large
title: Tidy up syncing, the editor and the sidebar
description: >-
  Touches the syncer, the edit flow and some styles. `node seed.js` writes a sample wiki with six tiddlers tagged
  Recipe, each with a `minutes` field and last modified at 23:30 UTC on a day in March 2024 (Soup on the 4th).
change: {file: core/language/en-GB/Buttons.multids, find: "More/Hint: More actions", replace: "More/Hint: Show more actions"}
items:
  local_time:
    loose: The date and time under a tiddler's title follow the reader's time zone, e.g. Tokyo
    bug: {file: core/modules/utils/utils.js, find: return date.getDate() + $tw.utils.getDaySuffix(date);, replace: return date.getUTCDate() + $tw.utils.getDaySuffix(date);}
  recent:
    loose: The Recent tab lists the most recently changed tiddlers first
    bug: {file: core/wiki/macros/timeline.tid, find: "!sort<dateField>", replace: "sort<dateField>"}
  search_case:
    loose: Sidebar search ignores upper and lower case
    bug: {file: core/modules/wiki.js, find: 'options.caseSensitive ? "" : "i"', replace: 'options.caseSensitive ? "i" : ""'}
  search_shortcut:
    loose: Ctrl+Shift+F puts the cursor back in the sidebar search box
    bug: {file: core/ui/KeyboardShortcuts/sidebar-search.tid, find: .tc-search input, replace: .tc-search > input}
  export_csv:
    loose: Exporting the recipes as CSV from advanced search gives each one the right value in the `minutes` column
    bug: {file: core/modules/macros/csvtiddlers.js, find: "fields.forEach(function(value) {", replace: "fields.slice().sort().forEach(function(value) {"}
  phone:
    loose: An open tiddler fits a 390px phone screen without sideways scrolling
    bug:
      file: themes/tiddlywiki/vanilla/base.tid
      find: "\t\tmargin-bottom: .5em;"
      after: "\t.tc-tiddler-frame {\n\t\tpadding: 14px 14px 14px 14px;"
      replace: "\t\tmargin-bottom: .5em;\n\t\tmin-width: 420px;"
  toast:
    loose: The clipboard notification after clicking permalink goes away by itself in about 3 seconds
    bug: {file: core/modules/config.js, find: notificationDuration = 3 * 1000, replace: notificationDuration = 13 * 1000}
  skinny_list:
    loose: "`GET /recipes/default/tiddlers.json` lists the tiddlers without their body text"
    bug: {file: core-server/server/routes/get-tiddlers-json.js, find: 'exclude || "text"', replace: 'exclude || "body"'}
  tag_contrast:
    loose: Give a tag a dark colour like navy and its label stays readable (at least 4.5:1)
    bug: {file: core/wiki/macros/tag.tid, find: "colourB={{$palette$##background}}", replace: "colourB={{$palette$##foreground}}"}
  discard_title:
    loose: Discarding an edit asks for confirmation even when only the title was changed
    bug: {file: core/modules/wiki.js, find: "return titleModified || !tiddler.isEqual", replace: "return !tiddler.isEqual"}
  rename_tag:
    loose: Renaming a tag's tiddler with the update checkbox ticked retags the tiddlers that carry it
    bug: {file: core/modules/relinkers/tiddlers.js, find: if(!options.dontRenameInTags), replace: if(options.dontRenameInTags)}
  save_error:
    loose: If the server answers a save with a 500, an error alert appears on the page
    bug: {file: core/modules/syncer.js, find: 'this.logger.alert(msg + ":",err);', replace: 'this.logger.log(msg + ":",err);'}
  offline:
    loose: An edit made while offline reaches the server within 10 seconds of reconnecting, without touching the page
    bug: {file: core/modules/syncer.js, find: errorRetryInterval = 5 * 1000, replace: errorRetryInterval = 5 * 60 * 1000}
  other_tab:
    loose: A tiddler deleted in one tab disappears from a second tab after "Get latest changes from the server"
    bug:
      file: core/modules/syncer.js
      after: $tw.utils.each(previousTitles
      find: syncSystemFromServer || !self
      replace: syncSystemFromServer && !self
  delete_log:
    loose: Deleting a tiddler writes a delete line with its title to the server log
    bug: {file: core/modules/syncer.js, find: "\"Dispatching 'delete' task:\",this.title", replace: "\"Dispatching 'delete' task:\",this.syncer.title"}
variants:
  a: [local_time, search_case, export_csv, toast, discard_title, save_error, other_tab]
  b: [recent, search_shortcut, phone, skinny_list, tag_contrast, rename_tag, offline, delete_log]
