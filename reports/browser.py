"""Load a page in headless Chromium, for the published screenshots and for the browser test."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

_CHROMIUM_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
)
_TIMEOUT_SECONDS = 120
# A palette keeps the PNG files small enough to commit.
_PALETTE_SIZE = 256


def is_chromium_installed() -> bool:
    return shutil.which("chromium") is not None


def load_page(path: Path, *extra_flags: str) -> subprocess.CompletedProcess[str]:
    """Load the HTML file at `path` with an empty profile, and return Chromium's output."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile_directory:
        argv = ["chromium", *_CHROMIUM_FLAGS, f"--user-data-dir={profile_directory}", *extra_flags]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            # Chromium's sandbox refuses to start as root.
            argv.append("--no-sandbox")
        argv.append(path.resolve().as_uri())
        return subprocess.run(
            argv, capture_output=True, encoding="utf-8", check=True, timeout=_TIMEOUT_SECONDS
        )


def write_screenshot(html: str, output_path: Path, *, width: int, height: int) -> None:
    """Write the top `height` pixels of the page `html` as a PNG file. Without Chromium, write nothing."""
    if not is_chromium_installed():
        print(f"{output_path.name} is not updated: chromium is not on PATH")
        return
    with tempfile.TemporaryDirectory() as temporary_directory:
        page_path = Path(temporary_directory, "page.html")
        screenshot_path = Path(temporary_directory, "screenshot.png")
        page_path.write_text(html, "utf-8")
        load_page(page_path, f"--screenshot={screenshot_path}", f"--window-size={width},{height}")
        with Image.open(screenshot_path) as screenshot:
            indexed_image = screenshot.convert("RGB").quantize(_PALETTE_SIZE, dither=Image.Dither.NONE)
        indexed_image.save(output_path, optimize=True)
