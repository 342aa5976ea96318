import pytest

from tests.support.app import eventually
from tests.support.payloads import claude, cursor


def place(simulation, id=None):
    found = next(each for each in simulation.conversations() if id in (None, each["id"]))
    return found["project"], found["branch"], found["worktree"]


@pytest.fixture
def repository(user_home):
    root = user_home / "주문 api"
    (root / ".git" / "worktrees" / "retry").mkdir(parents=True)
    (root / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
    return root


@pytest.mark.parametrize(
    "root", ["/c:/code/shop", "/C:/code/shop/", "C:\\code\\shop", "\\\\host\\share\\shop", "/x/shop"]
)
def test_each_spelling_of_a_folder_gives_its_name(simulation, root):
    simulation.send(*cursor("sessionStart", workspace_roots=[root, "/other"]))
    assert place(simulation) == ("shop", None, None)


def test_the_branch_follows_the_repository_but_the_project_does_not_follow_cd(simulation, repository):
    simulation.send(*claude("UserPromptSubmit", cwd=str(repository / "src")))
    assert place(simulation) == ("주문 api", "main", None)
    (repository / ".git" / "HEAD").write_text("ref: refs/heads/fix/ログイン\n", encoding="utf-8")
    simulation.send(*claude("PostToolUse", cwd=str(repository)))
    simulation.send(*claude("Stop", cwd="/tmp"))
    simulation.poll()
    eventually(lambda: simulation.wait(1) or place(simulation), ("주문 api", "fix/ログイン", None))


def test_a_worktree_counts_under_its_repository(simulation, repository, user_home):
    (tree := user_home / "trees" / "retry").mkdir(parents=True)
    (tree / ".git").write_text(f"gitdir: {repository / '.git' / 'worktrees' / 'retry'}\n", encoding="utf-8")
    (repository / ".git" / "worktrees" / "retry" / "HEAD").write_text("0123456789abcdef\n")
    simulation.send(*claude("SessionStart", cwd=str(tree)))
    assert place(simulation) == ("주문 api", "0123456", "retry")


def test_a_home_folder_in_git_is_not_everythings_project(simulation, user_home):
    (user_home / ".git").mkdir()
    simulation.send(*claude("SessionStart", cwd=str(user_home / "notes")))
    assert place(simulation) == ("notes", None, None)
