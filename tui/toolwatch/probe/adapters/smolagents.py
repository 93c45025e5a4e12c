from toolwatch.probe.patches import Patches


def attach(patches: Patches) -> None:
    pass
