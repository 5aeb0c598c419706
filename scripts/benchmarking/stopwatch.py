"""stopwatch.py INPUT OUTPUT COMMAND...: run the command, and print its seconds, CPU seconds, peak KiB and exit code.

A child starts with its parent's peak memory, so the parent has to be a process as small as this one.
"""

import os
import sys
import time

source, sink, *command = sys.argv[1:]
streams = [
    (os.POSIX_SPAWN_OPEN, 0, source, os.O_RDONLY, 0),
    (os.POSIX_SPAWN_OPEN, 1, sink, os.O_WRONLY | os.O_APPEND, 0),
    (os.POSIX_SPAWN_DUP2, 1, 2),
]
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ, file_actions=streams), 0)
seconds = time.perf_counter() - started
print(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
