"""Starts the command."""

import gc
from typing import NoReturn


def main(argv: list[str] | None = None) -> NoReturn:
    # Imports make hundreds of thousands of lasting objects. Looking for garbage among them, as they are made and
    # again at exit, takes a quarter of a short run.
    gc.set_threshold(200_000)
    from runner import cli

    try:
        cli.main(argv)
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
