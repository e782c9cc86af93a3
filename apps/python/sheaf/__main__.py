"""Starts the sheaf command, which the package holds as a program of its own."""

import os
import sys


def main() -> None:
    os.execv(os.path.join(os.path.dirname(__file__), "bin", "sheaf"), ["sheaf", *sys.argv[1:]])


if __name__ == "__main__":
    main()
