"""Each command, from its start to its end, with the processes that it starts."""

import statistics
import time

import psutil
from measuring import Usage, measure
from rig import NASHWIRE, sets, until
from tables import figure

from costs.stores import CYCLES, PURSUERS, RUNS, SCENARIO, TICKS, chase

HEADING = "Commands"
COLUMNS = ["Command", "Usual input", "Seconds", "CPU-seconds", "MB", "Tenfold: seconds", "CPU-seconds", "MB", "Growth"]
LONG, WIDE, MATCH, MANY = f"{TICKS:,} ticks", f"{PURSUERS} pursuers", f"{CYCLES} cycles", f"{RUNS} runs"
SHOWN = {  # in the docs
    ("`run` of one tick, with its broker and 4 agents", ""),
    ("`run soccer` of one second, compiling", ""),
    ("`run soccer` of one second, compiled", ""),
    ("`demo`, until both games play", ""),
    ("`sweep`", "100 episodes"),
    ("`train`", "4 matches"),
}
_QUICK_ROUNDS = 5  # at least, for a command that takes under half a second


def cases(rig, store, server):
    """By name and usual input, what measures each command at this store's scale. With no input it has one size."""
    k = store.scale

    def call(*arguments):
        return measure([*NASHWIRE, *arguments])

    def write(*arguments):
        return call(*arguments, "--out", rig.fresh() / "out")

    def among_many(*arguments):
        assert store.many
        return call("runs", *arguments)

    def apart():
        agents = rig.spawn("agent", "pursuer-1", "pursuer-2", "pursuer-3", "evader", "--broker", rig.broker.url)
        keys = sets(chase(ticks=k) | {"pursuers.1.count": 3})
        usage = call("platform", SCENARIO, *keys, "--broker", rig.broker.url, "--port=0")
        agents.wait()
        return usage

    def sweep(*arguments):
        return write("sweep", "pursuit", "--workers=2", *arguments)

    def match():
        return call(*rig.match(server, 3 * k, *NASHWIRE, "robocup", "--team"))

    def first_start():
        return measure(["env", f"NASHWIRE_CACHE={rig.fresh()}", *NASHWIRE, *kick_off])

    kick_off, local = ["run", "soccer", "--mode=local", "--set=duration=1"], ["run", SCENARIO, "--mode=local"]
    networked = ["run", SCENARIO, "--set=network.processes=2"]
    return {
        ("`--help`", ""): lambda: call("--help"),
        ("`schemas`", ""): lambda: call("schemas"),
        ("`init`", ""): lambda: call("init", "soccer", rig.fresh()),
        ("`login`", "25 holders"): lambda: call("login", *(f"a/{n}" for n in range(25 * k)), "--folder", rig.fresh()),
        ("`run` of one tick, with its broker and 4 agents", ""): lambda: call("run", "pursuit", "--set=duration=0.01"),
        ("`run --mode local`", LONG): lambda: call(*local, *sets(chase(ticks=k))),
        ("`run --mode local`", WIDE): lambda: call(*local, *sets(chase(pursuers=k))),
        ("`run`, agents in 2 processes", "200 ticks"): lambda: call(*networked, *sets(chase(ticks=k / 5))),
        ("`run`, agents in 2 processes", WIDE): lambda: call(*networked, *sets(chase(ticks=0.2, pursuers=k))),
        ("`run --mode realtime`", "30 ticks"): lambda: call(*networked, "--mode=realtime", *sets(chase(0.03 * k))),
        ("`run soccer` of one second, compiling", ""): first_start,
        ("`run soccer` of one second, compiled", ""): lambda: call(*kick_off),
        ("`run soccer --mode local`", MATCH): lambda: call(*kick_off, f"--set=duration={k * CYCLES / 10}"),
        ("`platform`, with one `agent` for 4 seats", LONG): apart,
        ("`demo`, until both games play", ""): lambda: demo(rig),
        ("`replay`", LONG): lambda: call("replay", store.long),
        ("`replay`", WIDE): lambda: call("replay", store.wide),
        ("`sweep`", "100 episodes"): lambda: sweep(f"--seeds={100 * k}"),
        ("`sweep`, 1 mm of noise", "100 episodes"): lambda: sweep(f"--seeds={100 * k}", "--set=noise.sensor=0.001"),
        ("`sweep`", "30 points"): lambda: sweep("--seeds=1", f"--vary=evader.R=1:{30 * k}:1"),
        ("`evaluate`", "4 matches"): lambda: call("evaluate", "soccer", f"--matches={4 * k}"),
        ("`train`", "4 matches"): lambda: write("train", "soccer-learning", f"--matches={4 * k}"),
        ("`fit`, one round", f"3 logs of {MATCH}"): lambda: write(
            "fit", *[store.log] * 3, "--team=right-balanced", "--rounds=1"
        ),
        ("`runs`", MANY): among_many,
        ("`runs show`", MANY): lambda: among_many("show", "latest"),
        ("`runs delete`", MANY): lambda: among_many("delete", store.many.pop()),
        ("`plot`", LONG): lambda: write("plot", store.long),
        ("`plot`", WIDE): lambda: write("plot", store.wide),
        ("`export`", LONG): lambda: write("export", store.long),
        ("`export`", WIDE): lambda: write("export", store.wide),
        ("`export --format rcg`", MATCH): lambda: write("export", store.match, "--format=rcg"),
        ("`import`", MATCH): lambda: call("import", store.log),
        ("`reproduce`", "2 starts"): lambda: write("reproduce", f"--starts={2 * k}"),
        ("`robocup-entry`", ""): lambda: call("robocup-entry", rig.fresh() / "entry", "--team=timed"),
        **({("`robocup-matches`, with `robocup` on both sides", "60 cycles"): match} if server else {}),
    }


def demo(rig):
    began, api = time.perf_counter(), rig.serve("demo")
    until(lambda: sum(run["ticks"] > 0 for run in api.json("/api/live")) == 2, 120)
    seconds, root = time.perf_counter() - began, psutil.Process(api.process.popen.pid)
    family = [root, *root.children(recursive=True)]
    cpu = sum(sum(process.cpu_times()[:4]) for process in family)
    megabytes = sum(process.memory_full_info().pss for process in family) / 1e6
    root.terminate()
    api.process.wait()
    return Usage("", seconds, cpu, megabytes)


def _medians(case, store, rounds):
    store.enter()
    usages = [case()]
    usages += [case() for _ in range((max(rounds, _QUICK_ROUNDS) if usages[0].seconds < 0.5 else rounds) - 1)]
    return [statistics.median(column) for column in list(zip(*usages, strict=True))[1:]]


def rows(rig, stores, options):
    usual, large = (cases(rig, store, options.server) for store in stores)
    for name, size in usual:
        if options.match in name:
            first = _medians(usual[name, size], stores[0], options.rounds)
            second = _medians(large[name, size], stores[1], options.rounds) if size else []
            cells = [*map(figure, first + second), f"{second[1] / first[1]:.1f}" if second else ""]
            yield [name, size, *cells, *[""] * (3 - len(second))]
