from collections import Counter

from bot.app.fleet import Fleet
from bot.app.schedule import Job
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
