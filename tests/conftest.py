import os

from hypothesis import HealthCheck, settings

os.environ.update(
    DO_NOT_TRACK="1",
    PRAISONAI_TELEMETRY_DISABLED="true",
    LANGSMITH_TRACING="false",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
    PYDANTIC_AI_NO_BANNER="1",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    NO_PROXY="127.0.0.1,localhost",
    no_proxy="127.0.0.1,localhost",
)
for name in ("NO_COLOR", "PYTHONUNBUFFERED", "PYTHONIOENCODING", "COLUMNS", "LINES"):
    os.environ.pop(name, None)

settings.register_profile(
    "seeded", derandomize=True, max_examples=100, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
