"""Where the command starts. It imports nothing heavy, so that Ctrl-C is handled from the outset."""

import os
import sys

EXIT_FAILED, EXIT_BAD_INPUT, EXIT_INTERRUPTED = 1, 2, 130


def main() -> int:
    """Run the command on `sys.argv`, and return its exit status."""
    try:
        from committee.cli.app import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        status = EXIT_INTERRUPTED
    if status == EXIT_INTERRUPTED:
        # All is delivered. A normal exit would wait for threads that are still compiling.
        sys.stderr.flush()
        os._exit(status)
    return status
