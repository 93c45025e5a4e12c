"""An eval of five cases. One fails with its tool, and one gives a wrong answer although its tool worked."""

import pytest

from toolwatch import Agent, ScriptedModel

AGE_IN_DAYS = {"lamp": 3, "chair": 12, "rug": 45, "clock": 30}


def find_order(item: str) -> str:
    if item not in AGE_IN_DAYS:
        raise LookupError(f"no order for a {item}")
    return f"delivered {AGE_IN_DAYS[item]} days ago"


@pytest.mark.parametrize(
    ("item", "expected", "answer"),
    [
        pytest.param("lamp", "Approved", "Approved.", id="lamp"),
        pytest.param("chair", "Approved", "Approved.", id="chair"),
        pytest.param("kettle", "Approved", "Denied: I cannot find the order.", id="kettle"),
        pytest.param("rug", "Denied", "Denied: it is over 30 days old.", id="rug"),
        pytest.param("clock", "Approved", "Denied: it is 30 days old.", id="clock"),
    ],
)
def test_refund(item: str, expected: str, answer: str) -> None:
    model = ScriptedModel([("find_order", {"item": item}), answer], latency=0.3, price=(3, 15))
    instructions = "Refund an order of up to 30 days. " * 100  # About as long as a real system prompt.
    agent = Agent(instructions=instructions, tools=[find_order], model=model)
    assert agent.start(f"Refund my {item}.").startswith(expected)
