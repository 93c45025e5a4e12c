"""An agent whose tool fails on the fifth amount. The picture of a replay is taken once `convert` is mended."""

from toolwatch import Agent, ScriptedModel

AMOUNTS = ("80", "415.50", "62", "990", "1,200")


def convert(amount: str) -> float:
    return float(amount)


replies = [*(("convert", {"amount": amount}) for amount in AMOUNTS), "I could not read the last invoice."]
model = ScriptedModel(replies, price=(3, 15))
instructions = "You keep the books of a small shop. " * 400  # About as long as a real system prompt.
print(Agent(instructions=instructions, tools=[convert], model=model).start("Add up the invoices."))
