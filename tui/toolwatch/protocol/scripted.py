"""How a viewer knows the requests of a `ScriptedModel`, which no provider answers or bills."""

SCRIPTED_MODEL = "scripted"
