"""The Prometheus endpoint. It listens on loopback only."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, start_http_server

from nbwatch.errors import SettingsError

_BUCKETS_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 10, 30, 60, 300)


class Metrics:
    def __init__(self, port: int) -> None:
        registry = CollectorRegistry()
        self.rows = Counter("nbwatch_rows", "Rows appended.", ["status"], registry=registry)
        self.latency = Histogram(
            "nbwatch_filing_seconds",
            "From first seeing an arrival until its row is written.",
            buckets=_BUCKETS_SECONDS,
            registry=registry,
        )
        self.examples = Gauge("nbwatch_examples", "Files in the training tree.", registry=registry)
        self.waiting = Gauge("nbwatch_waiting", "Files waiting in the inbox.", registry=registry)
        self.learning = Gauge("nbwatch_learning", "Examples still to read.", registry=registry)
        self.paused = Gauge("nbwatch_paused", "1 while arrivals must wait.", registry=registry)
        for status in ("sure", "unsure", "unreadable"):
            self.rows.labels(status)
        try:
            self._server, _ = start_http_server(port, "127.0.0.1", registry)
        except OSError as error:
            raise SettingsError(
                f"cannot serve metrics on port {port}: {error.strerror}; "
                "change metrics_port or, under systemd, let the unit use the network"
            ) from None

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
