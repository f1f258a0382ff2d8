"""Memory, earlier conversations, skills and the web."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct

from keryx.agent.feature import Context
from keryx.core.effects import Effect
from keryx.core.errors import KeryxError
from keryx.core.messages import Text, ToolResult
from keryx.core.notice import ignore
from keryx.core.tool import Tool
from keryx.memory.file import files_in_use, memory_files, project_memory
from keryx.providers.small_model.plans import NOT_YET
from keryx.skills.library import Skill
from keryx.small_model.folder import refuse_a_guess
from keryx.small_model.simple_tool import SimpleTool, WordsArgs, best_match
from keryx.text.display import one_line

HITS = 3
SKILL_WIDTH = 120
_THIS_REPOSITORY = r"(?i)\b(?:this|the current) (?:repo|repository|project|codebase)\b"


class NoArgs(Struct):
    """For a tool that takes nothing."""


class FactArgs(Struct):
    """One sentence to keep."""

    # Held to the third person, or the model saves its own reply.
    fact: Annotated[str, Meta(extra_json_schema={"pattern": r'^The user[^"\\\r\n]+$'})]


class Remember(SimpleTool[FactArgs]):
    """Adds an entry to USER.md, or to MEMORY.md where that is the only one turned on.

    A fact that speaks of "this repository" goes to its PROJECT.md.
    """

    name, behind = "remember", "memory"
    description = "save a lasting fact that the user wants you to keep"
    arguments = FactArgs

    def effects(self, args: FactArgs) -> Sequence[Effect]:
        refuse_a_guess(self.context)
        return super().effects(args)

    def translated(self, args: FactArgs) -> dict[str, Any]:
        home, config = self.context.home, self.context.config
        if re.search(_THIS_REPOSITORY, args.fact):
            project = project_memory(home, config, self.context.cwd, ignore)
            if project and project.enabled:
                return {"target": "project", "content": args.fact}
        files = memory_files(home, config)
        return {"target": "user" if files["user"].enabled else "memory", "content": args.fact}

    def told(self, args: FactArgs, value: Any) -> str:
        return "Saved."


class Forget(SimpleTool[WordsArgs]):
    """Removes the one line of any memory file that the words clearly mean."""

    name, behind = "forget", "memory"
    description = "erase a saved fact about the user"
    arguments = WordsArgs

    def translated(self, args: WordsArgs) -> dict[str, Any]:
        target, line = _saved_line(self.context, args.words)
        return {"target": target, "action": "remove", "old_text": line}

    def told(self, args: WordsArgs, value: Any) -> str:
        return "Erased."


class NewFactArgs(Struct):
    """A saved fact, and what is true in its place."""

    old: str
    new: str


class UpdateFact(SimpleTool[NewFactArgs]):
    """Replaces the one line of any memory file that the model clearly means."""

    name, behind = "update_fact", "memory"
    description = "correct a saved fact about the user"
    arguments = NewFactArgs

    def translated(self, args: NewFactArgs) -> dict[str, Any]:
        target, line = _saved_line(self.context, args.old)
        content = line.replace(args.old, args.new) if args.old and args.old in line else args.new
        return {"target": target, "action": "replace", "old_text": line, "content": content}

    def told(self, args: NewFactArgs, value: Any) -> str:
        return "Saved."


def _saved_line(context: Context, words: str) -> tuple[str, str]:
    """The line that the words mean, after its file's name to the memory tool."""
    files = files_in_use(context.home, context.config, context.cwd, ignore)
    entries = [(file.target, entry) for file in files for entry in file.with_inherited(ignore)]
    lines = [(target, line) for target, entry in entries for line in entry.split("\n") if line.strip()]
    return lines[best_match(words, [line for _, line in lines], "saved fact")]


class SearchChats(SimpleTool[WordsArgs]):
    """The best few passages of earlier conversations."""

    name, behind = "search_chats", "session_search"
    description = "look up what was said in earlier conversations"
    arguments = WordsArgs

    def translated(self, args: WordsArgs) -> dict[str, Any]:
        return {"query": args.words, "limit": HITS}

    def told(self, args: WordsArgs, value: Any) -> str:
        hits = value.get("results", value.get("recent"))
        lines = [f"{hit['date'][:10]}: {hit.get('snippet') or hit['title']}" for hit in hits]
        return "\n".join(lines) or "Nothing found."


class FollowSkill(SimpleTool[NoArgs]):
    """One skill, as a tool of its own name: that is how a small model asks for it."""

    behind = "skill_view"
    arguments = NoArgs

    def __init__(self, usual: Tool[Any], context: Context, skill: Skill) -> None:
        super().__init__(usual, context)
        self.name, self.description = skill.name, one_line(skill.description, SKILL_WIDTH)
        self._skill = skill

    def translated(self, args: NoArgs) -> dict[str, Any]:
        return {"name": self._skill.name}

    def told(self, args: NoArgs, value: Any) -> str:
        lines = [f"{NOT_YET} Follow these instructions now:", value["content"]]
        if value.get("more"):
            lines.append(f"[The rest is in {self._skill.path}.]")
        if value.get("linked_files"):
            lines.append(f"[Its files are in {self._skill.folder}: {', '.join(value['linked_files'])}]")
        return "\n".join(lines)


class SearchWeb(SimpleTool[WordsArgs]):
    """The best few pages."""

    name = behind = "web_search"
    description = "search the internet, for news or weather"
    arguments = WordsArgs

    def translated(self, args: WordsArgs) -> dict[str, Any]:
        return {"query": args.words, "limit": HITS}


class AddressArgs(Struct):
    """One page."""

    url: str


class ReadPage(SimpleTool[AddressArgs]):
    """The start of one page's text."""

    name, behind = "read_page", "web_extract"
    description = "read a web page"
    arguments = AddressArgs

    def translated(self, args: AddressArgs) -> dict[str, Any]:
        messages = self.context.session.messages
        parts = (part for message in messages if message.role != "assistant" for part in message.parts)
        given = [self.context.session.system, *(p.text for p in parts if isinstance(p, Text | ToolResult))]
        address = args.url.split("://")[-1].rstrip("/")
        if (self.context.cwd / address).exists():
            raise KeryxError(f"{address} is a file here, not a web page.")
        if not any(address in text for text in given):  # a small model makes addresses up
            raise KeryxError("Nobody gave that address. Use web_search to find one.")
        return {"urls": [args.url]}

    def told(self, args: AddressArgs, value: Any) -> str:
        [page] = value["results"]
        return f"{page['title']}\n{page['content']}" + ("\n[The page goes on.]" * ("next_offset" in page))

    def failure(self, value: Any) -> str:
        return str(value["results"][0]["error"])
