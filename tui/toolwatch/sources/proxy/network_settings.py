"""The user's own proxy and certificate settings, which the requests to an upstream obey."""

import ssl
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from toolwatch.usage_error import UsageError

# OpenSSL itself reads SSL_CERT_FILE and SSL_CERT_DIR.
_CERTIFICATE_FILES = ("NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE")


class NetworkSettings:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = dict(variables)
        self.certificates = ssl.create_default_context()
        for name in filter(variables.get, _CERTIFICATE_FILES):
            try:
                self.certificates.load_verify_locations(variables[name])
            except OSError as error:
                raise UsageError(f"--proxy cannot load the certificates of {name}: {error.strerror}") from None

    def proxy_for(self, address: str) -> str | None:
        """aiohttp's `trust_env` would do this, but it also sends the passwords in `.netrc`."""
        parts = urlsplit(address)
        proxy = self._value(f"{parts.scheme}_proxy") or self._value("all_proxy")
        exempt = self._value("no_proxy")
        if not proxy or proxy_bypass_environment(parts.netloc, {"no": exempt}):
            return None
        for network in exempt.split(","):
            with suppress(ValueError):
                if ip_address(parts.hostname or "") in ip_network(network.strip(), strict=False):
                    return None
        if "://" in proxy and not proxy.startswith(("http://", "https://")):
            raise OSError(f"--proxy cannot use a {proxy.partition('://')[0]} proxy")
        return proxy if "://" in proxy else f"http://{proxy}"

    def exempting(self, host: str) -> dict[str, str]:
        """The variables that keep a program from sending its requests for `host` to the user's own proxy."""
        lists = {name: self._variables.get(name) or self._value("no_proxy") for name in ("no_proxy", "NO_PROXY")}
        return {name: "*" if hosts == "*" else f"{hosts},{host}".lstrip(",") for name, hosts in lists.items()}

    def _value(self, name: str) -> str:
        return self._variables.get(name) or self._variables.get(name.upper(), "")
