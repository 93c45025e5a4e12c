"""One adapter per framework, named in `watched_modules.py`. Each has `attach(hooks: Hooks) -> None`."""
