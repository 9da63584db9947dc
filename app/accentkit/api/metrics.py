"""Prometheus metrics."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_BUCKETS_S = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.request_seconds = Histogram(
            "accentkit_request_seconds",
            "Time to answer, by route and HTTP status",
            ["route", "status"],
            buckets=_BUCKETS_S,
            registry=registry,
        )
        self.stage_seconds = Histogram(
            "accentkit_stage_seconds",
            "Time that a request spends in each stage",
            ["stage"],
            buckets=_BUCKETS_S,
            registry=registry,
        )
        self.queue_depth = Gauge(
            "accentkit_queue_depth", "Uploads arriving, waiting or running", registry=registry
        )
        self.queue_bytes = Gauge("accentkit_queue_bytes", "Their size", registry=registry)
        self.errors = Counter("accentkit_errors", "Errors by code", ["code"], registry=registry)
        self.answers = Counter(
            "accentkit_answers",
            "Answers by model and status",
            ["model", "status"],
            registry=registry,
        )
