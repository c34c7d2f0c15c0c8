"""Soccer's own commands: `import`, `fit`, and those of RoboCup. Each imports what it needs when it runs."""

import signal
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from nashwire.cli import options
from nashwire.cli.batches import exit_on
from nashwire.cli.terminal import format_table, print_json, printable, say

Team = Annotated[str, Option(metavar="NAME", help="The team's name on the server.")]
Port = Annotated[int, Option(min=1, max=65533, metavar="N", help="The server's port for players.")]
CoachPort = Annotated[int | None, Option(min=1, max=65535, metavar="N", help="By default, --port + 2.")]


def import_log(
    log: Annotated[Path, Argument(metavar="LOG.rcg[.gz]", help="A game log of text version 4, 5 or 6, or JSON.")],
    as_json: options.AsJson = False,
) -> None:
    """Store a game log of rcssserver as a run, with its statistics."""
    from nashwire.games.soccer.rcss import logs
    from nashwire_platform.store import Store

    result = logs.import_log(log)
    if result["truncated"]:
        say(f"warning: {log} is truncated. These are the figures of its {result['cycles']:,} cycles.")
    if as_json:
        print_json(result)
    else:
        print(*map(printable, Store().info(result["run_id"]).conclusion), sep="\n")
        print(f"Stored as {result['run_id']}.")


def fit(
    logs: Annotated[list[Path], Argument(metavar="LOG...", help="Game logs, as .rcg or .rcg.gz.")],
    team: Annotated[str, Option(metavar="NAME", help="The team's name in the logs.")],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the scenario.")],
    rounds: Annotated[int, Option(min=1, max=1000, metavar="N", help="Rounds of 32 trial matches.")] = 8,
    workers: options.Workers = None,
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Write a soccer scenario whose right team plays like a team in game logs."""
    from nashwire.games.soccer import sparring
    from nashwire.reports.output import check_free, write_all

    check_free(out, force=force)
    side, habits = sparring.fit(logs, team, rounds, workers, lambda done: say(f"Round {done} of {rounds}"))
    write_all(out.parent, {out.name: lambda path: path.write_text(sparring.scenario_text(side))}, force=force)
    if as_json:
        print_json({"scenario": str(out), **habits})
        return
    rows = [[name, f"{value:.1f}", f"{habits['fitted'][name]:.1f}"] for name, value in habits["logged"].items()]
    print(format_table([["", "logged", "fitted"], *rows]))
    print(f"Wrote {out}. To train against it: nashwire train {out} --rehearse --out policy.json")


def robocup(
    scenario: options.Scenario = "soccer-trained",
    team: Team = "nashwire",
    host: Annotated[str, Option(metavar="HOST", help="Where rcssserver runs.")] = "127.0.0.1",
    port: Port = 6000,
    coach_port: CoachPort = None,
    policy: options.Policy = None,
    practice: Annotated[bool, Option("--practice", help="Store the match as it is played, and learn from it.")] = False,
    sets: options.Sets = None,
    as_json: options.AsJson = False,
) -> None:
    """Join an rcssserver with the scenario's left team: eleven players and a coach."""
    from nashwire.cli.playing import plugins_contained
    from nashwire.games.soccer.rcss.team import Registration, play
    from nashwire.loading import load_game, load_policy

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with plugins_contained():
        game = load_game(scenario, options.overrides(sets))
        arrays = load_policy(policy, game) if policy else None
        result = play(game, arrays, Registration(team, host, port, coach_port), practising=practice)
    if as_json:
        print_json(result)
    else:
        print("{} : {}, with {team} on the {side}.".format(*result["score"], **result))
        print(_troubles(result), *([f"Stored as {result['run_id']}."] if "run_id" in result else []))
    exit_on(result["errors"])
    raise Exit(1 if result["crashes"] else 0)


def robocup_entry(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="A new folder.")],
    scenario: options.Scenario = "soccer-trained",
    team: Team = "nashwire",
    country: Annotated[str, Option(metavar="NAME", help="For the league manager's tables.")] = "unknown",
    port: Port = 6000,
    coach_port: CoachPort = None,
    policy: options.Policy = None,
    sets: options.Sets = None,
    as_json: options.AsJson = False,
) -> None:
    """Write the scenario's left team as a tournament entry, which needs nothing installed."""
    from nashwire.cli.playing import plugins_contained
    from nashwire.games.soccer.rcss.entry import build
    from nashwire.games.soccer.rcss.team import Registration
    from nashwire.loading import load_game, load_policy

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with plugins_contained():
        game = load_game(scenario, options.overrides(sets))
        arrays = load_policy(policy, game) if policy else None
        size = build(folder, game, arrays, Registration(team, port=port, coach_port=coach_port), country, say)
    if as_json:
        print_json({"entry": str(folder), "team": team, "bytes": size})
    else:
        print(f"Wrote {folder}, of {size / 1e6:.0f} MB. To start the team: {folder / 'start-all'} HOST")


def robocup_matches(
    first: Annotated[Path, Argument(metavar="START_SCRIPT", help="The team whose goal difference is reported.")],
    second: Annotated[Path, Argument(metavar="START_SCRIPT", help="Its opponent.")],
    server: Annotated[str, Option(metavar="FILE", envvar="NASHWIRE_RCSSSERVER", help="The server.")] = "rcssserver",
    matches: Annotated[int, Option(min=1, max=10_000, metavar="N", help="The teams swap sides after each.")] = 10,
    fullstate: Annotated[bool, Option("--fullstate", help="Tell both teams the true state.")] = False,
    sets: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A server option, such as half_time=60.")
    ] = None,
    logs: Annotated[Path | None, Option(metavar="FOLDER", help="Keep game logs and the programs' output.")] = None,
    isolate: Annotated[bool, Option(help="Play in a network of its own, which no other host can reach.")] = True,
    as_json: options.AsJson = False,
) -> None:
    """Play matches between two teams on rcssserver, import the logs, and report the scores."""
    from nashwire.games.soccer.rcss import series

    def tell(match: dict[str, Any]) -> None:
        score = "{0} {2} : {3} {1}".format(*match["teams"], *match["score"])
        if match["shoot_out"]:
            score += ", and {} : {} on penalties".format(*match["shoot_out"])
        say(f"{score}. {_troubles_by_team(match)} Stored as {match['run_id']}.")

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    fixture = series.fixture(server, (first, second), sets or [], fullstate=fullstate, isolated=isolate)
    report = series.play(fixture, matches, logs, tell)
    if as_json:
        print_json(report)
    else:
        interval = "" if report["ci95"] is None else f" ± {report['ci95']:.2f} (95% interval)"
        print("{} won {wins}, drew {draws} and lost {losses} against {}.".format(*report["teams"], **report))
        (ours, theirs), difference = report["goals"], report["goal_difference"]
        print(f"Goals {ours} : {theirs}, a difference of {difference:+.2f}{interval} a match.")
        print("Two-legged dashes {:,} : {:,}.".format(*report["two_legged_dashes"]))
        print(_troubles_by_team(report))
    exit_on(report["errors"])


def _troubles_by_team(result: dict[str, Any]) -> str:
    teams = [{name: counts[team] for name, counts in result["troubles"].items()} for team in range(2)]
    return " ".join(f"{name}: {_troubles(counts)}" for name, counts in zip(result["teams"], teams, strict=True))


def _troubles(result: dict[str, Any]) -> str:
    return "{crashes} crashes, {illegal_commands} illegal commands, {missed_cycles} missed cycles.".format(**result)


COMMANDS: dict[str, Callable[..., None]] = {
    "import": import_log,
    "fit": fit,
    "robocup": robocup,
    "robocup-entry": robocup_entry,
    "robocup-matches": robocup_matches,
}
