"""`nashwire demo`."""

from typing import Annotated

from typer import Option

_KEPT_EPISODES = 20


def demo(
    port: Annotated[int, Option(min=0, max=65535, help="The dashboard's port; 0 takes a free one.")] = 8000,
) -> None:
    """Play each built-in game in real time, episode after episode, and serve the dashboard until Ctrl-C."""
    import uvloop

    from nashwire.cli import playing, terminal
    from nashwire.registry import built_in_games, kit
    from nashwire.runtime.children import EmbeddedBroker, agent_processes
    from nashwire.runtime.service import Service
    from nashwire.runtime.spec import load_spec
    from nashwire_platform.runtime.threads import in_thread
    from nashwire_platform.store import Store

    store, broker = Store(), EmbeddedBroker()
    service = Service(store, broker, standing=True)
    shown = {f"demo-{game}": scenario for game in built_in_games() if (scenario := kit(game).demo)}

    async def play(arena: str) -> None:
        spec = await in_thread(lambda: load_spec(*shown[arena], None, None, "realtime", arena, starts_agents=False))
        async with agent_processes(spec.game, await service.broker_address(), arena):
            await service.repeat(spec, _KEPT_EPISODES)

    async def play_all() -> None:
        terminal.say(await broker.introduction(), "Press Ctrl-C to stop.")
        service.resume_all(but=shown)
        await playing.together(map(play, shown))

    uvloop.run(playing.serve(service, play_all(), port, label="dashboard"))
