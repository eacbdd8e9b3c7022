"""Remake docs/report.png from the example: `python docs/make_screenshot.py`. Needs chromium and audit on PATH."""

import shutil
from contextlib import chdir
from pathlib import Path

from playwright.sync_api import sync_playwright

from dataset_audit import audit

EXAMPLES = Path(__file__).parents[1] / "examples"
PICTURE = Path(__file__).with_name("report.png")


def main() -> None:
    # The report shows paths as they were given, and must not show this machine's.
    with chdir(EXAMPLES):
        report = audit("clinic_train.csv", "clinic_test.csv", target="readmitted", config=False)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1160, "height": 800}, device_scale_factor=1.5)
        page.set_content(report.to_html())
        grid = page.locator(".families").bounding_box()
        clip = {"x": 0, "y": 0, "width": 1160, "height": grid["y"] + grid["height"] + 24}
        page.screenshot(path=PICTURE, full_page=True, clip=clip)


if __name__ == "__main__":
    main()
