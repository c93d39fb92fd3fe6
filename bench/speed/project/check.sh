#!/bin/sh
# A stand-in for a quick project check: starts an interpreter and parses the server.
exec python3 -c 'import ast, sys; ast.parse(open("server.py").read()); print("checked", sys.argv[1])' "$1"
