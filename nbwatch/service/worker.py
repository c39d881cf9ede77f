"""A worker process: reads pickled calls from stdin and answers each on stdout."""

import gc
import os
import pickle
import resource
import sys
from contextlib import suppress

from nbwatch.fs.linux import die_with_parent

MEMORY_LIMIT_BYTES = 2 * 2**30


def main(parent: int, niceness: int) -> None:
    die_with_parent()
    if os.getppid() != parent:
        return
    os.nice(niceness)
    gc.set_threshold(20_000)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold the document
    with suppress(ValueError):  # a lower limit is in force already
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))

    # Whatever a parser prints must reach neither the channel nor the log.
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)

    while calls.peek(1):
        function, arguments = pickle.load(calls)
        try:
            answer = function(*arguments)
        except Exception as error:
            answer = error
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
