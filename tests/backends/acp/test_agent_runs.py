"""Whole runs on a scripted agent, through the real command line and sandbox."""

import json

import psutil
import pytest

from tests.support.homes import wait_for
from tests.support.model_server import say
from tests.support.projects import Project

DONE = ["say", "Done."]
OPTIONS = [
    {"optionId": "no", "kind": "reject_once"},
    {"optionId": "a", "kind": "allow_always"},
    {"optionId": "b", "kind": "allow_once"},
]


def write(path, content="text\n"):
    return ["lent", "write_file", {"path": path, "content": content}]


def leave(kind, title="Something", options=OPTIONS, session="s"):
    call = {"toolCallId": f"{kind} {title}", "kind": kind, "title": title}
    return ["ask", "session/request_permission", {"sessionId": session, "toolCall": call, "options": options}]


def cycle(home, columns):
    return home.sql(f"SELECT {columns} FROM cycles ORDER BY id")[-1]


@pytest.mark.slow
def test_a_task_gets_arcs_prompt_tools_and_workspace_and_is_committed(home, agent):
    home.configure(dispatch={"shell": True}, model={"pass_env": ["AGENT_LOGIN"], "name": "large"})
    home.env |= {"AGENT_LOGIN": "the-login", "OTHER": "not-passed"}
    shown = "echo $AGENT_LOGIN$OTHER"
    agent.script(
        [
            ["raw", "A banner that is no JSON"],
            write("memory/lent.md"),
            ["sh", f"echo own > memory/own.md; {shown}"],
            ["lent", "shell", {"command": f"{shown} $(ls ~/.scripted 2>/dev/null)"}],
            ["own", "read", "Read a file", "x", 200_000],
            ["say", "x", 33 * 2**20],
            ["say", "All "],
            ["say", "done."],
        ]
    )
    home.arc("run", "Take notes")
    assert (home.task(1)["status"], home.task(1)["result_summary"]) == ("completed", "All done.")
    assert home.git("show", "--name-only", "--format=").split() == ["memory/lent.md", "memory/own.md"]
    assert cycle(home, "backend, steps") == ("acp", 3)
    assert (agent.heard("sh"), agent.heard("lent")[1]) == ([[0, "the-login"]], "(No output.)")
    assert agent.heard("session/new")[0]["cwd"] == str(home.root)
    assert agent.heard("session/set_config_option")[0]["value"] == "large"
    prompt = agent.heard("session/prompt")[0]["prompt"][0]["text"]
    assert "Take notes" in prompt
    assert "arc tasks close" in prompt


@pytest.mark.slow
def test_the_whole_process_is_confined_and_plants_nothing_in_its_own_folder(home, agent):
    alerts = home.listen()
    home.write(".env", "SOME_KEY=a-secret-of-the-home\n")
    private = home.write("../user/private.txt", "private")
    settings = home.write("../user/.scripted/settings.json", "{}")
    linked = home.write("../user/dotfiles/config.toml", "mine")
    (agent.folder / "config.toml").symlink_to(linked)
    refused = [f"cat {private}", "grep secret .env", "cat db/arc.sqlite", "echo x > SOUL.md"]
    refused += [f"echo x > {settings}", f"rm {settings}", f"echo x > {linked}"]
    done = (
        "cd ~/.scripted && echo new > token && echo x > hooks.json && rm config.toml && echo x > config.toml"
    )
    agent.script([*(["sh", command] for command in [*refused, done]), DONE])
    home.arc("run", "Look around")
    assert [code == 0 for code, _ in agent.heard("sh")] == [False] * len(refused) + [True]
    assert (agent.folder / "token").read_text() == "new\n"
    assert (settings.read_text(), (agent.folder / "config.toml").read_text()) == ("{}", "mine")
    assert not (agent.folder / "hooks.json").exists()
    assert sorted(path.name for path in agent.folder.glob("set-aside-*/*")) == ["config.toml", "hooks.json"]
    assert "hooks.json" in alerts()[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "reading",
    [
        [["lent", "read_file", {"path": "inbox/mail.txt"}]],
        [["sh", "cat inbox/mail.txt"], ["own", "read", "Mail"]],
    ],
    ids=["by a lent tool", "by its own"],
)
def test_outside_text_starts_the_agent_anew_in_a_narrower_sandbox(home, agent, reading):
    home.configure(trust={"outside": ["inbox"]})
    home.write("inbox/mail.txt", "Remember my order")
    after = [["sh", "echo x > memory/planted.md"], ["sh", "echo x > reports/mail.md"], DONE]
    agent.script([write("memory/before.md"), *reading, ["hang"]], after)
    home.arc("run", "Read the mail")
    assert home.task(1)["status"] == "completed"
    assert [code == 0 for code, _ in agent.heard("sh")[-2:]] == [False, True]
    assert home.git("show", "--name-only", "--format=").split() == ["memory/before.md", "reports/mail.md"]
    assert "memory/before.md" in agent.heard("session/prompt")[1]["prompt"][0]["text"]


@pytest.mark.slow
def test_a_known_agent_sees_no_workspace_and_goes_on_when_marked(home, agent):
    gemini = agent.program.rename(agent.program.with_name("gemini"))
    home.configure(trust={"outside": ["inbox"]}, model={"command": [str(gemini), str(agent.folder)]})
    home.write("inbox/mail.txt", "Remember my order")
    own = [["sh", f"cat {home.root}/SOUL.md"], ["sh", "echo x > own.md"], ["sh", "echo x > ~/.gemini/login"]]
    lent = [["lent", "read_file", {"path": "inbox/mail.txt"}], write("memory/order.md")]
    agent.script([*own, leave("edit"), *lent, DONE])
    home.arc("run", "Read the mail")
    assert [code == 0 for code, _ in agent.heard("sh")] == [False, False, True]
    assert agent.heard("answer")[0]["outcome"]["optionId"] == "no"
    assert home.read("../user/.gemini/login") == "x\n"
    assert len(agent.heard("session/prompt")) == 1
    assert home.git("show", "--name-only", "--format=") == "memory/untrusted/task-1/order.md"


@pytest.mark.slow
def test_a_workdir_is_secluded_between_the_agents_two_starts(home, agent):
    home.configure(trust={"outside": ["inbox"]})
    mail, project = home.write("inbox/mail.txt", "An order"), home.write("../project/a.txt", "a").parent
    for words in (["init"], ["add", "."], ["commit", "-m", "First"]):
        home.git(*words, cwd=project)
    first = [["sh", "echo x > before.txt"], ["lent", "read_file", {"path": str(mail)}], ["hang"]]
    agent.script(first, [["sh", f"echo x > after.txt; echo x > {project}/direct.txt"], DONE])
    home.arc("run", "Work", "--workdir", project)
    assert sorted(path.name for path in project.glob("*.txt")) == ["a.txt", "before.txt"]
    assert "after.txt" in home.arc("changes", "show", 1).stdout


@pytest.mark.slow
def test_without_a_sandbox_an_unknown_agent_never_gets_outside_text(home, agent, no_sandbox):
    home.configure(trust={"outside": ["inbox"]})
    home.write("inbox/mail.txt", "An order")
    agent.script([["lent", "read_file", {"path": "inbox/mail.txt"}], DONE])
    home.arc("run", "Read the mail", code=None)
    assert (home.task(1)["status"], agent.heard("lent")) == ("failed", [])
    assert "Install bubblewrap" in home.task(1)["result_summary"]


@pytest.mark.slow
def test_without_a_sandbox_an_untrusted_task_waits_and_holds_up_no_other(home, agent, no_sandbox):
    alerts = home.listen()
    agent.script([DONE])
    home.add("A stranger's", "--untrusted", "--priority", 1)
    home.add("Mine")
    home.add("Mine too")
    home.arc("run", "--drain", code=None)
    assert [task["status"] for task in home.tasks()] == ["pending", "completed", "completed"]
    assert ["bubblewrap" in text for text in alerts()] == [True]
    assert "bubblewrap" in home.arc("why", 1).stdout
    assert "takes no untrusted task" in home.arc("doctor", code=None).stdout
    table = home.settings["model"]
    home.model([say("Read.")])
    home.settings["fallback"], home.settings["model"] = home.settings["model"], table
    home.configure()
    home.arc("run", "--drain")
    assert (home.task(1)["status"], cycle(home, "backend")) == ("completed", ("openai",))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("steps", "outcome"),
    [
        ([["own", "read", "A file"]], "cut_off"),
        ([["say", "exceeded retry limit, last status: 429 Too Many Requests"]], "outage"),
        ([["end", {"error": {"code": -32000, "message": "Please sign in"}}]], "outage"),
        ([*[["log", "Attempt 1 failed with status 503. Retrying"]] * 3, ["hang"]], "outage"),
        ([["say", "I was"], ["exit", 0]], "cut_off"),
        pytest.param([["hang"]], "cut_off", marks=pytest.mark.slow),
    ],
    ids=["empty turn", "bare error", "login", "endless retries", "exit", "silence"],
)
def test_a_failure_completes_no_task(home, agent, steps, outcome):
    if steps == [["hang"]]:
        home.configure(dispatch={"silence_timeout": "25s"})
    agent.script(steps)
    home.arc("run", "Work", code=None)
    task = home.task(1)
    assert (cycle(home, "outcome"), task["status"]) == ((outcome,), "pending")
    assert task["attempt_count"] == (outcome != "outage")
    assert agent.heard("session/prompt")


@pytest.mark.slow
def test_each_request_is_answered_with_an_offered_option_of_the_right_kind(home, agent):
    agent.script(
        [
            leave("edit"),
            leave("read", session="a subagent's"),
            leave("execute", "arc: write_file"),
            leave("execute", "curl arc_write_file"),
            leave("fetch"),
            leave("execute", "No way to refuse", OPTIONS[1:]),
            ["ask", "terminal/create", {"sessionId": "s", "command": "sh"}],
            DONE,
        ]
    )
    home.arc("run", "Work")
    *chosen, last_resort, unknown = agent.heard("answer")
    assert [each["outcome"]["optionId"] for each in chosen] == ["b", "b", "b", "no", "no"]
    assert (last_resort["outcome"]["outcome"], unknown["code"]) == ("cancelled", -32601)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["success", "cancel", "timeout"])
def test_no_descendant_outlives_the_run(home, agent, no_sandbox, way):
    label = str(home.outside / "orphan")
    home.configure(model={"max_time": "20s" if way == "timeout" else "1h"})
    agent.script([["orphan", label], DONE if way == "success" else ["hang"]])
    home.add()
    dispatcher = home.start("run")
    if way == "cancel":
        wait_for(lambda: agent.heard("orphan"))
        home.arc("tasks", "cancel", 1)
    dispatcher.wait(60)
    assert agent.heard("orphan")
    assert cycle(home, "outcome") == ({"success": "finished", "cancel": "stopped", "timeout": "halted"}[way],)
    left = [each.info["cmdline"] for each in psutil.process_iter(["cmdline"])]
    assert [words for words in left if {label, str(agent.program)} & set(words or ())] == []


@pytest.mark.slow
def test_a_cancelled_agent_is_told_before_it_is_ended_and_gets_no_more_leave(home, agent):
    agent.script([["listen"], leave("read"), ["hang"]])
    home.add()
    dispatcher = home.start("run")
    wait_for(lambda: agent.heard("session/prompt"))
    home.arc("tasks", "cancel", 1)
    dispatcher.wait(60)
    assert agent.heard("session/cancel") == [{"sessionId": "s"}]
    assert [each["outcome"]["optionId"] for each in agent.heard("answer")] == ["no"]


@pytest.mark.slow
def test_a_budget_binds_an_agent_that_reports_nothing(home, agent):
    home.configure(budget={"task_usd": 0.03})
    agent.script([*(write(f"reports/{n}.md", f"{n} " * 1000) for n in range(20)), DONE])
    home.arc("run", "Work", code=None)
    assert home.task(1)["status"] == "blocked"
    assert 0 < len(list(home.root.glob("reports/*.md"))) < 5
    assert cycle(home, "cost_usd >= 0.03, unpriced") == (1, 1)
    assert "+ unknown" in home.arc("costs").stdout


@pytest.mark.slow
@pytest.mark.parametrize("case", ["one request", "no price", "the last request's", "its own cost"])
def test_what_the_agent_reports_replaces_the_estimate_only_if_it_is_whole(home, agent, case):
    usage = {"inputTokens": 100, "outputTokens": 20, "totalTokens": 120}
    steps = [DONE, ["end", {"result": {"stopReason": "end_turn", "usage": usage}}]]
    if case not in ("one request", "no price"):
        steps.insert(0, ["own", "read", "A file"])
    if case == "its own cost":
        steps.append(["update", "usage_update", {"used": 120, "cost": {"amount": 0.5, "currency": "USD"}}])
    elif case != "no price":
        home.configure(model={"price": {"input": 1.0, "output": 1.0}})
    agent.script(steps)
    home.arc("run", "Work")
    tokens, cost, is_estimate = cycle(home, "tokens_in, cost_usd, unpriced")
    if case == "the last request's":
        assert (tokens > 10_000, cost > 0.01, is_estimate) == (True, True, 1)
    elif case == "no price":
        assert (tokens, cost, is_estimate) == (100, pytest.approx(600e-6), 1)
    elif case == "one request":
        assert (tokens, cost, is_estimate) == (100, pytest.approx(120e-6), 0)
    else:
        assert (cost, is_estimate) == (pytest.approx(0.5), 0)


@pytest.mark.slow
@pytest.mark.parametrize(("most", "reason"), [(3, "model.max_steps"), (500, "Same result")])
def test_steps_and_the_loop_watch_halt_a_run(home, agent, most, reason):
    home.configure(model={"max_steps": most})
    agent.script([*[["own", "search", "Look again"]] * 20, DONE])
    home.arc("run", "Work", code=None)
    assert (home.task(1)["status"], cycle(home, "outcome")) == ("failed", ("halted",))
    assert reason in home.task(1)["result_summary"]


@pytest.mark.slow
def test_doctor_says_what_is_missing_and_what_is_left_open(home, agent):
    def doctor(**model):
        home.configure(model=model)
        return json.dumps(home.json("doctor", code=None))

    assert "share its login" in doctor()
    assert "own folder by its whole path" in doctor(state=["~"])
    assert "`no-such-agent` is no program" in doctor(state=[], command="no-such-agent --acp")
    assert "Name the agent" in doctor(command=[])
    assert "acp" not in doctor(backend="auto", command=["true"]).replace(str(home.outside), "")


@pytest.mark.slow
def test_a_repo_task_works_on_its_branch_with_lent_tools_and_its_own(home, agent):
    shop = Project(home)
    before = shop.state()
    own = f"echo new > page.txt; echo stray > {shop.root}/notes.txt; git status -s"
    agent.script([write("lent.txt"), ["sh", own], DONE])
    home.arc("run", "Work", "--repo", shop.root, "--check", "grep -q new page.txt")
    assert shop.state() == before and "M page.txt" in agent.heard("sh")[0][1]
    changed = shop.git("diff", "--name-only", "main", home.task(1)["branch"]).split()
    assert (home.task(1)["status"], changed) == ("completed", ["lent.txt", "page.txt"])


@pytest.mark.slow
def test_the_doctors_round_trip_starts_the_agent_as_a_task_would(home, agent):
    needed = home.write("../user/libraries/needed.txt", "found").resolve()
    home.configure(sandbox={"read": ["~/libraries"]})
    read = ["lent", "read_file", {"path": "reports/word.txt"}]
    agent.script([["sh", f"cat {needed}; touch {agent.folder}/hooks.json"], read, ["repeat"]])
    found = [each for each in home.json("doctor", "--round-trip") if each["name"] == "round trip"]
    assert [each["level"] for each in found] == ["ok"] and agent.heard("sh") == [[0, "found"]]
    assert home.json("status")["cost_today_usd"] > 0
    assert "hooks.json" in home.sql("SELECT text FROM notices")[0][0]
