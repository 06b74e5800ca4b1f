import pytest

from bot.platforms.x.length import fits, urls, weighted_length
from tests.platforms.reference import reference_file


@pytest.mark.parametrize(
    ("text", "length"),
    [
        ("the kettle sings", 16),
        ("cafe\u0301 “ok” — Ёж", 14),
        ("wait…", 6),
        ("日本語", 6),
        ("👨‍👩‍👧‍👦🇳🇴👋🏽7️⃣", 8),
        ("🐦‍🔥", 2),
        ("© ©️", 4),
        ("ok.so then", 28),
        ("e.g. file.txt", 13),
        (f"(https://example.com/{'a' * 99}).", 26),
        ("me@example.com", 14),
    ],
)
def test_weighted_length(text, length):
    assert weighted_length(text) == length


def test_fits_up_to_280():
    assert fits("x" * 280) and fits("語" * 140)
    assert not (fits("x" * 281) or fits("語" * 140 + "x") or fits("") or fits("a\uffff"))


def conformance(file, *groups):
    import yaml

    tests = yaml.safe_load(reference_file(f"specs/twitter-text/{file}").read_text(encoding="utf-8"))["tests"]
    return [case for group in groups for case in tests[group]]


@pytest.mark.reference
def test_the_v3_counter_cases():
    groups = "WeightedTweetsWithDiscountedEmojiCounterTest", "UnicodeDirectionalMarkerCounterTest"
    cases = conformance("validate.yml", *groups)
    assert len(cases) == 24
    assert {case["description"]: (weighted_length(case["text"]), fits(case["text"])) for case in cases} == {
        case["description"]: (case["expected"]["weightedLength"], case["expected"]["valid"]) for case in cases
    }


@pytest.mark.reference
def test_the_url_cases():
    cases = conformance("extract.yml", "urls", "tco_urls_with_params")
    assert [urls(case["text"]) for case in cases] == [case["expected"] for case in cases]
