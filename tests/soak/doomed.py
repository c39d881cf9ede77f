"""`python -m tests.soak.doomed N PATTERN ARGUMENTS...` runs nbwatch until it gets SIGKILL.

That comes just before the Nth line that it runs in those of its files that match PATTERN.
"""

import itertools
import os
import re
import signal
import sys
import threading

from nbwatch.cli.main import main


def doom(line, pattern):
    lines, matches = itertools.count(), re.compile(f"nbwatch/({pattern})").search

    def trace(frame, event, _argument):
        if event == "line" and next(lines) == line:
            os.kill(os.getpid(), signal.SIGKILL)
        code = frame.f_code
        is_function = code.co_flags & 1  # and not a module or class that is being imported
        return trace if is_function and matches(code.co_filename) else None

    sys.settrace(trace)
    threading.settrace(trace)


if __name__ == "__main__":
    doom(int(sys.argv.pop(1)), sys.argv.pop(1))
    main()
