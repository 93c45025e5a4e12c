"""What the scenarios work on: a small web shop's code, tests, orders and log."""

from collections.abc import Mapping
from pathlib import Path

RATES = b'{"EUR": 1.0, "USD": 1.25, "GBP": 0.8}'

_CODE = {
    "shop/__init__.py": "from shop.cart import *\nfrom shop.money import *\nfrom shop.shipping import *\n",
    "shop/cart.py": "def total(prices, off=0):\n    return sum(prices) * (100 - off) // 100\n",
    "shop/money.py": (
        "import json, pathlib\n"
        "def convert(cents, currency):\n"
        "    return round(cents * json.loads(pathlib.Path('rates.json').read_text())[currency])\n"
        "def vat(cents):\n"
        "    return round(cents * 0.2)  # TODO: reduced rates\n"
    ),
    "shop/shipping.py": "def postage(cents, abroad=False):\n    return 1200 if abroad else 450 * (cents < 5000)\n",
}
_TESTS = {
    "cart_empty": "total([]) == 0",
    "cart_one_item": "total([499]) == 499",
    "cart_many_items": "total([499, 1250, 80]) == 1829",
    "coupon_ten_off": "total([2000], off=10) == 1800",
    "coupon_rounds_down": "total([999], off=50) == 499",
    "price_in_dollars": "convert(1000, 'USD') == 1250",
    "price_in_euros": "convert(1000, 'EUR') == 1000",
    "price_in_pounds": "convert(1000, 'GBP') == 800",
    "shipping_abroad": "postage(9000, abroad=True) == 1200",
    "shipping_free_over_50": "postage(5000) == 0",
    "shipping_small_order": "postage(1500) == 450",
    "vat_on_nothing": "vat(0) == 0",
    "vat_rounding": "vat(999) == 200",
    "vat_standard_rate": "vat(1000) == 200",
}


def project() -> dict[str, str]:
    """Its build and its tests need `rates.json`, which is not among its files."""
    tests = "".join(f"    def test_{name}(self):\n        assert {claim}\n" for name, claim in _TESTS.items())
    return _CODE | {
        "shop-2.4.txt": "\n".join([*_CODE, "rates.json"]),
        "tests/test_shop.py": f"import unittest\nfrom shop import *\nclass Shop(unittest.TestCase):\n{tests}",
    }


def orders(count: int) -> str:
    """Now and then an order has no country."""
    rows = (f"{n},{'' if n % 2777 == 0 else 'DE'},{n * 37 % 9000 + 99}\n" for n in range(1, count + 1))
    return "order,country,cents\n" + "".join(rows)


def log() -> str:
    return "".join(f"GET /item/{n * 7919 % 5000} 200 {n * 31 % 240} ms\n" for n in range(4000)) * 64


def write(root: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
