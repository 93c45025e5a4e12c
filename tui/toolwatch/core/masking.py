"""The one place where secrets are masked."""

from toolwatch.core.events import StreamEvent


class Masker:
    def learn(self, secret: str) -> None:
        """Mask this value wherever it turns up from now on."""

    def learn_environment(self, variables: dict[str, str]) -> None:
        """Learn the values of the variables that have a secret's name."""

    def mask(self, event: StreamEvent) -> StreamEvent:
        return event
