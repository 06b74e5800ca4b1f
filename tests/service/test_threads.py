import gc
from collections import Counter

from bot.app import schedule
from bot.app.fleet import Fleet
from bot.app.schedule import Job
from bot.chain.corpus import Corpus
from bot.jobs import JOBS
from bot.service.threads import ThreadRunner
from tests.deployment import Deployment


def test_other_jobs_make_way_for_posts_and_still_get_a_turn(tmp_path, monkeypatch):
    here = Deployment(tmp_path)
    for name in "abc":
        here.write(name)
    monkeypatch.chdir(tmp_path)
    fleet = Fleet({})

    def started(*kinds):
        work = []
        jobs = [Job(bot, kind) for kind in kinds for bot in fleet.bots]
        ThreadRunner(fleet, work.append).offer(jobs, fleet.bots)
        return Counter(job.args[0].name for job in work)

    assert started("harvest", "reply", "tidy") == {"harvest": 2, "reply": 2, "tidy": 1}
    assert started("post", "harvest", "reply", "tidy") == {"post": 3, "harvest": 1}


def test_a_finished_job_frees_its_index_at_once(tmp_path, monkeypatch, start_fake):
    here, server = Deployment(tmp_path), start_fake("mastodon")
    server.add_posts(
        "alice", ["my old kettle sings at dawn every day", "the grey heron sings at dusk near home"]
    )
    here.write("a", server, sources=server.source("alice"), targets="mastodon")
    monkeypatch.chdir(tmp_path)
    fleet = Fleet({})
    schedule.enrol(fleet.open("a"))

    def corpora():
        return sum(type(thing) is Corpus for thing in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = corpora()
        for job in JOBS:
            schedule.run(fleet, Job("a", job))
        assert (len(server.published()), corpora()) == (1, before)
    finally:
        gc.enable()
