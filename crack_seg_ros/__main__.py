"""`python -m crack_seg_ros` is `crack-seg`."""

import sys

from crack_seg_ros.cli.entry_points import crack_seg

sys.exit(crack_seg())
