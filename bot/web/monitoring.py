"""For machines: the health check, and Prometheus metrics read from the store at each scrape."""

from collections import Counter
from collections.abc import Callable, Iterator

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_LATEST, PROCESS_COLLECTOR, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from bot.app import health, schedule
from bot.app.census import Summary, census
from bot.web import current

_GAUGES: dict[str, tuple[str, Callable[[Summary], float | None]]] = {
    "can_post": ("Whether nothing keeps the bot from posting; a pause does not.", lambda b: not b.obstacles),
    "paused": ("Whether the owner has paused the bot.", lambda b: b.paused),
    "problems": ("Things that are failing.", lambda b: len(b.problems)),
    "originals": ("Stored posts to learn from.", lambda b: b.posts),
    "drafts_waiting": ("Drafts that wait for approval.", lambda b: b.drafts_waiting),
    "last_sent_timestamp_seconds": (
        "When the latest post or reply went out.",
        lambda b: b.last_post.timestamp() if b.last_post else None,
    ),
}

pages = Blueprint("monitoring", __name__)


@pages.get("/healthz")
def healthz() -> Response:
    """Open to all, so it does not say what is wrong."""
    is_well = not health.problem(current.data_dir())
    return Response("ok\n" if is_well else "unhealthy\n", 200 if is_well else 503, mimetype="text/plain")


@pages.get("/metrics")
def metrics() -> Response:
    return Response(generate_latest(_FleetCollector()), content_type=CONTENT_TYPE_LATEST)


class _FleetCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        fleet = current.fleet()
        summaries = census(fleet)
        is_well = not health.problem(current.data_dir())
        yield GaugeMetricFamily("mynah_healthy", "Whether /healthz answers ok.", is_well)
        yield GaugeMetricFamily("mynah_jobs_due", "Jobs that are due or running.", schedule.count_due(fleet))
        for name, (description, read) in _GAUGES.items():
            gauge = GaugeMetricFamily(f"mynah_{name}", description, labels=["bot"])
            for summary in summaries:
                if (value := read(summary)) is not None:
                    gauge.add_metric([summary.name], value)
            yield gauge
        yield _sent(summaries)
        yield _dropped(summaries)
        yield from PROCESS_COLLECTOR.collect()


def _sent(summaries: list[Summary]) -> Metric:
    sent = CounterMetricFamily("mynah_sent", "Posts, replies and credits.", labels=["bot", "kind", "target"])
    for summary in summaries:
        for key, count in summary.sent.items():
            sent.add_metric([summary.name, *key.split(":", 1)], count)
    return sent


def _dropped(summaries: list[Summary]) -> Metric:
    """Over all bots, since a series for each bot and filter would outnumber all the others."""
    totals: Counter[str] = Counter()
    for summary in summaries:
        totals.update(summary.dropped)
    dropped = CounterMetricFamily("mynah_dropped", "Candidates that a filter dropped.", labels=["filter"])
    for name, count in sorted(totals.items()):
        dropped.add_metric([name], count)
    return dropped
