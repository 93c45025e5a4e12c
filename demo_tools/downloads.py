"""The tool that downloads."""

import hashlib
from pathlib import PurePosixPath
from urllib.parse import urljoin, urlsplit

from demo_tools.workspace import new_file, size_text, workspace
from toolwatch import emit_tool_progress

_CHUNK = 2**18
_TIMEOUT_S = 30
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


def download_file(url: str) -> str:
    """Download a file over HTTP into the working folder, under the last part of its address.

    url: the file's address
    """
    # These take longer to import than the rest of the package.
    from urllib.error import HTTPError
    from urllib.request import ProxyHandler, build_opener

    space = workspace()
    address = urlsplit(urljoin(space.mirror, url))
    name = PurePosixPath(address.path).name
    if address.scheme not in ("http", "https") or name in ("", ".."):
        raise ValueError(f"{url} is not the http or https address of a file")
    opener = build_opener(ProxyHandler({} if address.hostname in _LOOPBACK else None))
    try:
        response = opener.open(address.geturl(), timeout=_TIMEOUT_S)
    except HTTPError as error:
        error.close()
        raise ConnectionError(f"HTTP {error.code} for {url}") from None
    total, done, digest = int(response.headers.get("Content-Length", 0)), 0, hashlib.sha256()
    with response, new_file(space.root / name) as (target, file):
        while chunk := response.read(_CHUNK):
            done += file.write(chunk)
            digest.update(chunk)
            if total:
                emit_tool_progress(f"{size_text(done)} of {size_text(total)}\r", progress=done / total)
                space.pause(url, len(chunk) / total)
            else:
                emit_tool_progress(f"{size_text(done)}\r")
        if done < total:
            raise ConnectionError(f"{url} broke off after {size_text(done)} of {size_text(total)}")
    emit_tool_progress(f"sha256 {digest.hexdigest()[:16]}")
    return f"{target.name}, {size_text(done)}"
