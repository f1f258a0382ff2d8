"""`keryx cron`."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import click

from keryx.core.errors import KeryxError
from keryx.core.notice import Notice
from keryx.frontends.cli.common import DefaultGroup, add_aliases, home_and_config, json_option, print_json
from keryx.frontends.cli.output import echo, show_notice
from keryx.text.display import one_line

if TYPE_CHECKING:
    from keryx.cron.claims import Claim
    from keryx.cron.job import Job
    from keryx.cron.run import JobResult
    from keryx.cron.store import JobStore

job_argument = click.argument("name", metavar="JOB")
_FIELDS = (
    click.option("--name", help="What to call the job."),
    click.option("--deliver", metavar="TO", help="local, all, telegram, discord or PLATFORM:CHAT[:THREAD]."),
    click.option("--repeat", type=click.IntRange(0), metavar="N", help="Stop after N runs; 0 never stops."),
    click.option("--skill", "skills", multiple=True, metavar="SKILL", help="Load a skill."),
    click.option("--workdir", metavar="DIR", help="Work in this folder, under its rules."),
    click.option(
        "--toolsets", "enabled_toolsets", multiple=True, metavar="A,B", help="Offer only these tools."
    ),
    click.option("--model", help="Use this model."),
    click.option("--provider", metavar="NAME", help="Use this provider."),
    click.option("--timezone", metavar="ZONE", help="Read the schedule in this zone, not in yours."),
    click.option("--script", metavar="FILE", help="Run this file from the home's scripts/ first."),
    click.option("--no-agent/--agent", default=None, help="Deliver the script's output, with no model."),
    click.option("--context-from", multiple=True, metavar="JOB", help="Pass on that job's latest output."),
    json_option,
)


def _job_fields(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_FIELDS):
        command = option(command)
    return command


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: _items(value) if isinstance(value, tuple) else value for name, value in fields.items()}


def _items(values: tuple[str, ...]) -> list[str] | None:
    """Of an option that may be repeated, or hold commas. None if it was not given."""
    if not values:
        return None
    return [item.strip() for item in ",".join(values).split(",") if item.strip()]


def _store() -> "JobStore":
    from functools import cache

    from keryx.cron.store import JobStore

    return JobStore(*home_and_config(), cache(show_notice))  # the file is read more than once


@click.group(cls=DefaultGroup, default="list")
def cron() -> None:
    """Run prompts on a schedule. JOB is an id, the start of one, or a name."""


@cron.command()
@click.argument("schedule")
@click.argument("prompt", required=False)
@_job_fields
def create(as_json: bool, **fields: Any) -> None:
    """Add a job. SCHEDULE is like 30m, "every 2h", "0 9 * * mon-fri" or "2030-01-31 09:00"."""
    from keryx.cron.operations import create_job

    store = _store()
    _report("Created", store, create_job(store, _given(fields)), as_json)


@cron.command()
@click.argument("job_name", metavar="JOB")
@click.option("--schedule", help="When it runs.")
@click.option("--prompt", help="What it does.")
@click.option("--add-skill", "add_skills", multiple=True, metavar="SKILL", help="Load this skill too.")
@click.option("--remove-skill", "remove_skills", multiple=True, metavar="SKILL", help="Stop loading it.")
@click.option("--clear-skills", is_flag=True, default=None, help="Load no skill.")
@_job_fields
def edit(job_name: str, as_json: bool, **fields: Any) -> None:
    """Change a job. An empty value clears a field."""
    from keryx.cron.operations import edit_job

    store = _store()
    _report("Changed", store, edit_job(store, job_name, _given(fields)), as_json)


@cron.command("list")
@click.option("--all", is_flag=True, hidden=True, expose_value=False)  # Hermes hides paused jobs without it
@json_option
def list_jobs(as_json: bool) -> None:
    """List the jobs, and how each last went."""
    store = _store()
    jobs = store.jobs()
    if as_json:
        print_json(jobs)
    else:
        echo("\n\n".join(map(_described, jobs)) or "There are no jobs. Add one with `keryx cron create`.")
    _warn_about(store, jobs)


@cron.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the schedule is being kept, and what runs next."""
    from keryx.cron.operations import schedule_status

    found = schedule_status(_store())
    if as_json:
        print_json(found)
        return
    echo(
        "The gateway is running." if found.gateway_running else "The gateway is not running, so no job will."
    )
    echo(f"Active jobs: {found.active_jobs}")
    if found.next_run_at:
        echo(f"Next run: {_to_the_minute(found.next_run_at)}")


@cron.command()
@job_argument
@json_option
def pause(name: str, as_json: bool) -> None:
    """Stop a job from running."""
    from keryx.cron.operations import pause_job

    store = _store()
    _report("Paused", store, pause_job(store, name), as_json)


@cron.command()
@job_argument
@json_option
def resume(name: str, as_json: bool) -> None:
    """Put a paused job back on its schedule."""
    from keryx.cron.operations import resume_job

    store = _store()
    _report("Resumed", store, resume_job(store, name), as_json)


@cron.command()
@job_argument
def remove(name: str) -> None:
    """Delete a job. Its outputs stay."""
    echo(f"Removed job {_store().remove(name).title}.")


@cron.command()
@job_argument
@json_option
def run(name: str, as_json: bool) -> None:
    """Run a job now and print its output. Its schedule stays as it is."""
    from keryx.cron.claims import claim_now

    store = _store()
    [result] = _run_all(store, [claim_now(store, name)])
    if as_json:
        print_json(result)
    elif result.output:
        echo(result.output)
    _fail_on([result])


@cron.command()
@json_option
def tick(as_json: bool) -> None:
    """Run the jobs that are due, then exit. For a system scheduler, in place of the gateway."""
    from keryx.cron.claims import claim_all_due

    store = _store()
    if (store.home.data_dir / "posts.db").exists():
        import asyncio

        from keryx.messaging.delivery import deliver_kept

        asyncio.run(deliver_kept(store.config, store.notify))
    results = [result for claims in claim_all_due(store) for result in _run_all(store, claims)]
    if as_json:
        print_json(results)
    elif results:
        echo("\n".join(f"Ran {result.title}: {result.path}" for result in results))
    _fail_on(results)


add_aliases(cron, add=create, rm=remove, delete=remove)


def _run_all(store: "JobStore", claims: list["Claim"]) -> list["JobResult"]:
    import asyncio

    from keryx.cron.run import run_job
    from keryx.runtime.runtime import Runtime

    async def together() -> list["JobResult"]:
        async with Runtime(store.home) as runtime:
            return await asyncio.gather(*(run_job(store, claim, runtime.open) for claim in claims))

    return asyncio.run(together())


def _fail_on(results: list["JobResult"]) -> None:
    problems = []
    for result in results:
        for notice in result.notices:
            show_notice(Notice(notice))
        job = f"Job {result.title}"
        if result.error:
            problems.append(f"{job} failed: {result.error}")
        if result.delivery_error:
            problems.append(f"{job} was not delivered: {result.delivery_error}")
    if problems:
        raise KeryxError("\n".join(problems))


def _warn_about(store: "JobStore", jobs: list["Job"]) -> None:
    from keryx.cron.checks import check_jobs

    for notice in check_jobs(store, jobs):
        show_notice(notice)


def _report(verb: str, store: "JobStore", job: "Job", as_json: bool) -> None:
    if as_json:
        print_json(job)
    else:
        echo(f"{verb} job {_described(job)}")
    _warn_about(store, [job])


def _described(job: "Job") -> str:
    lines = [f"  {label:<9} {value}" for label, value in _rows(job) if value]
    return "\n".join([f"{job.id}  {job.name or ''}  [{job.status}]", *lines])


def _rows(job: "Job") -> Iterator[tuple[str, str | None]]:
    yield "schedule", _joined(job.schedule_display or job.schedule.text, job.timezone)
    if job.active:
        yield "next run", _to_the_minute(job.next_run_at or "")
    else:
        yield "paused", job.paused_reason
    if job.repeat and job.repeat.times:
        yield "runs", f"{job.repeat.completed} of {job.repeat.times}"
    if job.prompt != job.name:
        yield "prompt", one_line(job.prompt or "", 100)
    yield "skills", ", ".join(job.skill_names)
    yield "script", f"{job.script} (no agent)" if job.script and job.no_agent else job.script
    yield "monitor", job.monitor_script
    yield "folder", job.workdir
    yield "deliver", ", ".join(job.targets)
    if job.last_run_at:
        yield "last run", f"{_to_the_minute(job.last_run_at)}, {job.last_status}"
    yield "error", one_line(_joined(job.last_error, job.last_delivery_error), 300)


def _joined(*words: str | None) -> str:
    return " ".join(filter(None, words))


def _to_the_minute(moment: str) -> str:
    return re.sub(r"T(\d\d:\d\d)[:\d.]*", r" \1 ", moment).strip()
