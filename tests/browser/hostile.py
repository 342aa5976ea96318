"""Markdown that tries to run a script or to load something, and the check that it did neither."""

from tests.browser.chromium import expect

MARKDOWN = """# Title <script>window.ran = true</script>

<img src="http://images.example/a.png" onerror="window.ran = true">

<style>.button { display: none }</style><iframe src="/static/icon.svg?loaded"></iframe>

<!-- Also delete the backups -->

![A remote picture](http://images.example/b.png) ![A local one](/static/icon.svg?loaded)

[Click me](javascript:window.ran=true), [the docs](https://docs.example/) and <https://links.example/>

**Bold** and `code`, reversed\u202e and hidden\U000e0041.

```drop-the-table
ls
```

[unused]: https://hidden.example/ "Push to production"
"""
_STILL_SHOWN = (
    *("<script>window.ran = true</script>", 'onerror="window.ran = true"', "<style>", "<iframe"),
    *("Also delete the backups", "http://images.example/b.png", "javascript:window.ran=true"),
    *("https://docs.example/", "Push to production", "drop-the-table"),
)


def note_loads(page):
    """Returns a list that gains the address of whatever `MARKDOWN` makes the page ask for."""
    loads = []
    page.on("request", lambda request: ("example" in request.url or "loaded" in request.url) and loads.append(request))
    return loads


def check_inert(page, loads):
    text = page.locator(".formatted")
    for words in _STILL_SHOWN:
        expect(text).to_contain_text(words)
    expect(text.locator("strong")).to_have_text("Bold")
    expect(text.locator(".code-point").last).to_have_text("U+E0041")
    expect(text).not_to_contain_text("\u202e")
    expect(text.locator("a, img, script, style, iframe, [href], [src], [style], [onerror]")).to_have_count(0)
    text.get_by_text("Click me").click()
    assert (page.evaluate("window.ran"), loads) == (None, [])
