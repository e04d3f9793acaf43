"""`python -m ssp_explorer.ros` runs the node."""

import sys

from ssp_explorer.ros.main import main

if __name__ == "__main__":
    sys.exit(main())
