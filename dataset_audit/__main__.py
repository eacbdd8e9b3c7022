"""`python -m dataset_audit` is the `audit` command."""

import sys

from dataset_audit.cli import main

if __name__ == "__main__":
    sys.exit(main())
