"""`nashwire runs`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from nashwire.cli import options
from nashwire.cli.reports import RunId
from nashwire.cli.terminal import format_table, print_json, printable, say
from nashwire_schemas.runs import RunInfo

Limit = Annotated[int, typer.Option(min=1, max=2**40, help="How many to list.")]
Check = Annotated[bool, typer.Option("--check", help="Read each run whole, and exit with status 1 if one is damaged.")]
RunIds = Annotated[list[str], typer.Argument(metavar="RUN_ID...")]
_LISTED, _SHOWN_ROWS = 20, 40

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def runs(context: typer.Context, limit: Limit = _LISTED, check: Check = False, as_json: options.AsJson = False) -> None:
    """List, show, mark and delete stored runs. On its own, it lists them."""
    if context.invoked_subcommand is None:
        list_runs(limit, check, as_json)
    elif as_json or check or limit != _LISTED:
        raise typer.BadParameter(f"give the options after `{context.invoked_subcommand}`, if it takes them")


@app.command("list")
def list_runs(limit: Limit = _LISTED, check: Check = False, as_json: options.AsJson = False) -> None:
    """List stored runs, newest first."""
    from nashwire_platform.store import Store

    store = Store()
    found = store.runs(limit, check=check)
    if as_json:
        print_json({"runs": found})
    elif found:
        print(format_table([["RUN", "NAME", "MODE", "SEED", "TICKS", "STATUS", "RESULT"], *map(_row, found)]))
    else:
        say(f"The store in {store.home} has no runs. Play one with `nashwire run`.")
    if store.runs(1, offset=limit):
        say("There are older runs. Raise --limit to list them.")
    if check and any(info.status == "damaged" for info in found):
        raise typer.Exit(1)


@app.command()
def show(run_id: RunId, plugins: options.Plugins = None, as_json: options.AsJson = False) -> None:
    """Show a run's result, agents and events."""
    from nashwire.plugins.loader import register_all
    from nashwire_platform.store import Store

    register_all(plugins)
    store = Store()
    info = store.find(run_id)
    store.check(info.run_id)
    scenario, agents, events = store.scenario(info.run_id), store.agents(info.run_id), store.events(info.run_id)
    header = store.header(info.run_id)
    if plugins and info.result and header.release is None:  # format 1 kept no words for a user's game
        from nashwire.loading import load_game

        info.conclusion = load_game(scenario).conclusion(info.result)
    if as_json:
        print_json(asdict(info) | {"header": header, "scenario": scenario, "agents": agents, "events": events})
        return
    print(printable(f"{info.run_id}: {info.name}, {info.mode}, seed {info.seed}, {info.status}"))
    print(f"Started {info.created}. {info.ticks:,} ticks of {info.dt:g} s. Digest {info.digest or 'not yet known'}")
    print(f"Played by release {header.release or '0.2.0 or earlier'}, under rules version {header.rules_version}.")
    for line in filter(None, [info.error, *info.conclusion]):
        print(printable(line))
    tables: dict[tuple[str, ...], list[Sequence[object]]] = {
        ("AGENT", "STATUS", "POLICY", "LATE MESSAGES", "LOST MESSAGES", "TIMES LOST"): [
            (one.id, one.status, one.policy, one.late_messages, one.lost_messages, one.times_lost) for one in agents
        ],
        ("TIME", "EVENT", "AGENT", "DETAIL"): [
            (f"{event.tick * info.dt:g} s", event.kind, event.agent or "", event.detail) for event in events
        ],
    }
    for headings, rows in tables.items():
        print("", format_table([headings, *rows[:_SHOWN_ROWS]]), sep="\n")
        if rest := len(rows[_SHOWN_ROWS:]):
            print(f"and {rest:,} more, which --json gives")


@app.command()
def mark(run_ids: RunIds, undo: Annotated[bool, typer.Option("--undo", help="Remove the mark.")] = False) -> None:
    """Mark episodes of `platform --repeat`, so that --keep never deletes them."""
    from nashwire_platform.store import Store

    store = Store()
    for info in [store.find(run_id) for run_id in run_ids]:
        store.mark(info.run_id, not undo)
        print(f"{'Unmarked' if undo else 'Marked'} {info.run_id}")


@app.command()
def delete(run_ids: RunIds) -> None:
    """Delete runs for good. If an id is unknown or its run is being played, none is deleted."""
    from nashwire_platform.store import Store

    wanted = dict.fromkeys(run_ids)
    Store().delete(*wanted)
    for run_id in wanted:
        print(f"Deleted {run_id}")


def _row(info: RunInfo) -> Sequence[object]:
    status = f"{info.status}, marked" if info.marked else info.status
    return info.run_id, info.name[:30], info.mode, info.seed, info.ticks, status, "".join(info.conclusion[:1])[:60]
