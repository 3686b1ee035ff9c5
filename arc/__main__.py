"""`python -m arc`."""

import sys

from arc.entry import main

if sys.argv[1:] == ["--fork-commands"]:
    from arc.cli import fork_server

    sys.exit(fork_server.main())
main()
