"""What the scripts that drive a page share."""

import shutil

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
VISIBLE_ROWS = (
    "[...document.querySelectorAll('tbody tr')].filter(row => row.offsetHeight).length"
)


def launch(playwright):
    chromium = shutil.which("chromium")
    return playwright.chromium.launch(executable_path=chromium, args=FLAGS)
