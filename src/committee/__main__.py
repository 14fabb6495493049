"""`python -m committee` is the command `committee`."""

import sys

from committee.cli.entry import main

sys.exit(main())
