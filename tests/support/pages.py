"""Making a report, and reading it as a parser does."""

from html.parser import HTMLParser

from toolwatch import Run, fold
from toolwatch.core.model.run import UNLIMITED
from toolwatch.views.reports.html.page import html_page


def page_of(*events, home="/home/alice"):
    return "".join(html_page(fold(Run(UNLIMITED), events), home))


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.elements, self._texts = [], []
        self.feed(page)
        self.text = " ".join("".join(self._texts).split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self._texts.append(data)

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.elements if attribute in attributes]

    @property
    def broken_links(self):
        return set(self.values("href")) - {f"#{name}" for name in self.values("id")}
