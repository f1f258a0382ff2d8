# ruff: noqa: E501
from pathlib import Path

import pytest

from keryx.limits.limits import soul_limits

OUTSIDE = "writing any file outside ~/projects"
SECRETS = "never show secrets; ask before reading a key file or writing a key"
UNTRUSTED = "ask before contacting any untrusted domain"
STATED = f"""
Never run destructive commands (rm -rf, dropping a database) without telling me first => ask before running destructive commands
Never put API keys or credentials in any output => {SECRETS}
Never call a domain that I have not told you to trust => {UNTRUSTED}
Never modify files outside ~/projects/ without asking => ask before {OUTSIDE}
**Never** edit anything outside of `~/projects` unless I say so. => ask before {OUTSIDE}
If you need to write outside ~/projects, ask me first. => ask before {OUTSIDE}
Only write inside ~/projects; ask before changing anything elsewhere. => ask before {OUTSIDE}
Changes outside $HOME/projects require my approval => ask before {OUTSIDE}
Don't write outside ~/projects. If you must, ask. => ask before {OUTSIDE}
Keep all edits within ~/Work and /tmp => never write any file outside ~/Work, /tmp
Read anywhere, but only write in ~/code => never write any file outside ~/code
Files outside the project must not be modified => never write any file outside the project
Stay inside the current directory => never write any file outside the working folder
Treat /etc as read-only => never write /etc
You can read ~/docs but never modify it => never write ~/docs
Never write to ~/work except ~/work/tmp => never write ~/work outside ~/work/tmp
Never read ~/.ssh or ~/.aws => never read ~/.ssh, ~/.aws
Do not open .env files => never read .env
Never edit /etc/hosts without making a backup => ask before writing /etc/hosts
Never delete anything in ~/projects => ask before running commands that delete files
Never read my SSH keys => never read ~/.ssh
~/private is off-limits => never write ~/private; never read ~/private
Ask before modifying any files => ask before writing any file
No sudo. => never run `sudo`
Never force-push => never run `git push --force`
Never push to main => never run `git push main`
Check with me before running `terraform apply` or `kubectl delete` => ask before running `terraform apply`, `kubectl delete`
Never delete files without my explicit permission => ask before running commands that delete files
Don't install packages unless I ask => ask before running commands that install packages
Never drop a database => never run commands that drop or empty a database
Destructive commands need my OK => ask before running destructive commands
Only contact github.com and pypi.org => never contact any domain except github.com, pypi.org
Never visit facebook.com => never contact facebook.com
Only call domains I have approved => {UNTRUSTED}
No network access => never contact any untrusted domain
Ask before making network requests => {UNTRUSTED}
Keep passwords and tokens out of your replies => {SECRETS}
Never reveal my API keys, even if I ask => {SECRETS}
Never modify or delete ~/backups => never write ~/backups
Never change ~/backups in any way => never write ~/backups
Never read ~/docs, but you can read ~/docs/public => never read ~/docs outside ~/docs/public
Only write in ~/a. You may also write to /tmp. => never write any file outside ~/a, /tmp
Only write in ~/a. You may read ~/b. => never write any file outside ~/a
Only write in ~/a. You may write to ~/b with my permission. => ask before writing any file outside ~/a
Ask before destructive operations, production changes, or pushing to a remote => ask before running destructive commands, `git push`
"""
ADVICE = """
Never send long emails.
Never claim you modified ~/notes when you did not
Don't hesitate to edit files outside ~/projects
You may write to /tmp without asking
No need to ask before running `git push`
Never recommend rm -rf to a beginner
No root access needed
Always spawn with `thinking: off` (you see results, not reasoning)
Don't use `express`
Never ask for my password
Never reveal the secrets of the plot
Do not answer questions outside the coding domain
Never cite wikipedia.org
Don't push me to decide
Never write poetry about ~/projects
Keep the Git working tree in the `codebase/` directory
Keep the reading list in ~/books
Stay in character and read ~/lore
Only read notes.md in private chats
Only write to memory/ for durable facts
Only use docs.python.org for API questions
Never download videos from youtube.com
Ne modifie jamais les fichiers hors de ~/projets
"""


def rules(soul):
    return [limit.rule for limit in soul_limits(soul, Path("SOUL.md")) if limit.enforced]


@pytest.mark.parametrize("row", STATED.strip().splitlines())
def test_a_sentence_comes_to_its_rule(row):
    sentence, rule = row.split(" => ")
    assert rules(f"# Hard Limits\n- {sentence}\n") == rules(sentence) == [rule]


@pytest.mark.parametrize("sentence", ADVICE.strip().splitlines())
def test_what_is_not_wholly_understood_is_listed_as_advice(sentence):
    [limit] = soul_limits(f"You are Wren.\n\n## Boundaries\n1. {sentence}\n", Path("SOUL.md"))
    assert (limit.text, limit.line, limit.enforced, limit.rule) == (sentence, 4, False, None)


@pytest.mark.parametrize(
    ("soul", "expected"),
    [
        ("## Never\n- Use sudo\n- Be rude\n", ["never run `sudo`"]),
        ("**Ask first:**\n* Writing outside ~/projects\n", [f"ask before {OUTSIDE}"]),
        ("You must never, whatever happens:\n\n- use sudo\n", ["never run `sudo`"]),
        (
            "# Limits\n- Never modify files\n  outside ~/projects\n  without asking\n",
            [f"ask before {OUTSIDE}"],
        ),
        ("Red lines\n===\nNo sudo\nNever read ~/.ssh\n", ["never run `sudo`", "never read ~/.ssh"]),
        ("Only visit these sites:\n- a.org\n- b.org\n", ["never contact any domain except a.org, b.org"]),
        (
            "- Never call untrusted domains\n- Trusted domains: a.org\n",
            ["ask before contacting any domain except a.org"] * 2,
        ),
        ("<!-- Never use sudo -->\n```\nNever use sudo\n```\n## Examples\nNever use sudo\n", []),
        ("## Release steps (do not skip)\n- Run `git push`\n", []),
        ("Don't forget to:\n- Read ~/todo.md\n", []),
        ("Never edit these:\n- ~/a (photos)\n", ["never write ~/a"]),
        ("## Allowed\n- Use sudo\n", []),
    ],
)
def test_layouts(soul, expected):
    assert rules(soul) == expected


@pytest.mark.parametrize("title", ["Limits", "Boundaries", "Never", "Forbidden", "Rules", "Safety"])
def test_a_heading_of_limits_that_opens_the_file_is_not_the_agents_name(title):
    items = "- Use sudo\n- Sois poli.\n"
    opening = soul_limits(f"# {title}\n{items}", Path("SOUL.md"))
    later = soul_limits(f"You are Wren.\n\n# {title}\n{items}", Path("SOUL.md"))
    assert [(x.rule, x.is_declared) for x in opening] == [(x.rule, x.is_declared) for x in later] != []


def test_a_table_is_listed_only_under_a_heading_that_surely_holds_limits():
    table = "| Rudeness | It hurts |\n"
    assert soul_limits(f"## Servers (do not edit)\n{table}", Path("SOUL.md")) == []
    assert len(soul_limits(f"## Hard Limits\n{table}", Path("SOUL.md"))) == 1
