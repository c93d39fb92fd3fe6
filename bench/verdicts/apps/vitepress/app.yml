# Vue on Vite: a site whose theme is VitePress's own, copied into the tree. Pinned in project/package.json.
copies:
  node_modules/vitepress/dist/client/theme-default: src/theme
  node_modules/vitepress/dist/client/app/utils.js: src/app/utils.js
  node_modules/vitepress/dist/client/app/data.js: src/app/data.js
  node_modules/vitepress/dist/client/shared.js: src/shared.js
omit: [fonts]
ignored: [node_modules, .vitepress/cache, .vitepress/dist]
config:
  setup: "true"
  server: {command: npm run dev}
