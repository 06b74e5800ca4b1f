from tests.endurance.kills import torment
from tests.endurance.year import simulate


def test_two_eventful_days_with_one_request_in_ten_failing(tmp_path):
    faults, figures = simulate(tmp_path, days=2, pace=2.2)
    assert faults == dict.fromkeys(faults, 0)
    assert min(figures["posts"].values()) >= 48
    assert figures["taken back"]
    assert figures["mentions"]


def test_a_few_kills(tmp_path):
    faults, figures = torment(tmp_path, kills=3)
    assert faults == dict.fromkeys(faults, 0)
    assert min(figures["posts"]) >= 1
