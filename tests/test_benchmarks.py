"""The benchmarks cover what users can call, and their tables fit the page. Nothing here judges a speed."""

import inspect
import re
from importlib import import_module

import pytest
from typer.main import get_command

import nashwire
from nashwire.cli.commands import app
from support import ROOT


@pytest.fixture
def scaling(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    for name in "OMP_NUM_THREADS", "MKL_NUM_THREADS":  # importing the benchmarks sets these
        monkeypatch.setenv(name, "1")
    return import_module("scaling")


def test_every_command_and_function_has_a_row(scaling):
    def named(cases):
        return {word for name, _ in cases for word in re.findall(r"`([\w-]+)", name)}

    with scaling.Rig() as rig:
        store = scaling.stocks(rig)[0]
        commands, functions = scaling.commands.cases(rig, store, "rcssserver"), scaling.functions.cases(rig, store)
        usage = commands["`schemas`", ""]()
    assert '"$defs"' in usage.printed
    assert commands.keys() >= scaling.commands.SHOWN
    assert named(commands) >= set(get_command(app).commands)
    public = {name for name in nashwire.__all__ if inspect.isfunction(getattr(nashwire, name))}
    assert named(functions) >= public - {"save_network", "sb3_env"}  # they need PyTorch, which the benchmarks do not


def test_each_table_replaces_its_own_on_the_page(scaling, tmp_path, monkeypatch):
    tables, page = import_module("tables"), tmp_path / "page.md"
    page.write_text(before := tables.PAGE.read_text())
    monkeypatch.setattr(tables, "PAGE", page)
    headings = [part.HEADING for part in scaling.SHOWN]
    headings += [heading for heading, _, _ in import_module("peers").TABLES.values()]
    for heading in headings:
        tables.publish(heading, ["What"], [[heading], ["hidden"]], write=True, shown=lambda row: row != ["hidden"])
    assert all(f"\n\n| What |\n|---|\n| {heading} |\n\n" in page.read_text() for heading in headings)
    prose = [re.sub(r"(?m)^\|.*\n", "", text) for text in (before, page.read_text())]
    assert prose[0] == prose[1]
