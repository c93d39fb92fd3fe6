server:
  command: python3 app.py
  port: 8000
  on_busy_port: move
timeouts:
  expect: 2
