# TiddlyWiki on Node.js: a single-page app that saves to its server. The package is pinned in project/package.json.
copies:
  node_modules/tiddlywiki/boot: boot
  node_modules/tiddlywiki/core: core
  node_modules/tiddlywiki/core-server: core-server
  node_modules/tiddlywiki/themes/tiddlywiki/vanilla: themes/tiddlywiki/vanilla
  node_modules/tiddlywiki/themes/tiddlywiki/snowwhite: themes/tiddlywiki/snowwhite
  node_modules/tiddlywiki/plugins/tiddlywiki/tiddlyweb: plugins/tiddlywiki/tiddlyweb
  node_modules/tiddlywiki/plugins/tiddlywiki/filesystem: plugins/tiddlywiki/filesystem
  node_modules/tiddlywiki/tiddlywiki.js: tiddlywiki.js
ignored: [node_modules, /wiki]
config:
  setup: node seed.js
  server:
    command: node tiddlywiki.js wiki --listen port=$PORT
    # The server holds its tiddlers in memory, so they are restored through its API.
    reset: node seed.js $PORT
