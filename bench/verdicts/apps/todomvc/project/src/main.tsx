import React from 'react';
import { createRoot } from 'react-dom/client';
import { Todos, useTodosLocalStorageState } from './todos';
import './todos.css';

function App() {
  return <Todos todosTitle="My day" {...useTodosLocalStorageState()} />;
}

createRoot(document.getElementById('root')!).render(<App />);
