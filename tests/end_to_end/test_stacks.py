"""Finding where a call is stuck, on a terminal, with the program in a process of its own."""


def test_s_shows_the_line_that_an_async_call_waits_in(project):
    script = project.script("""
        import asyncio
        async def next_row():
            await asyncio.Queue().get()
        @tracked
        async def consume():
            emit_tool_progress("listening")
            await asyncio.wait_for(asyncio.gather(next_row()), 600)
        asyncio.run(consume())
    """)
    terminal = project.on_terminal("run", script, size=(100, 40))
    terminal.shows("listening")
    terminal.press("s")
    terminal.shows("innermost first", "in next_row", "await asyncio.Queue().get()", "in consume")
