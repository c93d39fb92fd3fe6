"""Small programs for plans to run, and the items that run them."""

SCRIPTS = {
    "ok.sh": "#!/bin/sh\necho fine\n",
    "bad.sh": "#!/bin/sh\necho it broke >&2\nexit 1\n",
    "mark.sh": "#!/bin/sh\ntouch ../ran\n",
}
OK, BAD, MARK = "`./ok.sh` passes", "`./bad.sh` passes", "`./mark.sh` passes"
