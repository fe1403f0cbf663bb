"""The `tilesat` command."""

import os
import sys

from ._program import executable


def main() -> None:
    os.execv(executable(), ["tilesat", *sys.argv[1:]])


if __name__ == "__main__":
    main()
