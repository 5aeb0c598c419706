"""Starts a client inside a new network namespace: `unshare --net python loopback_only.py FD PORT COMMAND...`.

It brings loopback up, opens PORT there, and sends the listening socket over the Unix socket FD. The test
can then serve that port from outside the namespace. Last, it replaces itself with the command.
"""

import fcntl
import os
import signal
import socket
import struct
import sys

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


def main():
    channel, port, *command = sys.argv[1:]
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to run: this network namespace has more than loopback")
    with socket.socket(fileno=int(channel)) as test, socket.socket() as listener:
        fcntl.ioctl(listener, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        listener.bind(("127.0.0.1", int(port)))
        listener.listen()
        socket.send_fds(test, [b"."], [listener.fileno()])
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that
    os.execvp(command[0], command)


if __name__ == "__main__":
    main()
