"""The command line: python -m hpdev."""

import argparse
import sys

from ._errors import DeviceError
from ._selftest import selftest


def _main() -> int:
    parser = argparse.ArgumentParser(prog="python -m hpdev")
    commands = parser.add_subparsers(dest="command", required=True)
    summary = "check each device against known answers, and print its speed"
    commands.add_parser("selftest", help=summary, description=summary).add_argument(
        "--device", action="append", default=[], help="check only this one; it may be repeated"
    )
    options = parser.parse_args()
    try:
        return 0 if selftest(options.device) else 1
    except DeviceError as problem:
        print(f"hpdev: {problem}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(_main())
