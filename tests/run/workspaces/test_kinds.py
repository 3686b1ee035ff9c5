"""Which kind of workspace a task gets: the table of docs/workspaces.md, and its exceptions."""

from arc.access import marking
from arc.run.workspaces import kinds
from arc.store import tasks

# What is true of the task, where it works, and how it then has the home and that project.
TABLE = [
    ("", "", "IN_PLACE NO_GIT"),
    ("", "project", "IN_PLACE IN_PLACE"),
    ("", "home", "IN_PLACE IN_PLACE"),
    ("", "ignored", "IN_PLACE IN_PLACE"),
    ("review", "", "HELD NO_GIT"),
    ("review", "project", "HELD HELD"),
    ("untrusted", "home", "HELD HELD"),
    ("untrusted beside", "ignored", "HELD HELD"),
    ("untrusted", "checkout", "HELD HELD"),
    ("untrusted", "plain", "HELD NO_GIT"),
    ("", "repo", "IN_PLACE BRANCH"),
    ("review", "repo", "HELD BRANCH"),
    ("beside", "repo", "APART BRANCH"),
    ("beside", "", "APART NO_GIT"),
    ("beside", "project", "APART APART"),
    ("beside", "ignored", "APART NO_GIT"),
    ("workflow", "checkout", "APART APART"),
    ("marked", "", "IN_PLACE NO_GIT"),
    ("marked", "project", "IN_PLACE HELD"),
    ("marked", "home", "APART HELD"),
    ("marked beside", "project", "APART HELD"),
    ("marked", "ignored", "IN_PLACE HELD"),
    ("marked beside", "ignored", "APART HELD"),
    ("marked workflow", "checkout", "APART APART"),
]


def test_each_task_gets_the_kind_that_the_table_names(home, shop):
    shop.write(".gitignore", "scratch/\n")
    shop.write("scratch/a.txt", "")
    home.git("init", home.root / "worktrees/fix")
    folders = {
        "project": shop.root,
        "home": home.root / "memory",
        "ignored": shop.root / "scratch",
        "checkout": home.root / "worktrees/fix",
        "plain": home.outside,
    }
    numbers, chosen = (home.add("Plain"), home.add("Marked")), []
    with home.app() as app:
        plain, marked = (tasks.get(app.db, number) for number in numbers)
        marking.mark(app, marked, "a page")
        for facts, where, _ in TABLE:
            task = (marked if "marked" in facts else plain)._replace(
                review="review" in facts,
                untrusted="untrusted" in facts,
                source="workflow:fix" if "workflow" in facts else "human",
                workdir=str(folders[where]) if where in folders else None,
                repo=str(shop.root) if where == "repo" else None,
            )
            kind = kinds.choose(app, task, kinds.Workdir.of(app, task), beside_others="beside" in facts)
            chosen.append((facts, where, f"{kind.home.name} {kind.project.name}"))
    assert chosen == TABLE
