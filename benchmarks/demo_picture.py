"""Retakes docs/demo.png with the bundled model: `python benchmarks/demo_picture.py [FILE]`. Needs the dev extra."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from modeling_bilstm_attn import HeadlineWriter
from modeling_bilstm_attn.server.demo import launch

PICTURE = Path(__file__).parent.parent / "docs/demo.png"
MARGIN = 24  # pixels


def main(picture: Path) -> None:
    app = launch(HeadlineWriter.from_pretrained(), block=False)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))  # else playwright's own
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.goto(str(app.local_url))
        page.get_by_text("足球 Football").click()
        page.get_by_role("button", name="Write headlines").click()
        page.locator(".explanation").wait_for()
        page.locator("#desk").evaluate(f"desk => desk.style.padding = '{MARGIN}px'")
        page.locator("#desk").screenshot(path=picture)
    app.close()
    print(picture)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else PICTURE)
