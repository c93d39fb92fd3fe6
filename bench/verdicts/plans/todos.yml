app: todomvc
set: small
title: Keep todos in local storage and tidy the list
description: Moves the list to the storage-backed hook, and polishes the filters, the footer and the input.
change: {file: index.html, find: <title>Todos</title>, replace: <title>My day</title>}
items:
  title:
    exact: Open `/` and verify the page shows "My day"
    bug: {file: src/todos.css, find: "top: -140px;", replace: "top: -140px;\n\topacity: 0;"}
  mobile_clear:
    exact: On mobile, `/` shows the "Clear completed" button
    bug:
      file: src/todos.css
      find: "@media (max-width: 430px) {"
      replace: "@media (max-width: 430px) {\n\t.footer button {\n\t\tdisplay: none;\n\t}\n"
  completed_filter:
    exact: On `/`, click "Completed" and verify the page does not show "Profit"
    bug: {file: src/todos.tsx, find: "completed: todos.filter(t => t.completed)", replace: "completed: todos.filter(t => t.id)"}
  build:
    exact: "`npm run build` succeeds"
    bug: {file: vite.config.js, find: es2020, replace: es2002}
  append:
    loose: Pressing Enter adds the new todo at the bottom of the list
    bug:
      file: src/todos.tsx
      after: function useTodosLocalStorageState
      find: "[...todos, { value, id: uuid(), completed: false }]"
      replace: "[{ value, id: uuid(), completed: false }, ...todos]"
  input_cleared:
    loose: Verify the input is emptied once a todo has been added
    bug: {file: src/todos.tsx, find: "setNewTodo('')", replace: setNewTodo(newTodo)}
  reload:
    loose: A newly added todo survives a reload
    bug: {file: src/todos.tsx, find: "setItem('TODO',", replace: "setItem('TODOS',"}
  strike:
    loose: Ticking a todo strikes its text through
    bug: {file: src/todos.css, find: "text-decoration: line-through;", replace: "text-decoration: none;"}
  counter:
    loose: The number of items left goes down when a todo is completed
    bug: {file: src/todos.tsx, find: "{todosMap.active.length}/", replace: "{todos.length}/"}
  empty:
    loose: Pressing Enter in the empty input no longer adds a blank todo
    bug: {file: src/todos.tsx, find: newTodo.length > 0, replace: newTodo.length >= 0}
  delete:
    loose: Hover a todo and confirm a delete button appears that removes it
    bug: {file: src/todos.tsx, find: deleteTodo(todo.id), replace: deleteTodo(todo.value)}
  cancel_clear:
    loose: Clearing completed todos asks for confirmation, and cancelling keeps them
    bug:
      file: src/todos.tsx
      after: function useTodosLocalStorageState
      find: "todos?') &&"
      replace: "todos?') !== null &&"
variants:
  a: [title, build, append, reload, counter, cancel_clear]
  b: [mobile_clear, completed_filter, input_cleared, strike, empty, delete]
repair: [completed_filter, reload, counter, delete]
