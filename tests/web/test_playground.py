from itertools import combinations

from bot.web import explorer, graph, playground
from bot.web.graph import Branch
from tests.web.home import log_in


def test_previews_follow_the_subject_and_are_not_stored(home):
    bot = home.add_bot()
    page = log_in(home).follow("Playground").press("Write", about="harbour", order="1", style="classic")
    previews = page.texts(".written")
    assert len(previews) == playground.PREVIEWS
    assert "harbour" in previews[0]
    assert page.texts("option[selected]") == ["1 word", "Classic"]
    assert not bot.store.drafts.fingerprints()


def test_a_bot_with_nothing_to_say_says_why(home):
    home.add_bot(texts=[])
    page = log_in(home).follow("Playground")
    assert "There are no posts to learn from" in page.text
    assert "There are no posts to learn from" in page.follow("Chat").press("Send", message="hello").text
    assert "Nothing has been learned yet" in page.follow("Chain").text


def test_chat_remembers_the_subject(home):
    home.add_bot()
    page = log_in(home).open("/bots/wren/chat").press("Send", message="any news of the library?")
    page = page.press("Send", message="really?")
    assert page.texts(".yours") == ["any news of the library?", "really?"]
    assert ["library" in answer for answer in page.texts(".written")] == [True, True]


def test_chat_keeps_only_the_latest_exchanges(home):
    home.add_bot()
    earlier = [f"message {number}" for number in range(20)]
    page = log_in(home).open("/bots/wren/chat").press("Send", message="hi", said=earlier, answered=earlier)
    assert page.texts(".yours") == [*earlier[-playground.REMEMBERED_EXCHANGES :], "hi"]


def test_the_table_gives_the_chains_probabilities(home):
    home.add_bot(texts=["we like tea", "we like jam", "we like tea a lot", "they like rain"])
    page = log_in(home).follow("Chain").press("Show", words="we like")
    assert page.texts("tbody th") == ["tea", "jam"]
    assert page.texts("tbody .figure") == ["66.7%", "33.3%"]
    assert page.press("Show", order="1").texts("tbody .figure") == ["50.0%", "25.0%", "25.0%"]
    assert "Nothing follows these words" in page.press("Show", words="we loathe").text


def test_the_table_sums_up_the_words_that_it_leaves_out(home, monkeypatch):
    monkeypatch.setattr(explorer, "TABLE_ROWS", 1)
    home.add_bot(texts=["we like tea", "they like Tea", "we like tea a lot", "we like jam"])
    page = log_in(home).open("/bots/wren/chain?words=like")
    assert (page.texts("tbody th"), page.texts("tbody .figure")) == (["tea"], ["75.0%"])
    assert "share the other 25.0%" in page.text


def test_clicking_through_the_graph_walks_the_chain(home):
    home.add_bot()
    page = log_in(home).follow("Chain").follow("My", ".graph.wide").follow("counted", ".graph.wide")
    assert page.texts(".trail a") == ["start", "My", "neighbour", "counted"]
    assert page.texts("tbody th") == ["pigeons"]
    end = page.press("Show", words="after dark.")
    assert end.texts("tbody th") == ["end of post"]
    assert not end.tree.css(".graph a")


def test_graph_nodes_neither_overlap_nor_overflow():
    leaves = [Branch("長い" * 20, 0.5), Branch("w" * 50, 0.5)]
    drawn = graph.lay_out("root", [Branch("a", 0.6, "/a", leaves), Branch("end", 0.4)], 2)
    assert (len(drawn.nodes), len(drawn.edges)) == (5, 4)
    for node in drawn.nodes:
        assert node.x + node.width <= drawn.width
        assert 14 <= node.y <= drawn.height - 14
        assert len(node.short_label) <= 14
    for one, other in combinations(drawn.nodes, 2):
        assert one.level != other.level or abs(one.y - other.y) >= 28
