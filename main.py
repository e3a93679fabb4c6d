"""Open PARC Studio from a checkout: `python main.py [PROJECT or FILE]`."""

import sys

from studio.app import main

if __name__ == "__main__":
    sys.exit(main())
