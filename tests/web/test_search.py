from arc.store import search
from arc.store.search import Passage


def test_a_common_word_is_ranked_among_memory_and_the_newest_results(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "MAX_RANKED", 3)
    note = Passage(None, None, "memory/a.md", 1, False, "", "bees bees")
    results = [Passage(n, None, None, None, False, "", "bees" + " and more" * n) for n in range(1, 10)]
    with search.opened(tmp_path / "index") as index:
        index.put([note, *results], "tasks", 9)
        assert [row["task_id"] for row in index.find("bees", 3, None)] == [None, 7, 8]
        assert len(index.find("bees", 100, None)) == 10
        assert [row["task_id"] for row in index.find("bees", 3, 1)] == [None, 1]
