"""The small agent: a loop, a scripted model and an OpenAI-compatible one."""
