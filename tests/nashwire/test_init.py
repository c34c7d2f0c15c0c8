"""The Compose stack that `nashwire init` writes, and a checkout as other systems make it."""

import re
import shutil
import subprocess

import pytest
import yaml

from nashwire.loading import load_game
from nashwire.starters import write_starter
from support import ROOT, nashwire, until


@pytest.mark.parametrize("game", ["pursuit", "soccer"])
def test_the_stack_of_a_study_is_the_shipped_one_with_the_studys_folder(game, tmp_path):
    write_starter(game, tmp_path)
    study, shipped = (yaml.safe_load((folder / "docker-compose.yml").read_text()) for folder in (tmp_path, ROOT))
    agents = load_game(tmp_path / "scenario.toml").agents
    assert list(study["services"]) == ["logins", "broker", "platform", *agents]
    assert (study["networks"], study["volumes"]) == (shipped["networks"], shipped["volumes"])
    own = "build", "command", "deploy", "group_add", "volumes"
    for name, service in study["services"].items():
        original = shipped["services"][name]
        assert {key for key in service | original if service.get(key) != original.get(key)} <= {*own, "user"}
        if name in agents:
            assert service["command"] == f"{original['command']} --plugin /study/controller.py:Controller"
            assert f"{game}/{name}={service['user'].split(':')[0]}" in study["services"]["logins"]["command"].split()
            assert service["group_add"] == [f"${{NASHWIRE_GROUP:-{tmp_path.stat().st_gid}}}", "root"]
    assert len({service.get("user") for service in study["services"].values()}) == len(study["services"])


@pytest.mark.slow
@pytest.mark.parametrize(("switch", "playing"), [("0", {"pursuit", "soccer"}), ("1", {"pursuit", "soccer", "teams"})])
def test_a_switch_of_compose_turns_the_third_game_and_its_agents_on_and_off_together(serve, switch, playing):
    switches = {"TEAMS": switch}
    text = (ROOT / "docker-compose.yml").read_text()
    text = re.sub(r"\$\{NASHWIRE_(\w+):-([^}]*)}", lambda found: switches.get(found[1], found[2]), text)
    services = yaml.safe_load(text)["services"]
    started = [service for service in services.values() if service.get("deploy") == {"replicas": "1"}]
    assert {service["command"].split()[2] for service in started} == playing
    api = serve(*services["platform"]["command"].partition("--broker")[0].split())
    until(lambda: len(api.get("/api/runs").json()) == len(playing))
    assert set(re.findall(r"Agents join with: .* --arena (\w+)", api.process.output)) == playing


@pytest.mark.parametrize("values", [["2"], ["1", "0"]])
def test_a_switch_that_is_not_one_0_or_1_for_each_scenario_is_refused(values):
    flags = [f"--enabled={value}" for value in values]
    assert "--enabled" in nashwire("platform", "pursuit", "--port=0", *flags, status=2).stderr


@pytest.mark.skipif(not ((ROOT / ".git").exists() and shutil.which("git")), reason="this is not a git checkout")
def test_a_checkout_without_symlinks_and_with_crlf_has_the_same_files(tmp_path):
    for name, windows in ("plain", "false"), ("windows", "true"):
        settings = "-c", f"core.autocrlf={windows}", "-c", f"core.symlinks={name == 'plain'}"
        subprocess.run(
            ["git", *settings, "checkout-index", "--all", f"--prefix={tmp_path}/{name}/"], cwd=ROOT, check=True
        )
    plain, windows = (
        {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
        for folder in (tmp_path / "plain", tmp_path / "windows")
    )
    assert [name for name in plain if plain[name] != windows[name]] == []
