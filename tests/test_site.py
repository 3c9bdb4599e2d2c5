"""The manual builds as a site that works from disk, with no network."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    pytest.importorskip("mkdocs", reason="needs the dependency group 'docs'")
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder


def test_it_is_typeset_linked_and_searched_from_disk(site, browser):
    tab, fetched = browser.new_page(), []
    tab.on("request", lambda request: fetched.append(request.url))
    tab.goto((site / "tutorial.html").as_uri())
    assert tab.locator("math").count() and not tab.locator(".arithmatex").count()
    tab.click("article a[href*='textbook.py']")
    tab.wait_for_url("**/textbook.py.html")
    assert (ROOT / "rast_ref/search/textbook.py").read_text("utf-8").strip() in tab.text_content("article")
    tab.click(".md-search__input")
    tab.keyboard.type("mirror")
    tab.wait_for_selector(".md-search-result__link[href*='h=mirror']")
    assert "/align.html" in tab.locator(".md-search-result__link").first.get_attribute("href")
    assert all(url.startswith(("file:", "data:")) for url in fetched)
    tab.close()


def test_the_api_page_has_the_interfaces_and_the_defaults(site, browser):
    tab = browser.new_page()
    tab.goto((site / "api.html").as_uri())
    text = tab.text_content("article")
    assert all(
        part in text for part in ("Gaussian(sigma, cutoff=3.0)", "scale=(0.5, 2.0)", "compare(reference, scene)")
    )
    tab.close()
