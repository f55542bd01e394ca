"""An agent is a SimPy process, and behaves as SimPy documents."""

from unittest.mock import Mock

import pytest

from agoralab import load
from agoralab.sim import Turn
from support.markets import auction

PLUGIN = """
@register("policy", "jumpy", market="double_auction")
class Jumpy(Policy):
    def start(self): self.heard = []
    def interrupted(self, cause): self.heard.append(cause)
    def decide(self, seen): self.heard.append(seen.board.round)
"""


def test_an_interrupt_reaches_the_policy_and_the_agent_goes_on():
    world = load(auction(plugin=PLUGIN), {"agents.sellers.policy": "jumpy", "rounds": 3}).blueprint.build(0)
    agent = world.agents["seller_1"]

    def disturb():
        agent.interrupt("at once")
        yield world.clock.timeout(1.5)
        assert agent.is_alive and not agent.target.triggered
        agent.interrupt("fire")
        agent.interrupt()

    world.start(disturb())
    world.play()
    assert agent.policy.heard == ["at once", 1, 2, "fire", None, 3]


@pytest.mark.parametrize("shares_the_event", [True, False])
def test_a_turn_waits_for_all_else_that_is_due_and_its_agent_is_the_active_process(shares_the_event):
    world = load(auction(), {"rounds": 1}).blueprint.build(0)
    agent, order = world.agents["seller_1"], []
    turn = Turn("look", tuple, lambda *_: order.append(world.clock.active_process), lambda *_: None)
    agent.policy = Mock(decide=lambda _: None)

    def ask():
        yield world.clock.phase(0.5)
        yield from world.ask(turn, [agent])

    def rival():
        yield world.clock.phase(0.5) if shares_the_event else world.clock.timeout(0.5)
        order.append("rival")

    world.start(ask())
    world.start(rival())
    world.play()
    assert order == ["rival", agent]
