"""The sd_notify protocol: one datagram a message. Outside systemd it does nothing."""

import os
import socket
from contextlib import suppress


class Notifier:
    def __init__(self) -> None:
        # Taken out of the environment, so that no child can speak for the service.
        address = os.environ.pop("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self.watchdog_seconds = int(os.environ.pop("WATCHDOG_USEC", 0)) / 1e6
        self.is_ready = False

    def send(self, **fields: object) -> None:
        self.is_ready = "READY" in fields or (self.is_ready and "RELOADING" not in fields)
        if not self._address:
            return
        message = "\n".join(f"{key}={value}" for key, value in fields.items())
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            channel.sendto(message.encode(), socket.MSG_DONTWAIT, self._address)
