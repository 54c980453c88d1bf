"""Opens a review page in Chromium, types a filter, and prints what it saw."""

import json
import sys
from pathlib import Path

from chromium import VISIBLE_ROWS, launch
from playwright.sync_api import sync_playwright

address = Path(sys.argv[1]).resolve().as_uri()
seen = {"errors": [], "requests": []}
with sync_playwright() as playwright:
    browser = launch(playwright)
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.on("console", lambda message: seen["errors"].append(message.text))
    page.on("pageerror", lambda error: seen["errors"].append(str(error)))
    page.on("request", lambda request: seen["requests"].append(request.url))
    page.goto(address)
    seen["requests"].remove(address)
    seen["rows"] = page.evaluate(VISIBLE_ROWS)
    seen["overflows"] = page.evaluate("document.documentElement.scrollWidth > 360")
    page.get_by_label("Filter rows").fill(sys.argv[2])
    seen["filtered"] = page.evaluate(VISIBLE_ROWS)

    plain = browser.new_page(java_script_enabled=False)
    plain.goto(address)
    seen["rows_without_scripts"] = plain.evaluate(VISIBLE_ROWS)
    seen["filter_without_scripts"] = plain.get_by_label("Filter rows").is_visible()
    browser.close()
print(json.dumps(seen))
