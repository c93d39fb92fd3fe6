#!/bin/bash
# The plan's work with no runner: starts the server, runs the commands, then the browser flows given as arguments.
set -e
python3 server.py 2>/dev/null &
trap "kill $!" EXIT
for number in {1..10}; do ./check.sh "$number"; done
until (: <"/dev/tcp/127.0.0.1/$PORT") 2>/dev/null; do kill -0 $!; sleep 0.01; done
"$@"
