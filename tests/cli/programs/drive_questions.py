"""Opens a set's page, tries each filter, and ticks the held questions that fit a word."""

import json
import sys
from pathlib import Path

from chromium import VISIBLE_ROWS, launch
from playwright.sync_api import sync_playwright

file, word, reason = sys.argv[1:]
seen = {"errors": [], "shown": {}}
with sync_playwright() as playwright:
    browser = launch(playwright)
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.on("console", lambda message: seen["errors"].append(message.text))
    page.on("pageerror", lambda error: seen["errors"].append(str(error)))
    page.goto(Path(file).resolve().as_uri())
    seen["overflows"] = page.evaluate("document.documentElement.scrollWidth > 360")
    for verdict in ["all", "failed", "accepted", "unchanged", "held"]:
        page.locator(".verdicts label", has_text=verdict).click()
        seen["shown"][verdict] = page.evaluate(VISIBLE_ROWS)
    page.get_by_label("Filter questions").fill(word)
    page.get_by_label("Tick all held questions").check()
    page.get_by_label("Why they are right").fill(reason)
    seen["command"] = page.locator(".builder pre").text_content()
    browser.close()
print(json.dumps(seen))
