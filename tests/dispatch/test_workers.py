import pytest

from tests.support.homes import wait_for, write_call
from tests.support.model_server import call, say


@pytest.fixture
def crew(home):
    home.configure(dispatch={"workers": 3})
    return home


def together(count):
    """Shell words that wait until `count` runs are under way."""
    arrived = '$(ls "$ARC_HOME"/../in-* | wc -l)'
    return f'touch "$ARC_HOME/../in-$ARC_TASK_ID"; until [ {arrived} -ge {count} ]; do sleep 0.05; done'


def test_tasks_run_side_by_side_in_their_own_trees_and_each_gets_its_own_commit(crew):
    crew.write("inbox/note.txt", "untracked\n")
    crew.write("memory/MEMORY.md", "uncommitted\n")
    for number in range(1, 6):
        crew.add(
            f"T{number}",
            "--script",
            f"cat inbox/note.txt memory/MEMORY.md > memory/{number}.md; {together(3)}; echo > made",
        )
    crew.arc("run", "--drain")
    for number in range(1, 6):
        assert crew.read(f"memory/{number}.md") == "untracked\nuncommitted\n"
        sha = crew.git("log", "--format=%H", f"memory/{number}.md")
        assert crew.git("show", "--name-only", "--format=%s", sha).split("\n") == [
            f"T{number} (task #{number})",
            "",
            f"memory/{number}.md",
        ]
    assert crew.git("status", "--porcelain", "memory", ".workers") == " M memory/MEMORY.md"
    assert (crew.root / "made").exists()


def test_a_conflict_parks_a_branch_and_tells_the_owner(crew):
    alerts = crew.listen()
    for word in ("one", "two"):
        crew.add(word, "--script", f"{together(2)}; echo {word} > memory/MEMORY.md")
    crew.arc("run", "--drain")
    [held] = crew.json("changes")
    assert {
        crew.read("memory/MEMORY.md").strip(),
        crew.git("show", f"{held['branch']}:memory/MEMORY.md"),
    } == {"one", "two"}
    assert len(alerts()) == 1 and held["branch"] in alerts()[0]


def test_additions_to_memory_are_joined_and_what_builds_on_a_task_waits_for_its_files(crew):
    close = "arc tasks close --status completed --summary Early"
    crew.add("One", "--script", f"{close}; {together(2)}; echo one >> memory/MEMORY.md")
    for flag in ("--after", "--parent"):
        crew.add("Next", flag, 1, "--script", "grep -x one memory/MEMORY.md")
    crew.add("Two", "--script", f"{together(2)}; echo two >> memory/MEMORY.md")
    crew.arc("run", "--drain")
    assert set(crew.git("show", "HEAD:memory/MEMORY.md").split()[-2:]) == {"one", "two"}
    assert {task["status"] for task in crew.tasks()} == {"completed"}


def test_a_model_in_a_tree_reads_the_inbox_but_not_the_store_and_its_proposal_waits(crew):
    crew.write("inbox/note.txt", "the note")
    reads = [call("read_file", {"path": path}) for path in ("inbox/note.txt", "db/arc.sqlite", "arc.toml")]
    server = crew.model([*reads, write_call("reports/a.md"), write_call("SOUL.md"), say("Done")])
    crew.add()
    crew.arc("run", "--drain")
    told = [message["content"] for message in server.requests[-1]["messages"] if message["role"] == "tool"]
    assert told[0] == "the note" and "may not" in told[1] and "may not" in told[2]
    assert (crew.read("reports/a.md"), crew.json("changes")[0]["paths"]) == ("text\n", ["SOUL.md"])


def test_the_daily_budget_holds_across_workers(crew):
    crew.configure(budget={"daily_usd": 4})
    count = iter(range(1000))
    server = crew.model(lambda body: write_call(f"reports/{next(count)}.md", usage={"input": 1_000_000}))
    for _ in range(6):
        crew.add()
    crew.arc("run", "--drain")
    # Each of the other two may have had a request under way.
    assert 4 <= len(server.requests) <= 6


def test_after_a_crash_every_trees_work_is_recovered(crew):
    for number in (1, 2):
        crew.add("Long", "--script", f"echo > memory/{number}.md; {together(3)}")
    process = crew.start("run", "--drain")
    wait_for(lambda: len(list(crew.outside.glob("in-*"))) == 2)
    process.kill()
    process.wait()
    crew.arc("tick")
    assert [task["status"] for task in crew.tasks()] == ["failed", "failed"]
    assert crew.git("ls-files", "memory").split() == ["memory/1.md", "memory/2.md", "memory/MEMORY.md"]


def test_what_a_script_changes_outside_the_committed_folders_comes_home(crew):
    for name in ("data/changed", "data/gone", "data/contested"):
        crew.write(name, "old\n")
    crew.git("add", "data"), crew.git("commit", "-m", "Data")
    owner = 'sleep 0.05; echo owner > "$ARC_HOME/data/contested"'
    crew.write(".gitignore", crew.read(".gitignore") + "*.pdf\ncache/\n")
    crew.write("memory/cache/old", "kept")
    alerts = crew.listen()
    edits = "cp memory/cache/old reports/a.pdf; cd data; rm gone; echo new | tee changed added contested"
    crew.add("Edit", "--script", f"{edits}; {owner}")
    crew.arc("run", "--drain")
    found = {path.name: path.read_text().strip() for path in (crew.root / "data").iterdir()}
    assert found == {"changed": "new", "added": "new", "contested": "owner", "contested.task-1": "new"}
    assert crew.read("reports/a.pdf") == "kept" and "contested.task-1" in alerts()[0]
    assert "cache" not in crew.git("ls-files")
