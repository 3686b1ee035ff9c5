"""The `arc` program: in a run it asks the broker, and otherwise it is the command line."""

import os
import sys


def main() -> None:
    address, token = os.environ.get("ARC_BROKER"), os.environ.get("ARC_RUN_TOKEN")
    if address and token and "ARC_CYCLE" not in os.environ:
        from arc.broker_client import forward

        sys.exit(forward(address, token, sys.argv[1:]))
    from arc.cli.root import run

    sys.exit(run(sys.argv[1:]))
