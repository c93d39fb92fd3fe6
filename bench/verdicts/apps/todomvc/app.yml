# React on Vite. The packages are pinned in project/package.json.
copies:
  node_modules/react-todomvc/src/index.tsx: src/todos.tsx
  node_modules/react-todomvc/dist/todomvc.css: src/todos.css
ignored: [node_modules, dist]
config:
  setup: "true"
  server: {command: npm run dev}
